"""What a published verification does to its task."""

from okstra.model.record import Record
from okstra.model.words import RunOutcome
from okstra.phases.final_verification.conclusion import FIX_CYCLE
from okstra.phases.final_verification.model import FinalVerification
from okstra.phases.final_verification.rules import accepts
from okstra.phases.implementation.blockers import explained
from okstra.rules.outcome import cross_checked
from okstra.store.layout import TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.stages import stage_ledger, stage_states
from okstra.store.tasks import update_task


def close_verification(task: TaskFiles, record: Record, result: FinalVerification) -> None:
    """A stage that failed is open again. A whole task that failed goes on from the commit that did."""
    QuestionLedger(task).withdraw("release-handoff")
    if record.outcome is RunOutcome.WAITING or not cross_checked(record.cross_verification):
        return
    if result.stage is None:
        failed = record.final_verdict.next_phase == FIX_CYCLE
        commit, points = (result.commit, result.blockers or result.conditions) if failed else (None, [])
        blockers = [point.text for point in points]
        update_task(task, lambda manifest: manifest.with_workflow(fix_cycle_commit=commit, fix_cycle_blockers=blockers))
    elif result.blockers or not all(accepts(each) for each in record.clarification_items if each.kind == "conditions"):
        state = stage_states(task)[result.stage]
        stage_ledger(task).append(state.but(settled_at=None, blockers=_to_mend(result, record)))


def _to_mend(result: FinalVerification, record: Record) -> list[str]:
    points = [*result.blockers, *result.conditions]
    ids = {point.finding_id for point in points}
    findings = [each for each in record.cross_verification.in_view if each.finding_id in ids]
    checks = [check for check in result.checks if not check.advisory]
    return explained([point.text for point in points], checks, findings)
