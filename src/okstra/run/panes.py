"""`--panes`: each call's activity in a pane. They only show the run, so nothing that befalls them can stop it."""

import asyncio
from collections.abc import AsyncIterator, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from okstra.crosscheck.progress import Progress
from okstra.model.calls import CallStatus
from okstra.model.errors import Failed
from okstra.model.events import CallState, Checkpoint, Event, Notice
from okstra.model.questions import User
from okstra.store.files import read_model, write_file, write_model
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.tasks import read_task
from okstra.text import counted, digest, one_line
from okstra.workspace.cmux import Cmux
from okstra.workspace.git.provenance import untracked
from okstra.workspace.multiplexer import Multiplexer
from okstra.workspace.tmux import Tmux

_KINDS: tuple[type[Multiplexer], ...] = (Tmux, Cmux)


@asynccontextmanager
async def shown_in_panes(files: RunFiles, progress: Progress, user: User | None) -> AsyncIterator[None]:
    """Show each call in a pane for as long as the block runs."""
    try:
        server = _surrounding()
    except Failed as error:
        progress(Notice(text=f"The run goes on without panes. {error}"))
        yield
        return
    write_model(files.state(server.name), server, sync=False)  # so that they can be closed from any terminal
    panes = _Panes(server, files, progress, user)
    progress.listeners.append(panes.on_event)
    try:
        yield
    finally:
        panes.end()


def close_panes(task: TaskFiles) -> int:
    """Close the panes that any run of the task has left open. Returns how many."""
    runs = [task.run(run.task_type, run.seq) for run in read_task(task).runs]
    kinds = {run.state(kind.name): kind for run in runs for kind in _KINDS}
    notes = untracked(task.project, [note for note in kinds if note.exists()])
    return sum(read_model(note, kinds[note]).close([*map(_mark, runs)]) for note in notes)


def _surrounding() -> Multiplexer:
    for kind in _KINDS:
        if server := kind.surrounding():
            return server
    fix = "Start okstra inside one to see them. The macOS app cmux is not supported, only `cmux` from PyPI."
    raise Failed("This is not a tmux session, nor one of cmux.", fix)


def _mark(files: RunFiles) -> str:
    return digest(bytes(files.manifest))[:16]


@dataclass
class _Pane:
    """A pane that follows the log of one call's activity."""

    log: Path
    id: str = ""
    last_line: str = ""
    finished: bool = False

    def show(self, call: CallState) -> None:
        self.finished = isinstance(call.state, CallStatus)
        line = one_line(call.activity if call.state == "running" else f"{call.state} {call.activity}", 300)
        if line and line != self.last_line:
            self.last_line = line
            with suppress(OSError), self.log.open("a", encoding="utf-8") as log:
                log.write(f"{datetime.now(UTC):%H:%M:%S %Z} {line}\n")


class _Panes:
    def __init__(self, server: Multiplexer, files: RunFiles, progress: Progress, user: User | None) -> None:
        self._server = server
        self._files = files
        self._progress = progress
        self._user = user
        self._panes: dict[tuple[str, str], _Pane] = {}
        self._kept = False
        # Panes open while calls are under way, so off the event loop, and in the order of their calls.
        self._opener = ThreadPoolExecutor(max_workers=1)
        self._loop = asyncio.get_running_loop()

    def on_event(self, event: Event) -> None:
        match event:
            case CallState(state="queued") | Checkpoint(id="user-confirm"):
                self._close_finished()
            case CallState():
                self._show(event)
            case Checkpoint(id="phase-7-teardown"):
                self._kept = self._user_keeps_them()

    def end(self) -> None:
        self._opener.shutdown()
        if not self._kept:
            self._close(None)

    def _show(self, call: CallState) -> None:
        key = (call.worker, call.step)
        if key not in self._panes and not isinstance(call.state, CallStatus):
            self._panes[key] = self._open(call)
        if pane := self._panes.get(key):
            pane.show(call)

    def _open(self, call: CallState) -> _Pane:
        pane = _Pane(self._files.file("logs", f"{call.worker}-{call.step}-pane", ".log"))
        title = one_line(f"{call.worker} {call.step} ({call.model})")
        try:
            write_file(pane.log, f"{title}\n{datetime.now(UTC):%H:%M:%S %Z} started\n", sync=False)
        except Failed as error:
            self._report_no_pane(call, error)
        else:
            self._opener.submit(self._split_window, pane, title, call)
        return pane

    def _split_window(self, pane: _Pane, title: str, call: CallState) -> None:
        try:
            pane.id = self._server.open(["tail", "-n", "+1", "-f", str(pane.log)], title=title, mark=_mark(self._files))
        except Failed as error:
            self._loop.call_soon_threadsafe(self._report_no_pane, call, error)

    def _report_no_pane(self, call: CallState, error: Failed) -> None:
        self._progress(Notice(text=f"{call.worker} ({call.step}) runs without a pane. {error}"))

    def _wait_until_open(self) -> None:
        self._opener.submit(lambda: None).result()

    def _close_finished(self) -> None:
        if finished := [key for key, pane in self._panes.items() if pane.finished]:
            self._wait_until_open()
            self._close([self._panes.pop(key).id for key in finished])

    def _close(self, only: Collection[str] | None) -> None:
        if closed := self._server.close([_mark(self._files)], only):
            self._progress.checkpoint("phase-batch-cleanup", panes=closed)

    def _user_keeps_them(self) -> bool:
        self._wait_until_open()
        if self._user and (left := self._server.marked([_mark(self._files)])):
            with suppress(KeyboardInterrupt):  # the run is complete, so this only means no
                return self._user.confirm(f"Keep {counted(len(left), 'pane')} open, until `okstra team teardown`?")
        return False
