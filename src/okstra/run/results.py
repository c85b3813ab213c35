"""What a run hands back to whoever started it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from okstra.crosscheck.analyse import raised_in
from okstra.crosscheck.context import Run
from okstra.model.calls import CallReport, Cause, refused_workers
from okstra.model.errors import OkstraError, Paused, Unanswered
from okstra.model.words import RunOutcome
from okstra.report.record import Record
from okstra.run import outcome
from okstra.run.status import next_step
from okstra.store.catalog import short_name
from okstra.store.files import project_gone
from okstra.store.layout import RunFiles
from okstra.store.project import is_established


@dataclass(frozen=True, kw_only=True)
class RunResult:
    outcome: RunOutcome
    exit_code: int
    task_key: str | None = None
    task_type: str | None = None
    next: str | None = None
    next_reason: str = ""
    record: Record | None = None
    record_path: Path | None = None
    html_path: Path | None = None
    error: OkstraError | None = None
    """Why there is no record."""
    until: datetime | None = None
    """When the usage limit that stopped it resets."""
    calls: Sequence[CallReport] = ()
    found_so_far: Sequence[str] = ()

    def summary(self) -> dict[str, str | None]:
        """The object that `--json` prints."""
        return {
            "outcome": self.outcome,
            "taskKey": self.task_key,
            "record": str(self.record_path) if self.record_path else None,
            "html": str(self.html_path) if self.html_path else None,
            "next": self.next,
        }


def result_of(files: RunFiles, record: Record) -> RunResult:
    return RunResult(
        outcome=record.outcome,
        exit_code=record.exit_code,
        task_key=record.header.task_key,
        task_type=record.header.task_type,
        next=record.final_verdict.next_step,
        next_reason=record.final_verdict.next_reason,
        record=record,
        record_path=files.record,
        html_path=files.report(".html"),
        calls=record.execution_status,
    )


def stopped(files: RunFiles, run: Run | None, error: OkstraError | None) -> RunResult:
    """The result of a run that ended without publishing. With no error, the user stopped it."""
    if not is_established(files.task.project):  # whatever else went wrong followed from that
        return _without_its_project(files)
    ending = outcome.ending_of(error) if error else outcome.INTERRUPTED
    until = error.until if isinstance(error, Paused) else None
    left_as = outcome.FAILED if ending is outcome.REFUSED else ending
    calls = run.agents.reports() if run else ()
    step = next_step(short_name(files.task), left_as.outcome, limit_resets=bool(until), refused=refused_workers(calls))
    capped = isinstance(error, Paused) and any(call.cause is Cause.CAP for call in calls)
    return RunResult(
        outcome=ending.outcome,
        exit_code=ending.exit_code,
        task_key=files.task.key,
        task_type=files.task_type,
        next=step.command,
        next_reason="Add a higher cap to that, or it pauses again." if capped else step.reason,
        record_path=files.record if files.record.exists() else None,
        html_path=files.report(".html") if files.report(".html").exists() else None,
        error=error,
        until=until,
        calls=calls,
        found_so_far=_found_so_far(run) if run and not files.record.exists() else (),
    )


def _without_its_project(files: RunFiles) -> RunResult:
    root = files.task.project.root
    command, reason = ("okstra status", "") if root.exists() else ("okstra resume", "At the project's new place.")
    result = refused(project_gone(root))
    return replace(result, task_key=files.task.key, task_type=files.task_type, next=command, next_reason=reason)


def refused(error: OkstraError | None) -> RunResult:
    """The result of a command that ended with no run to go on with."""
    ending = outcome.ending_of(error) if error else outcome.INTERRUPTED
    until = error.until if isinstance(error, Paused) else None
    result = RunResult(outcome=ending.outcome, exit_code=ending.exit_code, error=error, until=until)
    return replace(result, task_key=error.task_key, next=error.command) if isinstance(error, Unanswered) else result


def _found_so_far(run: Run) -> list[str]:
    raised_by: dict[str, list[str]] = defaultdict(list)
    for done in run.agents.outcomes():
        for finding in raised_in(done) if done.call.kind == "analyse" else []:
            raised_by[finding.title].append(done.call.worker.id)
    return [f"{title} ({', '.join(workers)})" for title, workers in raised_by.items()]
