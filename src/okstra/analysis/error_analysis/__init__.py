"""Error analysis: the causes of a failure, each with what speaks for and against it. It designs no fix."""

from collections.abc import Sequence

from okstra.analysis.error_analysis import rules
from okstra.analysis.error_analysis.rules import ErrorAnalysis, ErrorAnalysisDraft, Reproduction, RootCause
from okstra.crosscheck.context import Run
from okstra.crosscheck.findings import CrossVerification
from okstra.model.base import replace
from okstra.model.manifest import Profile
from okstra.model.words import Mending
from okstra.report.blocks import (
    Badge,
    Block,
    BlockQuote,
    Card,
    Facts,
    Graph,
    Inline,
    Node,
    Paragraph,
    Ref,
    Section,
    Tone,
    Verbatim,
)
from okstra.report.record import Record
from okstra.report.words import standing_words
from okstra.run.outcome import Conclusion
from okstra.run.phase import CrossCheck

_REPRODUCTION = {
    Reproduction.REPRODUCED: Badge("reproduced", "good"),
    Reproduction.NOT_REPRODUCED: Badge("not reproduced", "warn"),
    Reproduction.BLOCKED_BEFORE_REPRO: Badge("not tried"),
}
_SYMPTOM = "symptom"
_THE_CASE = {"support", "strongest_evidence_against", "confidence", "disproved_by"}
_NOTHING_TO_CHOOSE = (
    "A verified patch leaves no direction to choose, so the next phase is planning. "
    "To weigh other ways first, add --task-type implementation-option-selection."
)


class ErrorAnalysisPhase(CrossCheck[ErrorAnalysisDraft]):
    profile = Profile(
        name="error-analysis",
        purpose="find out why something fails",
        position=20,
        deadline_minutes=30,
        adversarial=True,
        covers_brief=True,
        proves_unasked=True,
    )
    draft_type = ErrorAnalysisDraft
    deliverable_type = ErrorAnalysis

    def unused_fields(self, run: Run) -> Sequence[str]:
        repro = run.briefing.repro
        return [] if repro and not repro.passed else ["unrelatedFailure"]

    def defects(self, run: Run, verification: CrossVerification, draft: ErrorAnalysisDraft) -> list[str]:
        return rules.defects(draft, verification.findings)

    def conclude(self, run: Run, verification: CrossVerification, draft: ErrorAnalysisDraft) -> Conclusion:
        analysis = rules.analysis(draft, run.inputs.brief, verification.findings, run.briefing.repro)
        if blockers := run.inputs.fix_cycle_blockers:  # the brief then says what is wanted, not what failed
            analysis = replace(analysis, symptom="\n".join(blockers))
        found = any(cause.standing.upheld for cause in analysis.causes)
        patched = bool(rules.verified_patches(analysis, verification.findings))
        onward = "implementation-planning" if patched else "implementation-option-selection"
        return Conclusion(
            verdict="cause-identified" if found else "cause-not-established",
            headline=draft.headline,
            tone="good" if found else "warn",
            next_phase=onward if found else self.profile.name,
            shortcut=_NOTHING_TO_CHOOSE if patched else "",
            mending=Mending.DUE if found else None,
            verification=verification,
            narrative=draft,
            deliverable=analysis,
        )

    def section(self, record: Record) -> Sequence[Block]:
        analysis = record.deliverable(ErrorAnalysis)
        return _section(analysis, record.cross_verification.self_checked) if analysis else []

    def handed_on(self, record: Record) -> object:
        """Hand on the causes, and the patches that were seen to mend them. What is upheld need not be argued again."""
        analysis = record.deliverable(ErrorAnalysis)
        if analysis is None:
            return None
        patches = rules.verified_patches(analysis, record.cross_verification.findings)
        told = analysis.model_dump(mode="json", include={"symptom", "failure_condition", "reproduction"})
        causes = [
            cause.model_dump(mode="json", exclude=_THE_CASE if cause.standing.upheld else None)
            for cause in analysis.causes
        ]
        return told | {"causes": causes, "verifiedPatches": patches}


PHASE = ErrorAnalysisPhase()


def _section(analysis: ErrorAnalysis, self_checked: bool) -> list[Block]:
    facts: list[tuple[str, Inline]] = [
        ("Fails when", analysis.failure_condition),
        ("Reproduction", [_REPRODUCTION[analysis.reproduction], analysis.reproduction_note]),
    ]
    causes: list[Block] = [*_chain(analysis), *(_card(cause, self_checked) for cause in analysis.causes)]
    return [
        Section("The failure", [BlockQuote(analysis.symptom), Facts(facts)]),
        Section("Causes", causes or [Paragraph("No cause was established.")]),
    ]


def _chain(analysis: ErrorAnalysis) -> Sequence[Graph]:
    causes = analysis.causes
    links = [(earlier, cause.id) for cause in causes for earlier in cause.downstream_of]
    if not links:
        return []
    last = [cause.id for cause in causes if all(cause.id != earlier for earlier, _ in links)]
    nodes = [
        *(Node(cause.id, cause.statement, _tone(cause)) for cause in causes),
        Node(_SYMPTOM, Verbatim(analysis.symptom), "bad", name="Symptom"),
    ]
    return [Graph("How the causes lead to the symptom", nodes, [*links, *((name, _SYMPTOM) for name in last)])]


def _card(cause: RootCause, self_checked: bool) -> Card:
    facts: list[tuple[str, Inline]] = [
        ("Evidence for", cause.support),
        ("Evidence against", cause.strongest_evidence_against),
        ("Would be disproved by", cause.disproved_by),
        ("Rests on", [Ref(name) for name in cause.finding_ids]),
        ("Follows from", [Ref(name) for name in cause.downstream_of]),
    ]
    standing, _ = standing_words(cause.standing, self_checked)
    badges = [Badge(standing, _tone(cause)), Badge(f"{cause.confidence} confidence")]
    return Card(cause.statement, [Facts(facts)], id=cause.id, badges=badges, tone=_tone(cause))


def _tone(cause: RootCause) -> Tone:
    return "good" if cause.standing.upheld else "warn"
