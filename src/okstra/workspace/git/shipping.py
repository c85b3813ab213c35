"""Getting a commit to another machine, by a git remote that both can reach."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path

from okstra.model.code import Snapshot
from okstra.model.errors import Failed, Refused
from okstra.store.layout import Project, okstra_home
from okstra.store.locks import locked
from okstra.workspace.folders import inside
from okstra.workspace.git import Git, GitFailed
from okstra.workspace.git.objects import open_objects
from okstra.workspace.git.repository import find_repository
from okstra.workspace.worktrees import Worktree, read_only_worktree

_one_push = threading.Lock()


def _ref(commit: str) -> str:
    """The ref for a shipped commit. It is no branch or tag, so it starts no pipeline and no clone fetches it."""
    return f"refs/okstra/{commit}"


def ship(root: Path, commit: str, remote: str | None) -> str:
    """Push the commit, once for all the runs of a command. Returns the way from its top to the project."""
    with _one_push:
        return _pushed(root, commit, require_remote(remote))


def require_remote(remote: str | None) -> str:
    if not remote:
        raise Refused("Other machines get the code by a git remote, and none is named.", "Add --code-remote origin.")
    return remote


@cache
def _pushed(root: Path, commit: str, remote: str) -> str:
    repository = find_repository(root)
    if not (repository and repository.find(commit)):
        raise not_committed()
    try:
        repository.git.online()("push", "--quiet", "--no-follow-tags", "--", remote, f"{commit}:{_ref(commit)}")
    except GitFailed as error:
        raise Refused(error.problem, "Name a remote that you may push to with --code-remote.") from error
    return repository.prefix


def left_behind(project: Project, commit: str) -> list[str]:
    """What the commit only points to, so that pushing it does not bring it along."""
    with open_objects(project) as objects:
        pointers = {
            "submodules": objects.submodules_of(commit),
            "the content of LFS files": objects.git.maybe(
                "grep", "-l", "filter=lfs", commit, "--", ":(glob)**/.gitattributes"
            ),
        }
    return [what for what, present in pointers.items() if present]


def not_committed() -> Refused:
    return Refused("Uncommitted work cannot go to other machines.", "Commit it, or leave it out with --base-ref HEAD.")


class CommitStore:
    """A worker's store of commits. It fetches from its own remotes only, never from one that a call names."""

    def __init__(self, remotes: Sequence[str]) -> None:
        self._remotes = [str(Path(each).resolve()) if Path(each).exists() else each for each in remotes]
        self._project = Project(okstra_home() / "depot", "_depot")
        self._git = Git(self._project.root)
        with self._lock():
            self._project.root.mkdir(exist_ok=True)
            self._git("init", "--quiet", "--template=")
        for remote in self._remotes:
            self._refuse_unreadable(remote)

    @contextmanager
    def copy_of(self, commit: str) -> Iterator[Worktree]:
        """The whole repository, in a copy that is one call's alone."""
        self._fetch(commit)
        task = self._project.task("calls", "copy")
        with read_only_worktree(task, Snapshot(commit=commit, base_commit=commit)) as copy:
            yield copy

    def _lock(self) -> AbstractContextManager[int]:
        return locked(okstra_home() / "depot.lock")

    def _refuse_unreadable(self, remote: str) -> None:
        try:
            self._git.online()("ls-remote", "--", remote, "HEAD")
        except GitFailed as error:
            raise Refused(error.problem, "Give --code-remote the URL of a repository that you may read.") from error

    def _fetch(self, commit: str) -> None:
        ref = _ref(commit)
        with self._lock():
            if self._git.maybe("rev-parse", "--verify", "--quiet", ref):
                return
            for remote in self._remotes:
                if self._git.online().maybe("fetch", "--quiet", "--no-tags", "--", remote, f"{ref}:{ref}") is not None:
                    return
        fix = "Give the worker and the run the same --code-remote."
        raise Failed(f"Its machine could not fetch commit {commit[:12]}.", fix)


def project_in(copy: Worktree, prefix: str) -> Path:
    """The project's folder in a copy. `prefix` comes from another machine, so it must not lead out of the copy."""
    folder = inside(copy.top, prefix) if prefix else copy.top
    if not folder or folder.is_symlink() or not folder.is_dir():
        raise Failed(f"Commit {copy.commit[:12]} has no folder {prefix}.")
    return folder
