"""The read-only copy of a snapshot that workers are started in, and the guard over it."""

import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from okstra.model.code import Snapshot
from okstra.rules.text import counted
from okstra.store.layout import TaskFiles
from okstra.workspace import lfs
from okstra.workspace.copies import reserve_copy
from okstra.workspace.extras import copy_extras, find_synced
from okstra.workspace.folders import inside, is_under, remove
from okstra.workspace.git import GitFailed, readable
from okstra.workspace.objects import Objects, Tree
from okstra.workspace.registry import Reservation, update

# Files are checked out byte for byte, so that workers see exactly what their citations are checked against.
_VERBATIM = "* -text -ident -working-tree-encoding\n"
_FAST = {"checkout.workers": "0", "core.excludesFile": "", "core.fsync": "none"}


class Worktree:
    """A commit's files. Okstra's own repository for them lies outside; the `.git` inside is only for workers."""

    def __init__(self, task: TaskFiles, reservation: Reservation, commit: str) -> None:
        assert reservation.path
        self.task = task
        self.commit = commit
        self.top = reservation.path
        self._reservation = reservation
        self._objects = Objects(task.project, reservation.own_folder / "git")
        self._git = self._objects.git.using(_FAST, GIT_WORK_TREE=self.top).at(self.top)
        self._turn = threading.RLock()
        self._extras: set[str] = set()
        self.path = self.top / self._objects.prefix
        """The project root within it: where workers and commands start."""
        self.notes: list[str] = []

    def changes(self) -> list[str]:
        """The files that were added, changed or removed since okstra made it."""
        with self._turn:
            changed = self._differing() + ([] if self._workers_git() == self._as_made else [".git"])
        return [readable(path.removeprefix(self._objects.prefix)) for path in changed]

    def restore(self) -> None:
        with self._turn:
            changed = self._differing()
            for path in filter(None, (inside(self.top, name) for name in changed)):
                remove(path)
            self._git.feed("checkout-index", "--force", "--index", paths=self._tracked().intersection(changed))
            self._lay_out_workers_git()

    def adopt_extras(self) -> None:
        """After the set-up command: what it left counts as okstra's, and goes into private copies too."""
        with self._turn:
            self._count_as_ours(set(self._differing()))
            self._as_made = self._workers_git()

    @contextmanager
    def private_copy(self) -> Iterator["Worktree"]:
        """A clone of its own with no remote, for one worker or command that may write. It is removed afterwards."""
        with reserve_copy(self.task, "private", ".copy") as reservation:
            copy = Worktree(self.task, reservation, self.commit)
            copy._make()
            copy_extras(self.top, copy.top, sorted(self._extras))
            copy._count_as_ours(self._extras)
            yield copy

    def _make(self) -> None:
        if self._reservation.ready:
            try:
                return self._check_out(clean=True)
            except (GitFailed, OSError):
                pass  # whatever is wrong with the earlier copy, a fresh one is free of it
        remove(self.top)
        for stale in self._objects.git_dir.glob("*index*"):
            stale.unlink()
        return self._check_out(clean=False)

    def _check_out(self, *, clean: bool) -> None:
        self.top.mkdir(exist_ok=True)
        (self._objects.git_dir / "info/attributes").write_text(_VERBATIM)
        tree = self._objects.tree(self.commit)
        unfetched = self._objects.unfetched(tree)
        self._git("read-tree", "--reset", "-u", self._objects.without(tree, unfetched))
        if clean:
            self._git("clean", "-ffdxq")
            for path in filter(None, (inside(self.top, name) for name in tree.absent)):
                remove(path)
                path.mkdir()
        filled, pointers = lfs.fill(self._git, self._objects.lenders)
        self._git.feed("update-index", paths=filled)
        self._as_committed = not (tree.submodules or unfetched or filled)
        self._stand_ins = filled + unfetched
        self._lay_out_workers_git()
        self.path.mkdir(parents=True, exist_ok=True)
        self.notes = missing_notes(tree, pointers, unfetched)

    def _lay_out_workers_git(self) -> None:
        """So that `git log`, `git diff` and `git status` tell workers the truth."""
        git_dir = self.top / ".git"
        remove(git_dir)
        self._objects.lay_out(git_dir, self.commit)
        (git_dir / "info/attributes").write_text(_VERBATIM)
        git = self._git.using(GIT_INDEX_FILE=git_dir / "index")
        if self._as_committed:
            shutil.copy2(self._objects.git_dir / "index", git_dir / "index")
        else:
            git("read-tree", self.commit)
            known = set(git.fields("ls-files", "-z"))
            git.feed("update-index", "--skip-worktree", paths=known.intersection(self._stand_ins))
        self._as_made = self._workers_git()

    def _workers_git(self) -> list[bytes | None]:
        watched = [self.top / ".git/HEAD", self.top / ".git/config", *sorted(self.top.glob(".git/hooks/*"))]
        return [file.read_bytes() if file.is_file() else None for file in watched]

    def _sync(self, names: Sequence[str]) -> None:
        found, notes = find_synced(self.task.project.root, names)
        paths = [self._objects.prefix + path for path in found]
        self.notes += notes
        if paths:
            copy_extras(self._objects.top, self.top, paths, keep=self._tracked())
        self._count_as_ours(set(self._differing()) if paths else set())

    def _count_as_ours(self, paths: set[str]) -> None:
        if paths:  # a tracked file that the set-up changed, such as a lock file, is guarded as it was left
            self._git.feed("update-index", "--remove", paths=self._tracked() & paths)
        self._extras |= paths
        facts = {"base_commit": self.commit, "prefix": self._objects.prefix, "extras": sorted(self._extras)}
        self._reservation = update(self._reservation, ready=True, **facts)

    def _differing(self) -> list[str]:
        self.top.mkdir(exist_ok=True)
        self._git("update-index", "-q", "--refresh")  # so that the next look need not read any file again
        edited = self._git.fields("diff-files", "-z", "--name-only", "--ignore-submodules=dirty")
        added = self._git.fields("ls-files", "-z", "--others", "--directory")
        return sorted({*edited, *(path.rstrip("/") for path in added if not is_under(path, self._extras))})

    def _tracked(self) -> frozenset[str]:
        return frozenset(self._git.fields("ls-files", "-z"))


@contextmanager
def read_only_worktree(
    task: TaskFiles, snapshot: Snapshot, *, sync: Sequence[str] = (), stage: int | None = None
) -> Iterator[Worktree]:
    """The task's copy, reset to the snapshot. Stages that are verified side by side get one each."""
    with reserve_copy(task, "read-only", "" if stage is None else f".verify-{stage}") as reservation:
        worktree = Worktree(task, reservation, snapshot.commit)
        worktree._make()
        worktree._sync(sync)
        yield worktree


def missing_notes(tree: Tree, pointers: Sequence[str], unfetched: Sequence[str] = ()) -> list[str]:
    lacking = (
        (tree.absent, "submodule", "left empty", "git submodule update --init --recursive"),
        (pointers, "LFS file", "left as a pointer", "git lfs fetch"),
        (unfetched, "file", "left out of this partial clone", "git fetch --refetch --no-filter"),
    )
    return [
        f"{counted(len(paths), noun)} not on this machine, and {how}: {_first_few(paths)}. Get them with: {command}"
        for paths, noun, how, command in lacking
        if paths
    ]


def _first_few(paths: Sequence[str]) -> str:
    return ", ".join(map(readable, paths[:5])) + (", …" if len(paths) > 5 else "")
