"""Whether a task's workers are alive and well, judged from its event log."""

from collections.abc import Sequence
from datetime import UTC, datetime

from okstra.model.base import Model
from okstra.model.calls import CallStatus
from okstra.model.events import CallState, Checkpoint, LoggedEvent, Notice
from okstra.model.task import RunEntry
from okstra.model.words import RunOutcome
from okstra.store.catalog import true_outcome
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.ledger import Ledger
from okstra.store.locks import drivers
from okstra.store.tasks import read_task
from okstra.text import clock

_UNHEALTHY = ("stalled", "interrupted", CallStatus.TIMEOUT, CallStatus.ERROR)
_STEPS = {
    "phase-1-intake": "Making a copy of the code.",
    "phase-2-prompts": "Writing the prompts.",
    "phase-4-dispatch": "Waiting for the agents' answers.",
    "phase-5-collect": "Taking in an answer, and checking what it cites.",
    "phase-5.5-convergence": "Having the findings voted on, and counting the votes.",
    "phase-5.5.9-plan-verify": "Having the plan verified.",
    "phase-5.6-critic": "Taking in what the critic found.",
    "phase-6-synthesis": "Having the report written.",
    "phase-7-persist": "Writing the record.",
    "phase-7-teardown": "Tidying up.",
}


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
    live = _live(task, runs)
    return [
        health_of(call, run, datetime.now(UTC) if live else None)
        for run in live or runs[-1:]
        for call in _calls_of_last_command(task.run(run.task_type, run.seq))
    ]


def own_activity(task: TaskFiles) -> str:
    """What okstra itself is doing for a task; empty if no command is at work on it."""
    runs = read_task(task).runs
    if live := _live(task, runs):
        return " ".join(_activity_in(task.run(run.task_type, run.seq)) for run in live)
    if not drivers(task):
        return ""
    if runs and runs[-1].resets_at:
        return f"Waiting until {clock(runs[-1].resets_at)}, when the usage limit resets."
    return "Tidying up, or preparing the next run."


def _live(task: TaskFiles, runs: Sequence[RunEntry]) -> list[RunEntry]:
    return [run for run in runs if true_outcome(task, run.outcome, run.stage) is RunOutcome.RUNNING]


def _activity_in(files: RunFiles) -> str:
    """The calls that a live run waits for, or else the last step or notice in its log."""
    if pending := [call for call in _calls_of_last_command(files) if not isinstance(call.state, CallStatus)]:
        return f"Waiting for {', '.join(f'{call.worker} ({call.step})' for call in pending)}."
    said = "Starting."
    for entry in Ledger(files.events, LoggedEvent):
        if isinstance(entry.event, Checkpoint):
            said = _STEPS.get(entry.event.id, said)
        elif isinstance(entry.event, Notice) and not entry.event.text.startswith(" "):  # indented: a detail of the last
            said = entry.event.text
    return said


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
