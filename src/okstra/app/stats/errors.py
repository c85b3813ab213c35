"""Failed attempts, and the runs that stopped short."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from okstra.app.stats.history import latest_parts
from okstra.app.stats.survey import ListedRun, Survey, reading
from okstra.model.history import PastError
from okstra.model.words import RunOutcome
from okstra.rules.stats.failures import Failures, by_cause
from okstra.store.layout import RunFiles

STOPPED = (RunOutcome.FAILED, RunOutcome.INTERRUPTED)


@dataclass(frozen=True)
class StoppedRun:
    task_key: str
    task_type: str
    seq: int
    outcome: RunOutcome
    reason: str
    started_at: str


@dataclass(frozen=True)
class ErrorReport:
    total: int
    """Every attempt that failed, also where a second one mended it."""
    by_cause: list[Failures]
    stopped_runs: list[StoppedRun]
    """The latest first."""


def error_report(survey: Survey) -> ErrorReport:
    stopped = survey.gather(_stopped)
    errors = survey.gather(lambda runs: [error for run in runs for error in _errors(run.files)])
    return ErrorReport(len(errors), by_cause(errors), sorted(stopped, key=lambda run: run.started_at, reverse=True))


def _stopped(runs: list[ListedRun]) -> Iterator[StoppedRun]:
    for run in latest_parts(runs):
        if run.outcome in STOPPED:
            files = run.files
            yield StoppedRun(files.task.key, files.task_type, files.seq, run.outcome, run.headline, run.started_at)


def _errors(files: RunFiles) -> Iterator[PastError]:
    path = files.errors
    with reading(path):
        lines = path.read_bytes().splitlines() if path.exists() else []
    for line in lines:
        with suppress(ValueError, LookupError, TypeError):  # a crash may tear a line
            logged = json.loads(line)
            yield PastError(
                task_key=files.task.key,
                at=datetime.fromisoformat(logged["at"]).astimezone(),
                cause=str(logged["cause"] or logged["kind"]),
                provider=logged["provider"] and str(logged["provider"]),
                message=str(logged["message"]),
            )
