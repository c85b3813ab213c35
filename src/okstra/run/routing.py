"""Which phase a new task starts in. Flags and front matter decide where they can, and one small call otherwise.

The call is made before there is a run, so it has a journal of its own, which the run then takes over.
"""

import shutil
from pathlib import Path
from typing import Literal, get_args

from okstra.agents.dispatcher import Dispatcher
from okstra.crosscheck.briefing import Briefing
from okstra.model.base import Answer
from okstra.model.brief import Brief
from okstra.model.calls import ROUTE, Call, Outcome, Role
from okstra.model.code import Snapshot
from okstra.model.errors import Paused, Refused
from okstra.model.events import Notice
from okstra.model.manifest import Inputs, RunOptions
from okstra.model.roster import RunnerKind
from okstra.run.machines import ship_code
from okstra.run.phase import NewRun
from okstra.run.session import Session
from okstra.store.files import write_file
from okstra.store.layout import RunFiles, TaskFiles
from okstra.workspace.git.provenance import untracked
from okstra.workspace.threads import entered_in_thread, in_thread
from okstra.workspace.worktrees import read_only_worktree

FirstPhase = Literal["error-analysis", "requirements-discovery", "question"]
FIRST_PHASES: tuple[str, ...] = get_args(FirstPhase)
DEAREST = "error-analysis"
"""It stands in until the call is made, so that what is refused and announced holds whichever is chosen."""
IN_DOUBT = "requirements-discovery"
BY_A_CALL = "one small call will choose among error-analysis, requirements-discovery and question"
_DEADLINE_SECONDS = 120


class Route(Answer):
    phase: FirstPhase


def entry_phase(brief: Brief, options: RunOptions) -> str | None:
    """The first phase, if the front matter or a command that shows a failure decides it."""
    return brief.task_type or ("error-analysis" if options.repro else None)


async def choose_phase(new_run: NewRun, snapshot: Snapshot, session: Session) -> str:
    """Ask the lead for the first phase. The caller holds the task's lock.

    There is no run to resume yet, so a call that would have to wait counts as failed. Only a batch waits for it: that
    goes on by being given again, and one usage limit would otherwise decide for all its briefs.
    """
    call = _call(new_run, snapshot)
    if call.worker.runner is RunnerKind.NATIVE_SESSION:
        return _in_doubt(session, "Every worker that could choose the phase is handed off")
    try:
        outcome = await _ask(call, new_run, snapshot, session)
    except Paused as pause:
        if session.is_batch:
            raise
        return _in_doubt(session, "That call has to wait", pause.problem)
    return outcome.answer.phase if outcome.answer else _in_doubt(session, "That call failed", outcome.report.reason)


def _in_doubt(session: Session, why: str, detail: str | None = None) -> str:
    text = f"{why}, so the task starts in {IN_DOUBT} (--task-type picks another). {detail or ''}"
    session.watcher(Notice(text=text.strip()))
    return IN_DOUBT


async def _ask(call: Call[Route], new_run: NewRun, snapshot: Snapshot, session: Session) -> Outcome[Route]:
    task, settings = new_run.task, new_run.settings
    await in_thread(_refuse_if_tracked, _own_files(task))
    who = f"{call.worker.provider}:{call.worker.model}"
    session.watcher(Notice(text=f"One small call to {who} chooses the first phase; --task-type would spare it."))
    await in_thread(ship_code, task, new_run.roster, snapshot, settings)
    async with entered_in_thread(read_only_worktree(task, snapshot)) as worktree:
        deadline = min(settings.timeout or _DEADLINE_SECONDS, _DEADLINE_SECONDS)
        agents = Dispatcher(
            _own_files(task), settings, worktree, session.watcher, deadline=deadline, capacity=session.capacity
        )
        return await agents.ask(call)


def take_over_call(files: RunFiles) -> None:
    """Give a new run the journal, prompt and logs of the call that chose its phase, for its caps and its cost."""
    own = _own_files(files.task)
    _refuse_if_tracked(own)
    stamp = own.state("", "").name
    for path in own.folder.glob(f"*/*{stamp}.*"):
        name, _, extension = path.name.rpartition(stamp)
        write_file(files.file(path.parent.name, name, extension), path.read_bytes())


def forget_call(task: TaskFiles) -> None:
    """Drop that call's own files, once the task has a run."""
    shutil.rmtree(_own_files(task).folder, ignore_errors=True)


def _refuse_if_tracked(own: RunFiles) -> None:
    """Refuse a journal that came from git: it could answer any call of the run that takes it over."""
    journal, project = own.state("journal", ".jsonl"), own.task.project
    if journal.exists() and not untracked(project, [journal]):
        fix = f"Remove it: git rm -r {project.relative(own.folder)}"
        raise Refused("Git tracks a journal of this task, so it is someone else's and okstra does not act on it.", fix)


def _own_files(task: TaskFiles) -> RunFiles:
    return task.run(ROUTE, 1)


def _call(new_run: NewRun, snapshot: Snapshot) -> Call[Route]:
    inputs = Inputs(brief=new_run.brief)
    briefing = Briefing(new_run.phase.profile, Path(__file__).parent, inputs, new_run.options, new_run.settings)
    willing = [*filter(None, [new_run.roster.lead]), *new_run.roster.analysers]
    return Call(
        worker=min(willing, key=lambda worker: worker.runner is RunnerKind.NATIVE_SESSION),
        role=Role.LEADER,
        kind=ROUTE,
        step=ROUTE,
        prompt=briefing.prompt(ROUTE),
        answer_type=Route,
        snapshot=snapshot.commit,
    )
