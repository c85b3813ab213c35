"""The cross-check on a diff. `okstra review` starts it, and needs no task."""

from collections.abc import Sequence

from okstra.lead.briefing import Briefing
from okstra.lead.phase import Intake, Phase
from okstra.lead.run import Run
from okstra.model.blocks import Block
from okstra.model.errors import Refused
from okstra.model.phase import Conclusion, Profile
from okstra.model.record import Record
from okstra.model.roster import Roster
from okstra.phases.code_review import flow
from okstra.phases.code_review.closing import close_review
from okstra.phases.code_review.model import CodeReview, ReviewInputs
from okstra.phases.code_review.outside import extraction_calls
from okstra.phases.code_review.section import section
from okstra.store.layout import RunFiles


class CodeReviewPhase(Phase):
    profile = Profile(
        name="code-review",
        purpose="review a change",
        deadline_minutes=30,
        adversarial=True,
        sets_up=False,
        of_tasks=False,
    )
    deliverable_type = CodeReview
    inputs_type = ReviewInputs

    def admit(self, intake: Intake) -> None:
        raise Refused("A review is not a phase of a task.", "Start it with `okstra review`.")

    def most_calls(self, briefing: Briefing, roster: Roster) -> int:
        given, analysers = briefing.inputs.phase_inputs(ReviewInputs), len(roster.analysers)
        remembers = any(known.anchors for known in (*given.earlier.findings, *given.dismissals))
        compares_alone = analysers == 1 and remembers and briefing.settings.grouping == "model"
        parts = len(flow.analysis_prompts(briefing))
        more = analysers * (parts - 1) + compares_alone + extraction_calls(given)
        return super().most_calls(briefing, roster) + more if parts else 0

    def first_prompt(self, briefing: Briefing) -> str:
        return next(iter(flow.analysis_prompts(briefing)), "")

    async def conduct(self, run: Run) -> Conclusion:
        return await flow.review(run)

    def section(self, record: Record) -> Sequence[Block]:
        review = record.deliverable(CodeReview)
        return section(review) if review else []

    def close(self, files: RunFiles, record: Record) -> None:
        if review := record.deliverable(CodeReview):
            close_review(files, record, review)


PHASE = CodeReviewPhase()
