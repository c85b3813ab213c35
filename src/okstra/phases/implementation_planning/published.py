"""Finding a published plan."""

from dataclasses import dataclass

from okstra.model.plan_record import PLANNING, Plan
from okstra.model.record import Record
from okstra.store.approvals import approvals
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_record
from okstra.store.tasks import published_runs
from okstra.workspace.provenance import untracked


@dataclass(frozen=True)
class Published:
    files: RunFiles
    record: Record
    plan: Plan

    @property
    def own(self) -> bool:
        """False if git tracks the plan, or the answers or approvals that go with it: then they are someone else's."""
        task = self.files.task
        paths = [self.files.record, QuestionLedger(task).path, approvals(task).path]
        return untracked(task.project, paths) == paths


def plan_in(record: Record) -> Plan | None:
    return record.deliverable(Plan) if record.header.task_type == PLANNING else None


def latest_plan(task: TaskFiles) -> Published | None:
    """A run that had no writer made no plan, and replaces none."""
    for files in published_runs(task, PLANNING):
        record = read_record(files.record)
        if plan := plan_in(record):
            return Published(files, record, plan)
    return None
