"""Driving a run in this process: from its frozen manifest to a result, whatever happens on the way."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from okstra.agents.dispatcher import Answerer, Dispatcher
from okstra.agents.redaction import exact_command, shown_command
from okstra.crosscheck.briefing import Briefing
from okstra.crosscheck.commands import failure, sandbox_for
from okstra.crosscheck.context import Run, RunNotes, checker_for
from okstra.crosscheck.progress import Progress
from okstra.model.base import Model, replace
from okstra.model.calls import refused_workers
from okstra.model.code import CommandResult, Snapshot, WorktreeState
from okstra.model.errors import Failed, OkstraError, Refused, explained
from okstra.model.events import Notice
from okstra.model.manifest import Caveat, RunManifest, TeamState
from okstra.model.questions import User
from okstra.model.settings import Settings
from okstra.model.task import RunEntry, TaskManifest
from okstra.model.words import RunOutcome, WorkStatus
from okstra.run.announce import announce
from okstra.run.panes import shown_in_panes
from okstra.run.phase import Phase, load_phase
from okstra.run.publish import publish
from okstra.run.results import RunResult, result_of, stopped
from okstra.run.session import Session
from okstra.run.set_up import set_up
from okstra.run.translate import translate
from okstra.store.catalog import short_name
from okstra.store.files import write_model
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.locks import holder, locked, wait_until
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_inputs, read_manifest
from okstra.store.settings import with_definitions
from okstra.store.tasks import read_task, update_task
from okstra.text import printable
from okstra.workspace.check_tools import check_tools
from okstra.workspace.commands import run_command
from okstra.workspace.git.provenance import holds_executors_work
from okstra.workspace.git.snapshots import SnapshotFiles
from okstra.workspace.threads import entered_in_thread, in_thread
from okstra.workspace.worktrees import Worktree

_SECONDS_TO_RELEASE = 10
WORKPLACE = "workplace"


@contextmanager
def driving(task: TaskFiles, stage: int | None = None) -> Iterator[None]:
    """Hold the lock of the task, or of one stage. Stages may run beside each other, but not beside another phase."""
    name = short_name(task)
    what, fix = name if stage is None else f"Stage {stage} of {name}", f"Wait for it, or: okstra cancel {name}"
    rivals = task.stage_locks if stage is None else lambda: [task.lock()]
    _wait_for_ended_run(task, [task.lock(stage), *rivals()])
    with ExitStack() as held:
        with locked(task.start_lock):
            held.enter_context(locked(task.lock(stage), Refused(f"{what} is already running.", fix)))
            if any(holder(lock) is not None for lock in rivals()):
                held.close()  # before the next in line looks
                raise Refused(f"{name} is already running.", fix)
        yield


def enter(files: RunFiles, manifest: RunManifest) -> RunFiles:
    """Freeze the manifest and list the run in its task. From here on it can be resumed."""
    write_model(files.manifest, manifest)
    _mark_running(files, manifest)
    return files


async def drive(files: RunFiles, session: Session) -> RunResult:
    """Execute the run's phase and publish its record. An error or a cancellation becomes a result too."""
    manifest = read_manifest(files)
    phase = load_phase(manifest.task_type)
    progress = Progress(files, session.watcher)
    panes = shown_in_panes(files, progress, session.user) if manifest.settings.panes else nullcontext()
    run: Run | None = None
    try:
        _mark_running(files, manifest)
        progress.checkpoint("phase-1-intake", task=files.task.key, type=files.task_type, seq=files.seq)
        async with (
            progress.signs_of_life(),
            panes,
            _opened(phase, files, manifest, progress, session) as run,
        ):
            announce(run, phase)
            conclusion = await phase.execute(run)
            language = await translate(run, phase, conclusion)
            progress.checkpoint("phase-7-persist")
            record = await in_thread(publish, run, phase, conclusion, language)
            progress.checkpoint("phase-7-teardown")
        progress.complete()
        return result_of(files, record)
    except (OkstraError, OSError) as error:
        return _stop(files, run, explained(error))
    except (asyncio.CancelledError, KeyboardInterrupt):
        return _stop(files, run, None)
    finally:
        if run:
            _keep_team_state(run)


@asynccontextmanager
async def _opened(
    phase: Phase, files: RunFiles, manifest: RunManifest, progress: Progress, session: Session
) -> AsyncIterator[Run]:
    """Set up the worktree and the dispatcher, and give the run that uses them."""
    task, settings = files.task, with_definitions(manifest.settings)
    briefing = phase.briefing(read_inputs(task, manifest), manifest.options, settings)
    async with entered_in_thread(phase.worktree(task, manifest)) as worktree:
        commit = await in_thread(lambda: worktree.commit)
        progress.keep(WORKPLACE, WorktreeState(roots=worktree.roots, commit=commit, notes=worktree.notes))
        for note in worktree.notes:
            progress(Notice(text=note))
        first = task.run(files.task_type, manifest.first_seq)
        deadline = settings.timeout or 60 * phase.profile.deadline_minutes
        agents = Dispatcher(first, settings, worktree, progress, deadline=deadline, capacity=session.capacity)
        if phase.profile.sets_up:
            await set_up(worktree, manifest.snapshot, settings, progress)
        async with assembled(
            files,
            manifest,
            briefing,
            worktree=worktree,
            agents=agents,
            progress=progress,
            questions=QuestionLedger(task),
            user=session.user,
        ) as run:
            yield run


@asynccontextmanager
async def assembled(
    files: RunFiles,
    manifest: RunManifest,
    briefing: Briefing,
    *,
    worktree: Worktree,
    agents: Answerer,
    progress: Progress,
    questions: QuestionLedger,
    user: User | None,
) -> AsyncIterator[Run]:
    """Put a `Run` together. The keyword arguments are all its ways to the outside, so an audit brings its own."""
    if briefing.inputs.check_tools is None:
        tools = await agents.once(["check-tools"], _Tools, lambda: in_thread(_tools_once_set_up, worktree))
        briefing = replace(briefing, inputs=replace(briefing.inputs, check_tools=tools.lines))
    if command := manifest.options.repro:
        # Journaled, since output that differed on resuming would change every prompt.
        work = partial(_reproduce, command, worktree, manifest.snapshot, briefing.settings, progress)
        briefing = replace(briefing, repro=await agents.once(["repro", worktree.commit, command], CommandResult, work))
    with await in_thread(SnapshotFiles, files.task.project, manifest.snapshot.commit) as code:
        yield Run(
            files=files,
            manifest=manifest,
            briefing=briefing,
            worktree=worktree,
            commit=manifest.snapshot.commit,
            code=code,
            checker=checker_for(briefing, worktree, code),
            agents=agents,
            progress=progress,
            questions=questions,
            user=user,
            notes=RunNotes(Caveat(kind="incomplete-code", text=note) for note in worktree.notes),
        )


class _Tools(Model):
    lines: list[str]


def _tools_once_set_up(worktree: Worktree) -> _Tools:
    return _Tools(lines=check_tools(worktree.task.project.root, worktree.origin_of_extras.top))


async def _reproduce(
    command: str, worktree: Worktree, snapshot: Snapshot, settings: Settings, progress: Progress
) -> CommandResult:
    by_executor = await in_thread(holds_executors_work, worktree.task.project, snapshot)
    sandbox = await in_thread(sandbox_for, settings) if by_executor else None
    where = "the sandbox, since an executor wrote this code" if sandbox else "a copy"
    progress(Notice(text=f"Running in {where}: {shown_command(command)}"))
    async with entered_in_thread(worktree.private_copy()) as copy:
        result = await run_command(
            exact_command(worktree.task, command), copy.path, seconds=settings.command_timeout, sandbox=sandbox
        )
    progress(Notice(text="  It passed, so it shows no failure.") if result.passed else failure(result, settings))
    return replace(result, command=printable(shown_command(command)))


def _keep_team_state(run: Run) -> None:
    state = TeamState(roster=run.roster, calls=run.agents.reports(), complete=run.progress.is_complete)
    with suppress(Failed):  # a full disk has been reported already
        run.keep("team-state", state)


def _mark_running(files: RunFiles, manifest: RunManifest) -> None:
    entry = RunEntry(
        task_type=files.task_type, seq=files.seq, stage=manifest.options.stage, started_at=datetime.now(UTC)
    )

    def running(task: TaskManifest) -> TaskManifest:
        reopened = task.work_status is WorkStatus.DONE and not manifest.detour_from
        status = WorkStatus.IN_PROGRESS if reopened or task.work_status is WorkStatus.TODO else task.work_status
        task = replace(task, work_status=status).with_run(entry)
        if manifest.detour_from:
            return task
        return task.with_workflow(next_recommended_phase=files.task_type, awaiting_approval=False)

    update_task(files.task, running)


def _stop(files: RunFiles, run: Run | None, error: OkstraError | None) -> RunResult:
    result = stopped(files, run, error)

    def ended(task: TaskManifest) -> TaskManifest:
        entry = task.run(files.task_type, files.seq)
        if entry is None or entry.published:
            return task
        outcome = RunOutcome.FAILED if result.outcome is RunOutcome.REFUSED else result.outcome
        headline = error.problem if error else ""
        entry = replace(entry, outcome=outcome, headline=headline, ended_at=datetime.now(UTC))
        return task.with_run(replace(entry, resets_at=result.until, refused_workers=refused_workers(result.calls)))

    with suppress(Failed):  # on a full disk the run stays marked as running, which reads as interrupted
        update_task(files.task, ended)
    return result


def _wait_for_ended_run(task: TaskFiles, locks: Sequence[Path]) -> None:
    """Give a run that has ended time to release its lock: `status` shows the end first, and scripts act on that."""
    wait_until(lambda: not (any(map(holder, locks)) and _all_runs_ended(task)), _SECONDS_TO_RELEASE)


def _all_runs_ended(task: TaskFiles) -> bool:
    runs = read_task(task).runs if task.manifest.exists() else []
    return bool(runs) and runs[-1].published and all(run.outcome is not RunOutcome.RUNNING for run in runs)
