"""What a run says before it spends anything."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import PurePosixPath

from okstra import __version__
from okstra.agents.providers import load_provider
from okstra.crosscheck.briefing import Briefing
from okstra.crosscheck.context import Run
from okstra.model.calls import ROUTE, CallStatus
from okstra.model.code import Snapshot
from okstra.model.diff import CHARACTERS_A_PART
from okstra.model.events import CallState, Event, Notice
from okstra.model.manifest import Caveat
from okstra.model.roster import Roster, RunnerKind, Worker
from okstra.model.settings import Settings
from okstra.run.outcome import of_roster
from okstra.run.phase import Phase
from okstra.run.translate import wanted_language
from okstra.store.layout import Project
from okstra.text import counted, first_few
from okstra.workspace.dependencies import lacks_node_modules
from okstra.workspace.folders import is_under
from okstra.workspace.git.shipping import left_behind
from okstra.workspace.git.snapshots import SnapshotFiles
from okstra.workspace.git.working_tree import WorkingTree

_MOST_SECRETS_NAMED = 20
_IF_THE_STAGE_IS_LARGE = (
    f"If its diff passes {CHARACTERS_A_PART:,} characters, each further part adds a call for each verifier and attempt."
)


def announce(run: Run, phase: Phase) -> None:
    reports = run.agents.reports()
    calls = most_calls(phase, run.briefing, run.roster) + sum(call.call == ROUTE for call in reports)
    for line in announcement(run.roster, calls, run.settings, run.manifest.caveats):
        run.progress(Notice(text=line))
    latest = {(call.worker, call.step): call.status for call in reports if call.call != ROUTE}
    if answered := {call for call, status in latest.items() if status is CallStatus.COMPLETED}:
        run.progress(Notice(text=f"It has {counted(len(answered), 'answer')} from before, to use again."))
        run.progress.listeners.append(partial(_warn_of_paying_again, run, answered))


def most_calls(phase: Phase, briefing: Briefing, roster: Roster) -> int:
    """The phase's own calls and the translator's."""
    own = phase.most_calls(briefing, roster)
    return own + bool(own and wanted_language(briefing))


def announcement(roster: Roster, most_calls: int, settings: Settings, caveats: Sequence[Caveat]) -> list[str]:
    notes = [caveat.text for caveat in (*of_roster(roster), *caveats)]
    if not most_calls:
        return ["No model is called.", *notes]
    width = max(len(worker.id) for worker in roster.everyone)
    budget = [
        _budget(most_calls, settings),
        *([_IF_THE_STAGE_IS_LARGE] if roster.executor and roster.analysers else []),
    ]
    return [*(_row(worker, width) for worker in roster.everyone), *budget, *notes]


def _warn_of_paying_again(run: Run, answered: set[tuple[str, str]], event: Event) -> None:
    """Warn when a call that was answered before is queued, which means that the journal could not answer it."""
    if isinstance(event, CallState) and event.state == "queued" and (event.worker, event.step) in answered:
        began_with = run.manifest.okstra_version
        upgrade = f" since okstra {began_with} asked it" if began_with != __version__ else ""
        why = f"the question has changed{upgrade}, so the earlier answer does not fit"
        run.progress(Notice(text=f"{event.worker} ({event.step}) is asked, and paid, again: {why}."))


def _row(worker: Worker, width: int) -> str:
    billed = f", billed to {worker.account}" if worker.account else ""
    return f"  {worker.id:{width}}  {worker.provider}:{worker.model}{billed}"


def _budget(most_calls: int, settings: Settings) -> str:
    caps = [
        *([counted(settings.max_calls, "call")] if settings.max_calls else []),
        *([f"about ${settings.max_cost:.2f}"] if settings.max_cost else []),
    ]
    capped = f" It pauses at {' or '.join(caps)}." if caps else ""
    return f"At most {counted(most_calls, 'call')}, and one more for each retry or answer of yours.{capped}"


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
    if not settings.setup_command and lacks_node_modules(project.root):
        text = "Commands run without the packages that package.json names. Install them, or set `setup-command`."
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
    """List the snapshot's files; for uncommitted work the checkout's, since a dry run stores no snapshot."""
    if snapshot.uncommitted or not snapshot.base_commit:
        return WorkingTree(project.root).paths()
    with SnapshotFiles(project, snapshot.commit) as code:
        return code.paths()


def _ids(workers: Sequence[Worker]) -> str:
    return ", ".join(worker.id for worker in workers)
