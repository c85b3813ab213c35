"""Making a frozen run ready for its first step."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, replace

from okstra.agents.capacity import Capacity
from okstra.agents.dispatcher import Dispatcher
from okstra.agents.redaction import RedactedFiles, Redactor
from okstra.lead.ahead import loading_the_first_step
from okstra.lead.briefing import Briefing
from okstra.lead.phase import Phase
from okstra.lead.progress import Progress
from okstra.lead.run import Run
from okstra.lead.sandboxing import failure, sandbox_for
from okstra.lead.set_up import set_up
from okstra.model.code import CommandResult, Workplace
from okstra.model.events import Notice
from okstra.model.evidence import BRIEF, REPRO_OUTPUT, Files
from okstra.model.manifest import Inputs, RunManifest
from okstra.model.questions import User
from okstra.model.record import Caveat
from okstra.model.settings import Settings
from okstra.rules.citations import Checker
from okstra.rules.secrets import without_secrets
from okstra.store.layout import RunFiles
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_inputs
from okstra.store.settings import with_definitions
from okstra.workspace.authorship import holds_executors_work
from okstra.workspace.commands import run_command
from okstra.workspace.snapshots import SnapshotFiles
from okstra.workspace.worktrees import Worktree

WORKPLACE = "workplace"


@dataclass(frozen=True)
class Means:
    """All through which a run touches the world. A replay brings its own."""

    settings: Settings
    worktree: Worktree
    agents: Dispatcher
    progress: Progress
    questions: QuestionLedger
    user: User | None


@asynccontextmanager
async def prepared(
    phase: Phase,
    files: RunFiles,
    manifest: RunManifest,
    progress: Progress,
    user: User | None,
    capacity: Capacity | None,
) -> AsyncIterator[Run]:
    task, settings = files.task, with_definitions(manifest.settings)
    inputs = read_inputs(task, manifest)
    with loading_the_first_step(phase.profile, phase.worktree(task, manifest)) as worktree:
        progress.keep(WORKPLACE, Workplace(roots=worktree.roots, commit=worktree.commit, notes=worktree.notes))
        for note in worktree.notes:
            progress(Notice(text=note))
        deadline = settings.timeout or 60 * phase.profile.deadline_minutes
        agents = Dispatcher(
            task.run(files.task_type, manifest.first_seq),
            settings,
            worktree,
            progress,
            deadline=deadline,
            capacity=capacity,
        )
        if phase.profile.sets_up:
            await set_up(worktree, manifest.snapshot, settings, progress)
        means = Means(settings, worktree, agents, progress, QuestionLedger(task), user)
        async with run_with(means, phase, files, manifest, inputs) as run:
            yield run


@asynccontextmanager
async def run_with(
    means: Means, phase: Phase, files: RunFiles, manifest: RunManifest, inputs: Inputs
) -> AsyncIterator[Run]:
    worktree = means.worktree
    repro = await _reproduce(means, manifest)
    briefing = replace(phase.briefing(inputs, manifest.options, means.settings), repro=repro)
    with SnapshotFiles(files.task.project, manifest.snapshot.commit) as code:
        yield Run(
            files=files,
            manifest=manifest,
            briefing=briefing,
            worktree=worktree,
            commit=manifest.snapshot.commit,
            code=code,
            checker=_checker(briefing, worktree, code),
            agents=means.agents,
            progress=means.progress,
            questions=means.questions,
            user=means.user,
            caveats=[Caveat(kind="incomplete-code", text=note) for note in worktree.notes],
        )


@contextmanager
def comparing(run: Run, base_commit: str, commit: str) -> Iterator[tuple[Run, Files]]:
    """For judging a change: the run at `commit`, with a checker that also knows the deleted code; and that code."""
    project = run.files.task.project
    with SnapshotFiles(project, base_commit) as base, SnapshotFiles(project, commit) as code:
        yield replace(run, commit=commit, code=code, checker=_checker(run.briefing, run.worktree, code, base)), base


def _checker(briefing: Briefing, worktree: Worktree, code: Files, base: Files | None = None) -> Checker:
    redact = Redactor(briefing.settings)
    code, base = RedactedFiles(code, redact), RedactedFiles(base, redact) if base else None
    documents = {BRIEF: redact(briefing.inputs.brief.text)}
    documents |= {REPRO_OUTPUT: briefing.repro.output} if briefing.repro else {}
    return Checker(code, base=base, documents=documents, roots=worktree.roots)


async def _reproduce(means: Means, manifest: RunManifest) -> CommandResult | None:
    """Journaled, since output that differed on resuming would change every prompt."""
    command, worktree, settings = manifest.options.repro, means.worktree, means.settings
    if not command:
        return None

    async def attempt() -> CommandResult:
        sandbox = sandbox_for(settings) if holds_executors_work(worktree.task.project, manifest.snapshot) else None
        where = "the sandbox, since an executor wrote this code" if sandbox else "a copy"
        means.progress(Notice(text=f"Running in {where}: {without_secrets(command, {})}"))
        with worktree.private_copy() as copy:
            result = await run_command(command, copy.path, seconds=settings.command_timeout, sandbox=sandbox)
        means.progress(
            Notice(text="  It passed, so it shows no failure.") if result.passed else failure(result, settings)
        )
        return result.but(command=without_secrets(result.command, {}))

    return await means.agents.once(["repro", worktree.commit, command], CommandResult, attempt)
