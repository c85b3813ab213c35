"""The statistics that users can ask for: the overview, usage, time, the scorecard, errors and log sizes."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from heapq import nlargest
from typing import NamedTuple

from okstra.insight.history import latest_parts, past_questions, past_runs
from okstra.insight.rules import spending
from okstra.insight.rules.scorecard import Scorecard, scorecard
from okstra.insight.rules.spending import Breakdown, Failures, PastError, PastRun, Spend, Timed, by_cause
from okstra.insight.survey import ListedRun, TaskScan, reading
from okstra.model.words import RunOutcome
from okstra.store.layout import RunFiles

STOPPED = (RunOutcome.FAILED, RunOutcome.INTERRUPTED)
_LARGEST_NAMED = 5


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


@dataclass(frozen=True)
class Size:
    files: int
    bytes: int


@dataclass(frozen=True)
class LogReport:
    grand: Size
    by_task: dict[str, Size]
    by_phase: dict[str, Size]
    largest: dict[str, int]
    """Bytes by path."""


class _Folder(NamedTuple):
    task_key: str
    task_type: str
    sizes: dict[str, int]


@dataclass(frozen=True)
class Overview:
    tasks: int
    reviews: int
    runs: dict[str, int]
    """By outcome, those of reviews included."""
    usage: Spend
    time: Timed
    errors: ErrorReport
    scorecard: Scorecard


def overview(scan: TaskScan) -> Overview:
    runs = scan.gather(past_runs)
    calls = [call for run in (*runs, *scan.gather(past_questions)) for call in run.calls]
    return Overview(
        tasks=sum(not task.is_review for task in scan.runs),
        reviews=sum(run.task_type == "code-review" for run in runs),
        runs=dict(Counter(run.outcome for run in runs).most_common()),
        usage=spending.total_spend(calls),
        time=spending.timed(calls),
        errors=error_report(scan),
        scorecard=scorecard(runs),
    )


def usage_report(scan: TaskScan) -> Breakdown[Spend]:
    return spending.token_usage(_all_that_cost(scan))


def time_report(scan: TaskScan) -> Breakdown[Timed]:
    return spending.time_report(_all_that_cost(scan))


def scorecard_report(scan: TaskScan) -> Scorecard:
    return scorecard(scan.gather(past_runs))


def error_report(scan: TaskScan) -> ErrorReport:
    stopped = scan.gather(_stopped)
    errors = scan.gather(lambda runs: [error for files in _with_logs(runs) for error in _errors(files)])
    return ErrorReport(len(errors), by_cause(errors), sorted(stopped, key=lambda run: run.started_at, reverse=True))


def log_report(scan: TaskScan) -> LogReport:
    folders = scan.gather(_folders)
    files = (file for folder in folders for file in folder.sizes.items())
    return LogReport(
        grand=_size(folders),
        by_task=_table(folders, lambda folder: folder.task_key),
        by_phase=_table(folders, lambda folder: folder.task_type),
        largest=dict(nlargest(_LARGEST_NAMED, files, key=lambda file: file[1])),
    )


def _all_that_cost(scan: TaskScan) -> list[PastRun]:
    return [*scan.gather(past_runs), *scan.gather(past_questions)]


def _stopped(runs: list[ListedRun]) -> Iterator[StoppedRun]:
    for run in latest_parts(runs):
        if run.outcome in STOPPED:
            files = run.files
            yield StoppedRun(files.task.key, files.task_type, files.seq, run.outcome, run.headline, run.started_at)


def _with_logs(runs: list[ListedRun]) -> list[RunFiles]:
    """The files of the runs, and those of the user's questions if there were any."""
    return [
        *(run.files for run in runs),
        *(run.files.task.asks for run in runs[:1] if run.files.task.asks.folder.exists()),
    ]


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


def _folders(runs: list[ListedRun]) -> Iterator[_Folder]:
    """The log folder of each phase, which all its runs share."""
    for files in {files.task_type: files for files in _with_logs(runs)}.values():
        folder, sizes = files.events.parent, {}
        with reading(folder), suppress(FileNotFoundError), os.scandir(folder) as entries:
            sizes = {entry.path: entry.stat(follow_symlinks=False).st_size for entry in entries}
        yield _Folder(files.task.key, files.task_type, sizes)


def _size(folders: Sequence[_Folder]) -> Size:
    return Size(sum(len(each.sizes) for each in folders), sum(sum(each.sizes.values()) for each in folders))


def _table(folders: Sequence[_Folder], name_of: Callable[[_Folder], str]) -> dict[str, Size]:
    groups = defaultdict(list)
    for folder in folders:
        groups[name_of(folder)].append(folder)
    return dict(sorted(((name, _size(group)) for name, group in groups.items()), key=lambda row: -row[1].bytes))
