"""Running many briefs under shared caps, and doing for each only what is left to do."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from okstra.agents.capacity import Capacity
from okstra.model.brief import Brief
from okstra.model.calls import Cause
from okstra.model.errors import OkstraError, Paused, Refused, explained
from okstra.model.events import Event, Notice
from okstra.model.task import RunEntry
from okstra.model.words import RunOutcome, Severity
from okstra.run.brief import parse_brief
from okstra.run.briefs import brief_file
from okstra.run.outcome import COMPLETED, by_the_gate, exit_code_of_all, precedence
from okstra.run.phase import load_phase
from okstra.run.published import read_record
from okstra.run.request import RunRequest, task_for
from okstra.run.results import RunResult, refused, result_of
from okstra.run.resume import ResumeRequest, resume, sleep_until
from okstra.run.routing import FIRST_PHASES, entry_phase
from okstra.run.session import Session
from okstra.run.start import refuse_inside_worker, start
from okstra.store.layout import Project, RunFiles, TaskFiles
from okstra.store.locks import ticket_for
from okstra.store.project import project_at
from okstra.store.runs import read_manifest
from okstra.store.settings import load_settings
from okstra.store.tasks import read_task

_SUFFIXES = (".md", ".markdown", ".txt")
_HELD_BACK = "Held back by the cap."
_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Job:
    """One brief's task, and the run that it needs."""

    task: TaskFiles
    request: RunRequest
    earlier: RunEntry | None
    """The last run of this phase, if the brief read then as it does now."""

    def result(self) -> RunResult | None:
        """The earlier run's result, unless resuming could improve on it."""
        if not (self.earlier and self.earlier.published) or self._can_go_on(self.earlier):
            return None
        files = _files(self.task, self.earlier)
        return result_of(files, read_record(files.record))

    async def run(self, session: Session) -> RunResult:
        """Start the run, or resume the earlier one."""
        if not self.earlier:
            return await start(self.request, session)
        frozen = read_manifest(_files(self.task, self.earlier)).settings
        again = ResumeRequest.continuing(self.request)
        caps = {name: value for name, value in again.flags.items() if value != getattr(frozen, name)}
        return await resume(replace(again, task=self.task.key, task_type=self.earlier.task_type, flags=caps), session)

    def _can_go_on(self, run: RunEntry) -> bool:
        if run.outcome is RunOutcome.WAITING:
            workflow = read_task(self.task).workflow
            return not (workflow.open_questions or workflow.awaiting_approval)
        return run.outcome is not RunOutcome.COMPLETED and run.failed_calls > 0


def find_briefs(places: Sequence[Path]) -> list[Path]:
    """List the briefs in files and folders, each once, in order. A missing file stays in, to be reported."""
    found: dict[Path, Path] = {}
    for place in places:
        for path in sorted(_briefs_in(place)) if place.is_dir() else [place]:
            found.setdefault(path.resolve(), path)
    if not found:
        where = ", ".join(map(str, places))
        raise Refused(f"There is no brief in {where}.", f"In a folder, briefs end in {', '.join(_SUFFIXES)}.")
    return list(found.values())


def job_for(project: Project, path: Path, common: RunRequest) -> Job:
    """Work out a brief's job.

    The phase comes from the brief, never from the task's state: a second batch must not move every task on.
    """
    source = brief_file(path)
    brief = parse_brief(source.text)
    task = task_for(project, brief, source.path, group=common.task_group)
    runs = read_task(task).runs if task.manifest.exists() else []
    named = common.task_type or entry_phase(brief, common.options)
    chosen_before = (run.task_type for run in runs if run.task_type in FIRST_PHASES and _was_of(brief, task, run))
    task_type = load_phase(named).profile.name if named else next(chosen_before, None)
    last = next((run for run in reversed(runs) if run.task_type == task_type), None)
    request = replace(common, brief=source, task_type=task_type, from_brief=True)
    return Job(task, request, last if last and _was_of(brief, task, last) else None)


def _was_of(brief: Brief, task: TaskFiles, run: RunEntry) -> bool:
    return read_manifest(_files(task, run)).digests.get("brief") == brief.sha256


@dataclass(frozen=True, kw_only=True)
class Row:
    """What a batch keeps of a brief's result. A thousand whole records would not fit."""

    brief: Path
    outcome: RunOutcome
    exit_code: int
    summary: dict[str, str | None]
    findings: int | None
    """How many were upheld; None without a report."""
    failed_calls: int
    problem: str | None
    until: datetime | None
    skipped: bool
    """It had its result before this command."""


@dataclass(frozen=True)
class BatchResult:
    rows: list[Row]
    calls: int
    cap: str | None
    """The cap that held work back, in words."""

    @property
    def exit_code(self) -> int:
        return exit_code_of_all({row.exit_code for row in self.rows})


class Batch:
    """Runs briefs side by side. `request` holds what all the briefs have in common."""

    def __init__(self, briefs: Sequence[Path], request: RunRequest, session: Session) -> None:
        refuse_inside_worker()
        self._project = project_at(request.root)
        layered = load_settings(self._project.root, request.flags)
        for words in layered.ignored:
            session.watcher(Notice(text=words))
        self._briefs = briefs
        self._request = replace(request, root=self._project.root)
        self._session = session
        self._capacity = Capacity(layered.settings)
        self._fail_on = layered.settings.fail_on
        self._owners: dict[str, Path] = {}
        self._rows: dict[Path, Row] = {}
        self._notices_shown: set[str] = set()
        self._last_brief_shown: Path | None = None

    async def run(self, on_row: Callable[[Row], None], *, wait: bool = False) -> BatchResult:
        with suppress(asyncio.CancelledError):  # what has ended so far is still worth a summary
            await self._run_rounds(on_row, wait)
        rows = [self._rows.get(brief) or _row(brief, refused(None)) for brief in self._briefs]
        cap = self._capacity.cap_met() if any(row.outcome is RunOutcome.WAITING for row in rows) else None
        return BatchResult(rows, self._capacity.calls, cap.detail if cap else None)

    async def _run_rounds(self, on_row: Callable[[Row], None], wait: bool) -> None:
        """Run the briefs, and with `wait` run again those that met a usage limit, once it resets.

        A reset time that had passed before a round began is not waited for, so a limit cannot cause a loop.
        """
        briefs = self._briefs
        while True:
            began = datetime.now(UTC)
            await self._run_briefs(briefs, on_row)
            resets = {brief: row.until for brief, row in self._rows.items() if row.until and row.until > began}
            if not (wait and resets) or self._capacity.cap_met():
                return
            await sleep_until(min(resets.values()), self._session)
            briefs = list(resets)

    async def _run_briefs(self, briefs: Sequence[Path], on_row: Callable[[Row], None]) -> None:
        """Run as many briefs at once as there are slots for calls, since each open run holds a copy of the code."""
        queue = iter(briefs)
        async with asyncio.TaskGroup() as lanes:
            for _ in range(min(self._capacity.jobs, len(briefs))):
                lanes.create_task(self._lane(queue, on_row))

    async def _lane(self, queue: Iterator[Path], on_row: Callable[[Row], None]) -> None:
        for brief in queue:
            self._rows[brief] = row = await self._run_brief(brief)
            on_row(row)
            if (lane := asyncio.current_task()) and lane.cancelling():  # the run took the cancellation for itself
                return
            await asyncio.sleep(0)  # lets Ctrl-C through during a long stretch of skipped briefs

    async def _run_brief(self, brief: Path) -> Row:
        try:
            job = job_for(self._project, brief, self._request)
            self._claim(job, brief)
            earlier = job.result()
            result = earlier or await self._run_job(job, brief)
            return _row(brief, _gated(result, self._fail_on), skipped=bool(earlier))
        except Exception as error:  # of any kind, since the others are being paid for
            return _row(brief, refused(explained(error)))

    def _claim(self, job: Job, brief: Path) -> None:
        if (owner := self._owners.setdefault(job.task.key, brief)) != brief:
            fix = "Rename one, or give it a `task-id` in its front matter."
            raise Refused(f"It would be the same task ({job.task.id}) as {owner}.", fix)

    async def _run_job(self, job: Job, brief: Path) -> RunResult:
        if self._capacity.cap_met():
            return replace(refused(Paused(_HELD_BACK)), task_key=job.task.key)
        session = Session(
            watcher=partial(self._forward_notice, brief, job.task.key), capacity=self._capacity, is_batch=True
        )
        with ticket_for(job.task) as asked_to_stop:
            run = asyncio.create_task(job.run(session))
            watching = asyncio.create_task(_cancel_when(asked_to_stop, run))
            try:
                return await run
            finally:
                watching.cancel()

    def _forward_notice(self, brief: Path, task_key: str, event: Event) -> None:
        """Show each distinct notice of the runs once, but none that only names a run's task."""
        if isinstance(event, Notice) and event.text not in self._notices_shown and task_key not in event.text:
            self._notices_shown.add(event.text)
            if brief != self._last_brief_shown:
                self._last_brief_shown = brief
                self._session.watcher(Notice(text=f"{brief}:"))
            self._session.watcher(Notice(text=f"  {event.text}"))


def _briefs_in(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*"):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() in _SUFFIXES and path.stem.lower() != "readme" and not hidden and path.is_file():
            yield path


def _files(task: TaskFiles, run: RunEntry) -> RunFiles:
    return task.run(run.task_type, run.seq)


async def _cancel_when(is_asked: Callable[[], bool], run: asyncio.Task[RunResult]) -> None:
    while not is_asked():
        await asyncio.sleep(_POLL_SECONDS)
    run.cancel()


def _gated(result: RunResult, fail_on: Severity | None) -> RunResult:
    """Apply this command's `--fail-on`, which may be stricter than the one that the run began with."""
    gate = by_the_gate(result.record.cross_verification, fail_on) if result.record else COMPLETED
    is_graver = precedence(gate.exit_code) < precedence(result.exit_code)
    return replace(result, outcome=gate.outcome, exit_code=gate.exit_code) if is_graver else result


def _row(brief: Path, result: RunResult, *, skipped: bool = False) -> Row:
    record, error = result.record, result.error
    checked = record.cross_verification if record else None
    return Row(
        brief=brief,
        outcome=result.outcome,
        exit_code=result.exit_code,
        summary=result.summary(),
        findings=sum(finding.standing.upheld for finding in checked.findings) if checked else None,
        failed_calls=sum(call.failed for call in result.calls) if record else 0,
        problem=_problem(result, error) if error else None,
        until=result.until,
        skipped=skipped,
    )


def _problem(result: RunResult, error: OkstraError) -> str:
    """Say what stopped a run, without a paused run's advice on how to resume it alone."""
    if not isinstance(error, Paused):
        return str(error)
    return _HELD_BACK if {call.cause for call in result.calls if call.failed} == {Cause.CAP} else error.problem
