"""The question phase: an answer about the code, built from the claims that survived."""

from collections.abc import Sequence

from okstra.crosscheck.context import Run
from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.narrative import Narrative, Point, grounding_defects, weighed
from okstra.model.base import Answer
from okstra.model.manifest import Profile
from okstra.report.blocks import Block, Bullets, Paragraph, Section
from okstra.report.record import Record
from okstra.report.sections.evidence import finding_links, points
from okstra.run.outcome import Conclusion
from okstra.run.phase import CrossCheck


class Explanation(Answer):
    answer: list[Point]
    unanswered: list[str] = []


class ExplanationDraft(Explanation, Narrative):
    pass


class QuestionPhase(CrossCheck[ExplanationDraft]):
    profile = Profile(name="question", purpose="answer a question about the code")
    draft_type = ExplanationDraft
    deliverable_type = Explanation

    def defects(self, run: Run, verification: CrossVerification, draft: ExplanationDraft) -> list[str]:
        silent = [] if draft.answer or draft.unanswered else ["Give an answer, or say under unanswered what is open."]
        return grounding_defects(draft, verification.findings) + silent

    def conclude(self, run: Run, verification: CrossVerification, draft: ExplanationDraft) -> Conclusion:
        explanation = weighed(Explanation, draft, verification.findings)
        upheld = [point.standing.upheld for point in explanation.answer]
        whole = any(upheld) and all(upheld) and not draft.unanswered
        return Conclusion(
            verdict="answered" if whole else "partly-answered" if any(upheld) else "not-answered",
            headline=draft.headline if any(upheld) else "No answer survived the cross-check.",
            tone="good" if whole else "warn",
            verification=verification,
            narrative=draft,
            deliverable=explanation,
        )

    def section(self, record: Record) -> Sequence[Block]:
        explanation = record.deliverable(Explanation)
        if explanation is None:
            return []
        answer = explanation.answer
        return [
            Section(
                "The answer", [Paragraph([each.text, *finding_links(each)]) for each in answer if each.standing.upheld]
            ),
            points("Claimed, but not established", [each for each in answer if not each.standing.upheld]),
            Section("Left unanswered", [Bullets(explanation.unanswered)]),
        ]


PHASE = QuestionPhase()
