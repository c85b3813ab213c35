"""A linked worktree of the user's repository. Nothing in its folder is trusted to say where that repository is."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from okstra.store.files import write_file
from okstra.workspace.filters import read_filters
from okstra.workspace.folders import remove, remove_inside, scratch_folder
from okstra.workspace.git import Git
from okstra.workspace.registry import open_registry
from okstra.workspace.repository import Repository

_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all")
_WHOLE_AND_PLAIN = {f"core.{key}": "false" for key in ("sparseCheckout", "splitIndex", "untrackedCache", "safecrlf")}


class LinkedWorktree:
    def __init__(self, repository: Repository, top: Path, name: str) -> None:
        self.repository = repository
        self.top = top
        self.git_dir = repository.common_dir / "worktrees" / name
        self._own_refs = repository.git.using(_WHOLE_AND_PLAIN, GIT_DIR=self.git_dir)

    @cached_property
    def git(self) -> Git:
        filters = read_filters(self.repository.git).for_a_stage(self.repository)
        git = self.repository.git.using(_WHOLE_AND_PLAIN | filters)
        return git.using(GIT_DIR=self.git_dir, GIT_WORK_TREE=self.top).at(self.top)

    def create(self, ref: str) -> None:
        self.remove()
        self.top.mkdir(parents=True)
        self.link(ref)
        self.git("read-tree", "--reset", "-u", ref)

    def link(self, ref: str) -> None:
        """Join folder and repository, anew each time: the project may have moved, or a worker changed `.git`."""
        if self.head() is None:
            self._register(ref)
        write_file(self.git_dir / "gitdir", bytes(self.top / ".git") + b"\n", sync=False)
        if (self.top / ".git").is_dir():
            self._rescue_repository()
        write_file(self.top / ".git", b"gitdir: " + bytes(self.git_dir) + b"\n", sync=False)
        remove_inside(self.git_dir, ["index.lock", "HEAD.lock"])
        if self._own_refs.maybe("symbolic-ref", "--quiet", "HEAD") != ref:
            self._own_refs("symbolic-ref", "HEAD", ref)

    def _rescue_repository(self) -> None:
        """Someone has made a repository in place of the link. It moves one folder down, and is a nested one there."""
        (self.top / ".git").rename(Path(tempfile.mkdtemp(prefix="repository-", dir=self.top)) / ".git")

    def _register(self, ref: str) -> None:
        """Git names a worktree after its first folder, so that is one with the name wanted."""
        git = self.repository.git.using(_WHOLE_AND_PLAIN)
        with scratch_folder() as scratch, open_registry():  # git trips over another worktree that is half added
            remove(self.git_dir)
            git("worktree", "add", "--no-checkout", "--detach", scratch / self.git_dir.name, ref)
            self._own_refs("read-tree", ref)
            write_file(self.git_dir / "gitdir", bytes(self.top / ".git") + b"\n", sync=False)

    def remove(self) -> None:
        remove(self.top)
        remove(self.git_dir)

    def head(self) -> str | None:
        return self._own_refs.maybe("rev-parse", "--verify", "--quiet", "HEAD")

    def staged_only(self) -> list[str]:
        """Files whose staged content is in neither HEAD nor the folder."""
        rows = self.git.fields(*_STATUS, "--untracked-files=no")
        return [row[3:] for row in rows if " " not in row[:2]]

    @contextmanager
    def draft(self, commit: str) -> Iterator["Draft"]:
        with scratch_folder() as scratch:
            yield Draft(self, commit, scratch / "index")


class Draft:
    """The folder against a commit, in an index of its own: what anyone has staged makes no difference."""

    def __init__(self, worktree: LinkedWorktree, commit: str, index: Path) -> None:
        self._index, self._real_index = index, worktree.git_dir / "index"
        self._git = worktree.git.using(GIT_INDEX_FILE=index)
        if self._real_index.exists():
            shutil.copy2(self._real_index, index)  # for its time stamps, which save reading every file
        self._git("read-tree", "--reset", commit)

    def edited(self) -> list[str]:
        self._git("update-index", "-q", "--ignore-submodules", "--refresh")
        return self._git.fields("diff-files", "-z", "--name-only", "--ignore-submodules=all")

    def added(self, *options: str) -> list[str]:
        """A repository inside it ends in a slash."""
        return self._git.fields("ls-files", "-z", "--others", "--exclude-standard", *options)

    def ignored(self) -> list[str]:
        rows = self._git.fields(*_STATUS, "--ignored=matching", "--untracked-files=all")
        return [row[3:].rstrip("/") for row in rows if row.startswith("!!")]

    def tracked(self) -> frozenset[str]:
        return frozenset(self._git.fields("ls-files", "-z"))

    def tree_with(self, paths: Sequence[str]) -> str:
        self._git.stage(paths)
        return self._git("write-tree")

    def switch_to(self, commit: str) -> None:
        self._git("read-tree", "--reset", "-u", commit)

    def publish(self) -> None:
        """Make this the worktree's index, so that the user's `git status` there is right."""
        aside = self._real_index.with_suffix(".okstra")
        shutil.copy2(self._index, aside)
        aside.replace(self._real_index)
