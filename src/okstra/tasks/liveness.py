"""Whether a task's workers are alive and well, judged from its event log."""

from datetime import UTC, datetime

from okstra.model.base import Model
from okstra.model.calls import CallStatus
from okstra.model.events import CallState, Checkpoint, LoggedEvent
from okstra.model.task import RunEntry
from okstra.model.words import RunOutcome
from okstra.store.catalog import true_outcome
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.ledger import Ledger
from okstra.store.tasks import read_task

_UNHEALTHY = ("stalled", "interrupted", CallStatus.TIMEOUT, CallStatus.ERROR)


class WorkerHealth(Model):
    worker: str
    step: str
    model: str
    stage: int | None
    state: str
    """A call's state, or `interrupted` for one whose run stopped under it."""
    healthy: bool
    activity: str
    elapsed_seconds: int | None
    silent_seconds: int | None
    """None unless it is running, on a provider that streams."""


def worker_health(task: TaskFiles) -> list[WorkerHealth]:
    """The health of each call of every run that is under way, or else of the latest."""
    runs = read_task(task).runs
    live = [run for run in runs if true_outcome(task, run.outcome, run.stage) is RunOutcome.RUNNING]
    return [
        health_of(call, run, datetime.now(UTC) if live else None)
        for run in live or runs[-1:]
        for call in _calls_of_last_command(task.run(run.task_type, run.seq))
    ]


def _calls_of_last_command(files: RunFiles) -> list[CallState]:
    calls: dict[tuple[str, str], CallState] = {}
    for entry in Ledger(files.events, LoggedEvent):
        if isinstance(entry.event, CallState):
            calls[entry.event.worker, entry.event.step] = entry.event
        elif isinstance(entry.event, Checkpoint) and entry.event.id == "phase-1-intake":
            calls.clear()
    return list(calls.values())


def health_of(call: CallState, run: RunEntry, now: datetime | None) -> WorkerHealth:
    """Judge one call. `now` is None once nobody drives the run."""
    ended = isinstance(call.state, CallStatus)
    silent = None if ended or not call.stall_seconds else _seconds(call.last_output_at or call.started_at, now)
    stalled = silent is not None and silent >= (call.stall_seconds or 0)
    state = "interrupted" if not (ended or now) else "stalled" if stalled else call.state
    return WorkerHealth(
        worker=call.worker,
        step=call.step,
        model=call.model,
        stage=run.stage,
        state=state,
        healthy=state not in _UNHEALTHY,
        activity=call.activity,
        elapsed_seconds=_seconds(call.started_at, call.ended_at or now),
        silent_seconds=silent,
    )


def _seconds(start: datetime | None, end: datetime | None) -> int | None:
    return int((end - start).total_seconds()) if start and end else None
