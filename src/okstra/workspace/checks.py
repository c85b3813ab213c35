"""Running a check: one command, in the sandbox, on a clean copy of a commit with some files written over it."""

import asyncio
import os
import shlex
import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from okstra.model.code import CommandResult
from okstra.text import one_line, printable
from okstra.workspace.commands import run_command
from okstra.workspace.folders import inside
from okstra.workspace.sandbox import Sandbox
from okstra.workspace.worktrees import Worktree

_OUTPUT_BYTES = 10_000_000
_turns: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = weakref.WeakKeyDictionary()


async def run_check(
    command: str | Sequence[str], worktree: Worktree, *, commit: str, files: Mapping[str, bytes], seconds: float
) -> CommandResult:
    """Run a command from the project root of a clean copy of `commit`, with `files` written over that root.

    Many may be started at once. What keeps one from running to its end is the result's `problem`.
    """
    async with _turns.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(os.cpu_count() or 1)):
        cleanup = ExitStack()
        try:
            copy = await asyncio.to_thread(cleanup.enter_context, worktree.private_copy(commit))
            if problem := next(filter(None, (_write(copy.path, *file) for file in files.items())), None):
                line = command if isinstance(command, str) else shlex.join(command)
                return CommandResult(command=printable(line), exit_code=None, problem=problem)
            sandbox = Sandbox(history=False)
            return await run_command(command, copy.path, seconds=seconds, sandbox=sandbox, output_bytes=_OUTPUT_BYTES)
        finally:
            await asyncio.to_thread(cleanup.close)


def check_tools(project_root: Path) -> list[str]:
    """Short lines for a prompt that say what a check gets in this project."""
    return ["A check starts in the project root of a clean copy of the code, with no network."]


def _write(root: Path, relative: str, content: bytes) -> str | None:
    """Write a file that a model made, or say why not."""
    name = one_line(relative, 80)
    try:
        path = inside(root, relative)
        if not path or path.is_symlink() or ".git" in path.relative_to(root).parts:
            return f"Its file {name!r} would lie outside the copy."
        path.parent.mkdir(parents=True, exist_ok=True)
        is_new = not path.exists()
        path.write_bytes(content)
        if is_new:
            path.chmod(0o755)
    except (OSError, UnicodeError) as error:
        return f"Its file {name!r} cannot be written: {getattr(error, 'strerror', 'the name is not text')}."
    return None
