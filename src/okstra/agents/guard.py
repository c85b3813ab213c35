"""Seeing to it that a worker which may only read changes nothing that another will see."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from okstra.model.calls import Access, Call
from okstra.model.roster import RunnerKind
from okstra.text import counted, first_few
from okstra.workspace.threads import entered_in_thread, in_thread

if TYPE_CHECKING:
    from okstra.workspace.worktrees import Worktree


class Guard:
    """Gives each call a folder to work in, and reports and undoes what a reader changed there."""

    def __init__(self, worktree: "Worktree", on_violation: Callable[[Call[Any], str], None]) -> None:
        self.worktree = worktree
        self._on_violation = on_violation
        self._inside: list[Call[Any]] = []
        self._left: list[Call[Any]] = []
        self._inspecting = asyncio.Lock()

    def folder_for(self, call: Call[Any]) -> AbstractAsyncContextManager[Path]:
        """The folder that a call works in: the shared worktree, or a private copy for an unconfined reader."""
        # A hand-off is worked on after this command. The worktree is kept for that, and is reset on resuming.
        # Another machine has a copy of its own.
        if call.access is not Access.READ or call.worker.runner is not RunnerKind.LOCAL:
            return nullcontext(self.worktree.path)
        return self._shared(call) if call.worker.confined else self._private(call)

    async def inspect(self) -> None:
        """Put the shared worktree right, if anyone has left it since the last look. Once a batch, as a rule."""
        async with self._inspecting:
            left, self._left = self._left, []
            if left and (changes := await in_thread(self.worktree.changes)):
                self._blame([*left, *self._left, *self._inside], changes)
                await in_thread(self.worktree.restore)

    def note_discarded(self, call: Call[Any], changes: Sequence[str]) -> None:
        """Report what a worker changed in a clone of its own, here or on another machine."""
        if changes:
            self._on_violation(call, f"{call.worker.id} changed {_files(changes)} in its own clone. It was discarded.")

    def _blame(self, suspects: Sequence[Call[Any]], changes: Sequence[str]) -> None:
        """Report the changes against every suspect, since nothing tells which of them wrote a file."""
        who = " or ".join(sorted({call.worker.id for call in suspects}))
        for call in {id(call): call for call in suspects}.values():
            self._on_violation(call, f"{who} changed {_files(changes)} in the shared worktree. It was restored.")

    @asynccontextmanager
    async def _shared(self, call: Call[Any]) -> AsyncIterator[Path]:
        await self.inspect()
        self._inside.append(call)
        try:
            yield self.worktree.path
        finally:
            self._inside.remove(call)
            self._left.append(call)

    @asynccontextmanager
    async def _private(self, call: Call[Any]) -> AsyncIterator[Path]:
        async with entered_in_thread(self.worktree.private_copy()) as copy:
            yield copy.path
            self.note_discarded(call, await in_thread(copy.changes))


def _files(paths: Sequence[str]) -> str:
    return f"{counted(len(paths), 'file')} ({first_few(paths)})"
