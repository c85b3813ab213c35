"""A plan gets one automatic rewrite, only an approval that the user could have given, and no code without one."""

from collections import defaultdict
from collections.abc import Iterator

from okstra.model.audit import Check, Fault
from okstra.model.errors import Refused
from okstra.model.plan_record import PLANNING, Approval
from okstra.model.questions import Channel, Question, QuestionState
from okstra.model.record import Record
from okstra.model.task import RunEntry
from okstra.phases.implementation.model import StageInputs
from okstra.phases.implementation_planning.published import plan_in
from okstra.phases.implementation_planning.writing import REWRITE_STEP
from okstra.rules.plan.approval import obstacles, stands_for
from okstra.store.approvals import approvals
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_inputs, read_manifest, read_record


def extra_rewrites(record: Record) -> Iterator[Fault]:
    plan = plan_in(record)
    noted = sum(rewrite.automatic for rewrite in plan.verification.rewrites) if plan else 0
    called = sum(call.step.startswith(REWRITE_STEP) for call in record.execution_status)
    if (times := max(noted, called)) > 1:
        yield Fault(Check.REWRITE, f"The plan had {times} automatic rewrites, and may have one.")


def unsound_approvals(task: TaskFiles) -> dict[RunFiles, list[Fault]]:
    """By the run whose plan they name. Each is judged as things stood when it was given."""
    faults = defaultdict(list)
    for approval in (each for each in approvals(task) if each.action == "approved"):
        files = task.run(PLANNING, approval.seq)
        for reason in _against(approval, files):
            text = f"The approval of {approval.at:%Y-%m-%d %H:%M %Z} should not stand. {reason}"
            faults[files].append(Fault(Check.APPROVAL, text))
    return faults


def missing_approval(files: RunFiles, entry: RunEntry) -> Iterator[Fault]:
    """The approval in force when an implementation last began must be that of the plan it worked from."""
    if entry.task_type != "implementation":
        return
    plan_digest = read_inputs(files.task, read_manifest(files)).phase_inputs(StageInputs).plan_digest
    in_force = [each for each in approvals(files.task) if each.at <= entry.started_at][-1:]
    if not any(each.action == "approved" and each.plan_digest == plan_digest for each in in_force):
        yield Fault(Check.APPROVAL, "Its plan was not approved when it began.")


def _against(approval: Approval, files: RunFiles) -> list[str]:
    try:
        record = read_record(files.record)
        plan = plan_in(record)
    except Refused:
        return ["The plan that it names cannot be read."]
    if plan is None:
        return ["The run that it names made no plan."]
    if approval.via is Channel.RELAYED:
        return ["It was relayed, and only the user can approve."]
    if found := obstacles(record, plan, _questions_then(approval, record, files.task), files.task.id):
        return [each.problem for each in found]
    return [] if stands_for(approval, record, plan) else ["It was given for another plan than this one."]


def _questions_then(approval: Approval, record: Record, task: TaskFiles) -> list[Question]:
    """Those that had been answered by then. The record has the others."""
    answered = {
        each.id: each for each in QuestionLedger(task).history() if each.answer and each.answer.at <= approval.at
    }
    raised = {each.id for each in record.clarification_items}
    return [each for each in answered.values() if each.id in raised or each.state is not QuestionState.OBSOLETE]
