"""The set-up command. It has all the user's rights, so it never runs on what an executor wrote or could have."""

from okstra.agents.redaction import exact_command
from okstra.crosscheck.progress import Progress
from okstra.model.code import Snapshot
from okstra.model.errors import Failed
from okstra.model.events import Notice
from okstra.model.settings import Settings
from okstra.workspace.commands import run_command
from okstra.workspace.git import Git
from okstra.workspace.git.provenance import last_of_the_users
from okstra.workspace.threads import entered_in_thread, in_thread
from okstra.workspace.worktrees import Worktree, read_only_worktree


async def set_up(worktree: Worktree, snapshot: Snapshot, settings: Settings, progress: Progress) -> None:
    if not settings.setup_command:
        return
    origin = await in_thread(lambda: worktree.origin_of_extras)
    await _set_up(origin, snapshot, settings.setup_command, settings, progress)
    if origin is not worktree:
        await in_thread(worktree.take_extras_of, origin)


async def _set_up(worktree: Worktree, snapshot: Snapshot, command: str, settings: Settings, progress: Progress) -> None:
    seconds = settings.command_timeout
    elsewhere = await in_thread(_safe_commit, worktree, snapshot)
    where = f" on your commit {elsewhere[:12]}, without the executor's work" if elsewhere else ""
    progress(Notice(text=f"Running the set-up command{where}: {command}"))
    if elsewhere is None:
        await _run_in(worktree, command, seconds)
        return
    own = Snapshot(commit=elsewhere, base_commit=elsewhere)
    async with entered_in_thread(read_only_worktree(worktree.task, own, sync=settings.worktree_sync)) as copy:
        await _run_in(copy, command, seconds)
        await in_thread(worktree.take_extras_of, copy)


def _safe_commit(worktree: Worktree, snapshot: Snapshot) -> str | None:
    """The user's own commit to set up on, or None where the worktree itself is safe.

    A stage's never is: an executor can also edit what git ignores.
    """
    is_stage = worktree.reservation.kind == "stage"
    commit = worktree.commit if is_stage else snapshot.base_commit
    own = commit and last_of_the_users(Git(worktree.task.project.root), commit)
    return own if is_stage or own != commit else None


async def _run_in(worktree: Worktree, command: str, seconds: float) -> None:
    result = await run_command(exact_command(worktree.task, command), worktree.path, seconds=seconds)
    if not result.passed:
        raise Failed(
            f"The set-up command failed. {result.ending}\n{result.output[-1000:]}".strip(), "Mend it, then resume."
        )
    await in_thread(worktree.adopt_extras)
