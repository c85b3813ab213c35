"""A task's manifest: who it is, what has been run, and where that leaves it."""

from datetime import datetime
from typing import Literal, TypedDict, Unpack

from okstra.model.base import Model, replace
from okstra.model.brief import RelatedTask
from okstra.model.words import Mending, RunOutcome, WorkStatus, result_in_words


class RunEntry(Model):
    """What a task's manifest keeps of one run."""

    task_type: str
    seq: int
    stage: int | None = None
    outcome: RunOutcome = RunOutcome.RUNNING
    """A run that was killed stays `running` here; its free lock tells the truth."""
    started_at: datetime
    ended_at: datetime | None = None
    published: bool = False
    verdict: str | None = None
    needs_attention: bool = False
    """It was completed, and its verdict is bad news."""
    mending: Mending | None = None
    fix_of: list[str] = []
    """The findings that the user named for a fix."""
    headline: str = ""
    """The conclusion, or why there is none."""
    failed_calls: int = 0
    refused_workers: list[str] = []
    """Those whose call a safety filter refused. Resuming does not ask them again."""
    resets_at: datetime | None = None
    abandoned: bool = False
    """The task has started over since, so nothing is built on its result."""

    @property
    def result(self) -> str:
        return result_in_words(self.outcome, self.needs_attention, self.failed_calls)


class Workflow(Model):
    """Where a task stands, and what it waits for."""

    phase_states: dict[str, RunOutcome] = {}
    next_recommended_phase: str | None = None
    awaiting_approval: bool = False
    open_questions: list[str] = []
    changes_asked: list[str] = []
    """The answers that ask for a change which no plan has taken in yet."""
    fix_cycle_commit: str | None = None
    """The commit whose verification failed, from which the entry phases go on."""
    fix_cycle_blockers: list[str] = []


class _WorkflowChanges(TypedDict, total=False):
    phase_states: dict[str, RunOutcome]
    next_recommended_phase: str | None
    awaiting_approval: bool
    open_questions: list[str]
    changes_asked: list[str]
    fix_cycle_commit: str | None
    fix_cycle_blockers: list[str]


class WorkRecord(Model):
    """The user's own account of work on a task. It is stored under the digest of its content."""

    task_key: str
    work_status: WorkStatus
    note: str
    cross_verified: bool = False
    previous: str | None
    """The digest of the record before it."""
    at: datetime


class TaskManifest(Model):
    schema_version: int = 1
    task_key: str
    title: str
    registration_source: Literal["run", "direct", "follow-up"] = "run"
    brief_path: str | None = None
    """The user's own file, if it is in the project. Each new run reads it again."""
    sees_uncommitted: bool = False
    related: list[RelatedTask] = []
    work_status: WorkStatus = WorkStatus.TODO
    latest_work_record: str | None = None
    workflow: Workflow = Workflow()
    runs: list[RunEntry] = []
    """In the order in which they were last driven."""
    created_at: datetime
    updated_at: datetime

    def with_workflow(self, **changes: Unpack[_WorkflowChanges]) -> "TaskManifest":
        return replace(self, workflow=replace(self.workflow, **changes))

    def with_run(self, entry: RunEntry) -> "TaskManifest":
        """A copy with that run added, or brought up to date, as the latest."""
        others = [run for run in self.runs if (run.task_type, run.seq) != (entry.task_type, entry.seq)]
        states = self.workflow.phase_states | {entry.task_type: entry.outcome}
        return replace(self, runs=[*others, entry]).with_workflow(phase_states=states)

    def run(self, task_type: str, seq: int) -> RunEntry | None:
        return next((run for run in self.runs if (run.task_type, run.seq) == (task_type, seq)), None)
