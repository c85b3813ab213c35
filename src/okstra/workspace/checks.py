"""Running a check: one command, in the sandbox, on a clean copy of a commit with some files written over it."""

import asyncio
import os
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path

from okstra.model.code import CommandResult
from okstra.text import one_line
from okstra.workspace.commands import not_run, run_at
from okstra.workspace.dependencies import dependency_folders
from okstra.workspace.environment import CommandSite
from okstra.workspace.folders import is_under
from okstra.workspace.process import Limits
from okstra.workspace.sandbox import Sandbox
from okstra.workspace.threads import in_thread
from okstra.workspace.worktrees import Worktree
from okstra.workspace.worktrees.check_copies import CheckCopy

OUTPUT_BYTES = 10_000_000
MEMORY_BYTES = min(4_000_000_000, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2)
PROCESSES = 256
_SANDBOX = Sandbox(history=False, file_bytes=2_000_000_000)
_AT_ONCE = min(os.cpu_count() or 1, 4)  # each takes a copy of the code, and may take all the memory that it is allowed
_turns: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = weakref.WeakKeyDictionary()


async def run_check(
    command: str | Sequence[str], worktree: Worktree, *, commit: str, files: Mapping[str, bytes], seconds: float
) -> CommandResult:
    """Run a command from the project root of a clean copy of `commit`, with `files` written over that root.

    Many may be started at once. What keeps one from running to its end is the result's `problem`.
    """
    limits = Limits(seconds, output_bytes=OUTPUT_BYTES, memory_bytes=MEMORY_BYTES, processes=PROCESSES)
    async with _turns.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(_AT_ONCE)):
        copy, site, problem = await in_thread(_prepare, worktree, commit, files)
        result = not_run(command, problem) if problem else await run_at(site, command, limits, _SANDBOX)
        worktree.check_copies.give_back(copy)
        return result


def _prepare(worktree: Worktree, commit: str, files: Mapping[str, bytes]) -> tuple[CheckCopy, CommandSite, str | None]:
    """A copy with the files in it, and why one of them could not be written, if so."""
    origin = worktree.origin_of_extras if worktree.reservation.extras else worktree
    reservation, copy = origin.reservation, worktree.check_copies.take(commit)
    made = dependency_folders(origin.top, Path(reservation.prefix), [origin.top]) if reservation.extras else {}
    lent = set(map(str, made))
    copy.reset(origin.top, [name for name in reservation.extras if not is_under(name, lent)])
    site = CommandSite(copy.path, copy.top, reservation.checkout, origin.top if made else None).furnished()
    return copy, site, next(filter(None, (_write(copy, site, *file) for file in files.items())), None)


def _write(copy: CheckCopy, site: CommandSite, relative: str, content: bytes) -> str | None:
    if any(map(Path(os.path.normpath(copy.path / relative)).is_relative_to, site.lent)):
        return f"Its file {one_line(relative, 80)!r} would lie among the dependencies, which are read-only."
    return copy.write(relative, content)
