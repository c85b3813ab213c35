"""Going on with a run. It is driven again from its manifest, and the journal answers what was already paid for."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from okstra.agents.providers.readiness import refuse_blind_readers
from okstra.agents.redaction import keep_command, with_commands
from okstra.agents.roster import as_declared, replaced, without
from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.model.events import Notice
from okstra.model.manifest import Amendment, Decision, RunManifest
from okstra.model.task import RunEntry
from okstra.model.words import RunOutcome
from okstra.report.language import NOT_TRANSLATED
from okstra.report.record import Record
from okstra.run.announce import announcement, blind_spots, most_calls
from okstra.run.detach import detach
from okstra.run.drive import drive, driving, enter
from okstra.run.phase import load_phase
from okstra.run.publish import close
from okstra.run.published import read_record
from okstra.run.request import RunRequest
from okstra.run.results import RunResult, result_of
from okstra.run.route import latest_unfinished
from okstra.run.session import Session
from okstra.run.start import NO_PROOFS, refuse_inside_worker, refuse_unpriced
from okstra.store.catalog import find_task, short_name
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.locks import going_on
from okstra.store.project import project_at
from okstra.store.runs import amendments, next_run, read_inputs, read_manifest
from okstra.store.settings import Layered, key_name, validated, with_definitions
from okstra.store.tasks import read_task
from okstra.text import clock, duration
from okstra.workspace.git.provenance import refuse_planted_links, refuse_tracked_run
from okstra.workspace.threads import entered_in_thread, in_thread

# Clocks differ, and a call made a moment too early would meet the limit again.
_MARGIN_SECONDS = 2
_CHANGEABLE = ("max_calls", "max_cost", "timeout", "jobs", "allow_network")
# They describe the machine rather than the job, and a run may have stopped because one was wrong.
_MENDABLE = ("setup_command", "worktree_sync", "command_timeout", "check_timeout")


@dataclass(frozen=True, kw_only=True)
class ResumeRequest:
    root: Path | None = None
    task: str | None = None
    stage: int | None = None
    task_type: str | None = None
    seq: int | None = None
    flags: Mapping[str, object] = field(default_factory=dict)
    """New caps and deadline, by the settings' field names."""
    without: Sequence[str] = ()
    replace: Mapping[str, str] = field(default_factory=dict)
    wait: bool = False

    @classmethod
    def continuing(cls, request: RunRequest) -> "ResumeRequest":
        """Resume in place of `request`, taking only its caps: a run keeps the settings that it began with."""
        return cls(
            root=request.root, task=request.task_key, stage=request.options.stage, flags=caps_among(request.flags)
        )


def caps_among(flags: Mapping[str, object]) -> dict[str, object]:
    """The flags that a run takes on when it is resumed."""
    return {name: value for name, value in flags.items() if name in _CHANGEABLE}


async def resume(request: ResumeRequest, session: Session) -> RunResult:
    """Go on with the task's unfinished run, or give its result if it has ended."""
    files, entry = await in_thread(_admit, request)
    task = files.task
    async with entered_in_thread(driving(task, entry.stage)):
        if finished := await in_thread(_finished, files, entry):
            session.watcher(Notice(text="Nothing is left to resume; this is the run's result."))
            return finished
        files, remarks = await in_thread(_reopen, files, request)
        for remark in remarks:
            session.watcher(Notice(text=remark))
        session.watcher(Notice(text=f"Task {task.key}: {files.task_type}, going on where it stopped."))
        if not session.detach:
            return await _drive_through_limits(files, entry.resets_at, request.wait, session)
    return await detach(files, entry.stage, *["--wait"] * request.wait)


def preview_resume(request: ResumeRequest) -> list[str]:
    """Say whom `resume` would call, and how often. Nothing is written."""
    files, _ = _admit(request)
    manifest, phase = read_manifest(files), load_phase(files.task_type)
    change = _amendment(manifest, request, {})
    settings = with_definitions(change.settings)
    briefing = phase.briefing(read_inputs(files.task, manifest), manifest.options, settings)
    calls = most_calls(phase, briefing, change.roster)
    return [
        f"Task {files.task.key}: {files.task_type}, going on where it stopped.",
        *announcement(change.roster, calls, settings, []),
        *(["That counts the calls that have been answered already, which are not made again."] if calls else []),
    ]


def _admit(request: ResumeRequest) -> tuple[RunFiles, RunEntry]:
    refuse_inside_worker()
    task = find_task(project_at(request.root), request.task, or_review=True)
    entry = _to_resume(task, request)
    files = task.run(entry.task_type, entry.seq)
    refuse_planted_links(task.project)
    refuse_tracked_run(files)
    return files, entry


def _to_resume(task: TaskFiles, request: ResumeRequest) -> RunEntry:
    runs = [run for run in read_task(task).runs if request.stage in (None, run.stage)]
    runs = [run for run in runs if request.task_type in (None, run.task_type) and request.seq in (None, run.seq)]
    if not runs:
        raise Refused(f"{short_name(task)} has no run to resume.", f"Start one with: okstra next {short_name(task)}")
    return latest_unfinished(task, runs) or runs[-1]


def _finished(files: RunFiles, entry: RunEntry) -> RunResult | None:
    """The run's result, if nothing is left to do. The closing steps are repeated, as a kill may have cut them off."""
    if not files.record.exists():
        return None
    record = read_record(files.record)
    close(files, load_phase(files.task_type), record)
    if record.outcome is RunOutcome.WAITING and entry.outcome is RunOutcome.COMPLETED:
        name = short_name(files.task)
        raise Refused("This run waited for you, and you have accepted its result.", f"Go on with: okstra next {name}")
    is_over = record.outcome is RunOutcome.COMPLETED and not _can_be_improved(files, record)
    return result_of(files, record) if is_over else None


def _can_be_improved(files: RunFiles, record: Record) -> bool:
    """Whether a completed run lacks a translation, or the answer to a call that failed.

    Trying again publishes a new record, which must not undo an approval, a later run or a stage's verdict.
    """
    task = read_task(files.task)
    approved = record.final_verdict.awaiting_approval and not task.workflow.awaiting_approval
    is_latest = task.runs[-1] == task.run(files.task_type, files.seq)
    untranslated = any(caveat.kind == NOT_TRANSLATED for caveat in record.caveats)
    unanswered = record.header.stage is None and any(call.failed for call in record.execution_status)
    return is_latest and not approved and (untranslated or unanswered)


def _reopen(files: RunFiles, request: ResumeRequest) -> tuple[RunFiles, list[str]]:
    """Record what the user has changed. Returns the run to drive, and the remarks about today's settings."""
    manifest = read_manifest(files)
    phase = load_phase(files.task_type)
    phase.readmit(files.task, manifest)
    today = phase.current_settings(files.task, manifest)
    change = _amendment(manifest, request, _mended(files.task, today, manifest))
    if files.record.exists():
        later = next_run(files.task, files.task_type)
        files = enter(later, replace(manifest, seq=later.seq, created_at=datetime.now(UTC)))
    if change.decisions:
        settings = with_definitions(change.settings)
        unseen = blind_spots(files.task.project, manifest.snapshot, change.roster, settings, manifest.options.repro)
        change = replace(change, caveats=[*unseen, *(each for each in manifest.caveats if each.kind == NO_PROOFS)])
    if change.decisions or manifest.detour_from:
        amendments(files).append(replace(change, detour_from=manifest.detour_from and read_task(files.task).workflow))
    return files, today.ignored


def _mended(task: TaskFiles, today: Layered, manifest: RunManifest) -> dict[str, object]:
    """What the user has set since the run began."""
    settings = with_commands(today.settings, partial(keep_command, task))
    now = {name: getattr(settings, name) for name in _MENDABLE if name in today.origins}
    return {name: value for name, value in now.items() if value != getattr(manifest.settings, name)}


def _amendment(manifest: RunManifest, request: ResumeRequest, mended: Mapping[str, object]) -> Amendment:
    given = validated(request.flags, "the command line")
    changed = {**mended, **{name: getattr(given, name) for name in request.flags}}
    settings = replace(manifest.settings, **changed)
    today = with_definitions(settings)
    roster = as_declared(manifest.roster, today)
    declared = [new for old, new in zip(manifest.roster.everyone, roster.everyone, strict=True) if new != old]
    for worker, spec in request.replace.items():
        roster = replaced(roster, worker, spec, today)
    for worker in request.without:
        roster = without(roster, worker, today)
    refuse_unpriced(roster, today)
    refuse_blind_readers(roster, today)
    decided = [
        *(f"Set {key_name(name)} to {value:{'g' * isinstance(value, float)}}." for name, value in changed.items()),
        *(f"Set reads-files to {str(worker.reads_files).lower()} for {worker.id}." for worker in declared),
        *(f"Replaced {worker} with {spec}." for worker, spec in request.replace.items()),
        *(f"Went on without {worker}." for worker in request.without),
    ]
    now = datetime.now(UTC)
    return Amendment(settings=settings, roster=roster, decisions=[Decision(text=text, at=now) for text in decided])


async def _drive_through_limits(files: RunFiles, until: datetime | None, wait: bool, session: Session) -> RunResult:
    """Drive the run, with `wait` again after each usage limit. Only a future reset is waited for, so this ends."""
    while True:
        if wait and until:
            with going_on(files.task):
                await sleep_until(until, session)
        result = await drive(files, session)
        until = result.until
        if not (wait and until and _seconds_until(until) > 0):
            return result


async def sleep_until(reset: datetime, session: Session) -> None:
    if _seconds_until(reset) > 0:
        left = duration(1000 * _seconds_until(reset))
        session.watcher(Notice(text=f"Waiting {left} until {clock(reset)}, when the limit resets."))
        await asyncio.sleep(_seconds_until(reset) + _MARGIN_SECONDS)


def _seconds_until(moment: datetime) -> float:
    return (moment - datetime.now(UTC)).total_seconds()
