"""A task's approvals. They live apart from the plan, so that nothing that writes a plan can approve one."""

from okstra.model.plan_record import Approval
from okstra.store.layout import TaskFiles
from okstra.store.ledger import Ledger


def approvals(task: TaskFiles) -> Ledger[Approval]:
    return Ledger(task.folder / "approvals.jsonl", Approval)


def latest_approval(task: TaskFiles) -> Approval | None:
    """It may be a withdrawal."""
    return next(reversed(list(approvals(task))), None)
