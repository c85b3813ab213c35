"""What some or all workers of a run will not see as the user expects. It is said before any call, and in the report."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

from okstra.agents.providers import load_provider
from okstra.model.code import Snapshot
from okstra.model.record import Caveat
from okstra.model.roster import Roster, RunnerKind, Worker
from okstra.model.settings import Settings
from okstra.rules.text import counted, first_few
from okstra.store.layout import Project
from okstra.workspace.environment import unused_environments
from okstra.workspace.folders import is_under
from okstra.workspace.shipping import left_behind
from okstra.workspace.snapshots import SnapshotFiles
from okstra.workspace.working_tree import WorkingTree

_MOST_SECRETS_NAMED = 20


def blind_spots(
    project: Project, snapshot: Snapshot, roster: Roster, settings: Settings, repro: str | None = None
) -> list[Caveat]:
    readers = [*roster.analysers, *filter(None, [roster.critic, roster.executor])]
    runs_commands = bool(roster.executor or settings.prove or repro)
    return [
        *_unseen_changes(snapshot),
        *_withheld_secrets(snapshot, settings),
        *(_missing_dependencies(project, settings) if runs_commands else ()),
        *_missing_elsewhere(project, snapshot, readers, settings),
        *_without_mcp_servers(readers, settings),
        *_own_instructions(project, snapshot, readers, settings),
    ]


def _unseen_changes(snapshot: Snapshot) -> Iterator[Caveat]:
    if snapshot.unseen:
        text = f"The workers do not see {counted(snapshot.unseen, 'changed file')}; --uncommitted would show them."
        yield Caveat(kind="unseen-changes", text=text)


def _withheld_secrets(snapshot: Snapshot, settings: Settings) -> Iterator[Caveat]:
    copied_in = {str(PurePosixPath(name)) for name in settings.worktree_sync}
    if paths := [path for path in snapshot.withheld if not is_under(path, copied_in)]:
        named = first_few(paths, most=_MOST_SECRETS_NAMED)
        text = f"The workers do not see {counted(len(paths), 'new or changed file')} that may hold secrets: {named}."
        yield Caveat(kind="withheld-secrets", text=text)


def _missing_dependencies(project: Project, settings: Settings) -> Iterator[Caveat]:
    if not (settings.worktree_sync or settings.setup_command) and (folders := unused_environments(project.root)):
        fix = f"okstra config set worktree-sync {','.join(folders)}"
        text = f"Commands run in a copy without your {' or '.join(folders)}. If they need it: `{fix}`."
        yield Caveat(kind="no-dependencies", text=text)


def _missing_elsewhere(
    project: Project, snapshot: Snapshot, readers: Sequence[Worker], settings: Settings
) -> Iterator[Caveat]:
    if not (away := [worker for worker in readers if worker.runner is RunnerKind.TEMPORAL]):
        return
    missing = left_behind(project, snapshot.base_commit) if snapshot.base_commit else []
    missing += ["what `worktree-sync` copies"] if settings.worktree_sync else []
    missing += ["what `setup-command` makes"] if settings.setup_command else []
    if missing:
        text = f"On other machines ({_ids(away)}), the code comes without {', '.join(missing)}."
        yield Caveat(kind="incomplete-code", text=text)


def _without_mcp_servers(readers: Sequence[Worker], settings: Settings) -> Iterator[Caveat]:
    def gets_them(worker: Worker) -> bool:
        return worker.runner is RunnerKind.LOCAL and load_provider(worker.provider, settings).takes_mcp_servers

    servers = ", ".join(settings.allowed_mcp_servers)
    if servers and (without := [worker for worker in readers if not gets_them(worker)]):
        text = f"Okstra cannot give the MCP servers that you allowed ({servers}) to {_ids(without)}."
        yield Caveat(kind="no-mcp-servers", text=text)


def _own_instructions(
    project: Project, snapshot: Snapshot, readers: Sequence[Worker], settings: Settings
) -> Iterator[Caveat]:
    for name in dict.fromkeys(worker.provider for worker in readers):
        loaded = load_provider(name, settings).loads_from_subfolders
        paths = _paths(project, snapshot) if loaded else []
        if found := sorted(path for path in paths if "/" in path and PurePosixPath(path).name in loaded):
            text = f"{name} cannot be kept from taking these as instructions, which others do not: {first_few(found)}."
            yield Caveat(kind="own-instructions", text=text)


def _paths(project: Project, snapshot: Snapshot) -> Collection[str]:
    """A dry run stores no snapshot of work that is not committed."""
    if snapshot.uncommitted or not snapshot.base_commit:
        return WorkingTree(project.root).paths()
    with SnapshotFiles(project, snapshot.commit) as code:
        return code.paths()


def _ids(workers: Sequence[Worker]) -> str:
    return ", ".join(worker.id for worker in workers)
