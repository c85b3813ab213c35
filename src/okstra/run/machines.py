"""Working across machines: serving calls, seeing that a run's calls can travel, and calling them back."""

import asyncio
from collections.abc import Mapping, Sequence

from okstra.agents.environment import inside_worker
from okstra.agents.journal import Journal
from okstra.agents.providers.readiness import Readiness
from okstra.agents.redaction import exact_remote
from okstra.model.code import Snapshot
from okstra.model.errors import Failed, Refused
from okstra.model.events import EventSink
from okstra.model.roster import Roster, RunnerKind
from okstra.model.settings import Settings
from okstra.store.installation import require_extra
from okstra.store.layout import RunFiles, TaskFiles, okstra_home
from okstra.store.runs import read_manifest
from okstra.store.settings import load_settings
from okstra.store.tasks import read_task
from okstra.workspace.git.shipping import CommitStore, not_committed, require_remote, ship

_USUAL_JOBS = 4


async def work(
    providers: Sequence[str], remotes: Sequence[str], flags: Mapping[str, object], events: EventSink
) -> None:
    """Serve until stopped. A worker belongs to no project, so only the user's own settings count."""
    require_extra("temporal", "okstra worker")
    from okstra.agents.runners.temporal.serving import serve

    if inside_worker():
        raise Refused("This is one of okstra's own agents, and it cannot serve calls.")
    settings = load_settings(okstra_home(), flags, project=Settings()).settings
    readiness, jobs = Readiness(settings), {}
    for provider in map(readiness.provider, providers):
        if problem := readiness.problem(provider.name):
            raise problem
        jobs[provider.name] = provider.settings.jobs or settings.jobs or _USUAL_JOBS
    if not jobs:
        raise Refused("No provider is named.", "Name those that are signed in here: --providers claude,codex")
    if not (remotes := remotes or list(filter(None, [settings.code_remote]))):
        raise Refused("A worker gets the code by a git remote, and none is named.", "Add --code-remote URL.")
    await serve(jobs, CommitStore(remotes), settings, events)


async def refuse_unready_machines(roster: Roster, snapshot: Snapshot, settings: Settings) -> None:
    """Refuse a run whose workers on other machines could not be reached, or could not be sent its code."""
    providers = sorted({worker.provider for worker in roster.everyone if worker.runner is RunnerKind.TEMPORAL})
    if not providers:
        return
    require_extra("temporal", "--runner temporal")
    from okstra.agents.runners.temporal.server import refuse_unserved

    if snapshot.uncommitted or snapshot.base_commit is None:
        raise not_committed()
    require_remote(settings.code_remote)
    await refuse_unserved(providers)


def ship_code(task: TaskFiles, roster: Roster, snapshot: Snapshot, settings: Settings) -> None:
    """Push the code to where the other machines fetch it, if any worker runs on one."""
    if any(worker.runner is RunnerKind.TEMPORAL for worker in roster.everyone):
        ship(task.project.root, snapshot.commit, exact_remote(task, settings))


def recall(task: TaskFiles) -> bool:
    """Stop the remote calls that have outlived the process that made them. Returns whether there were any."""
    unfinished = [task.run(run.task_type, run.seq) for run in read_task(task).runs if not run.published]
    try:
        return sum(asyncio.run(_recall(files)) for files in unfinished) > 0
    except Refused as error:
        raise Failed(f"Nothing runs here now, but calls on other machines may. {error.problem}", error.fix) from error


async def _recall(files: RunFiles) -> int:
    manifest = read_manifest(files)
    histories = Journal(files.task.run(files.task_type, manifest.first_seq)).histories
    remote_calls = [
        (digest, attempt.begun.name)
        for digest, history in histories.items()
        for attempt in history.attempts
        if attempt.ended is None and attempt.begun.worker.runner is RunnerKind.TEMPORAL
    ]
    if not remote_calls:
        return 0
    require_extra("temporal", "Stopping calls on other machines")
    from okstra.agents.runners.temporal.client import TemporalRunner

    runner = TemporalRunner(manifest.settings, files)
    return sum([await runner.cancel(digest, name) for digest, name in remote_calls])
