"""A commit's files in a folder. Okstra's own repository for them lies outside; the `.git` inside is for workers."""

import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

from okstra.model.errors import Failed
from okstra.text import counted, first_few
from okstra.workspace.folders import remove, remove_inside
from okstra.workspace.git import Git, lfs
from okstra.workspace.git.objects import Objects, Tree, private_git
from okstra.workspace.worktrees.registry import Reservation

# Files are checked out byte for byte, so that workers see exactly what their citations are checked against.
_VERBATIM = "* -text -ident -working-tree-encoding\n"
_FAST = {"core.excludesFile": "", "core.fsync": "none"}


def git_over(top: Path, objects: Objects) -> Git:
    (objects.git_dir / "info/attributes").write_text(_VERBATIM)
    return objects.git.using(_FAST, GIT_WORK_TREE=top).at(top)


def altered_in(copy: Reservation) -> list[str]:
    """What differs in a copy that may be another process's. Nothing is written."""
    git = private_git(copy.own_folder / "git").using(_FAST, GIT_WORK_TREE=copy.path).at(copy.path)
    added = (path.rstrip("/") for path in git.fields("ls-files", "-z", "--others", "--directory"))
    return sorted({*git.fields("ls-files", "-z", "--modified"), *copy.not_ours(added)})


class Checkout:
    """Writes a commit's files into a folder, and finds and undoes changes to them."""

    def __init__(self, top: Path, objects: Objects, commit: str, *, reuse: bool) -> None:
        """With `reuse`, the folder holds an earlier checkout, and only the files that differ are written."""
        self._top, self._objects, self._commit = top, objects, commit
        self._git = git_over(top, objects)
        tree = objects.tree(commit)
        unfetched = objects.unfetched(tree)
        wanted = objects.without(tree, unfetched)
        if not (reuse and self._reset(wanted, tree.absent)):
            self._write_afresh(wanted)
        filled, pointers = lfs.fill(self._git, objects.lenders)
        self._git.feed("update-index", paths=filled)
        self._stand_ins = filled + unfetched
        self._as_committed = not (tree.submodules or self._stand_ins)
        self._lay_out_workers_git()
        self.notes = missing_notes(tree, pointers, unfetched)

    def differing(self) -> tuple[list[str], list[str]]:
        """The paths that were changed or removed, and those that were added. A new folder counts as one."""
        self._top.mkdir(exist_ok=True)
        edited, added = self._scan()
        tampered = [] if self._workers_git() == self._as_made else [".git"]
        return edited + tampered, added

    def undo(self, paths: Sequence[str]) -> None:
        remove_inside(self._top, paths)
        self._git.feed("checkout-index", "--force", "--index", paths=self.tracked().intersection(paths))
        self._lay_out_workers_git()

    def accept(self, paths: Collection[str]) -> None:
        """From now on, guard these tracked files as they are: a set-up may change a lock file, or add a hook."""
        if paths:
            self._git.feed("update-index", "--remove", paths=self.tracked().intersection(paths))
        self._as_made = self._workers_git()

    def tracked(self) -> frozenset[str]:
        return frozenset(self._git.fields("ls-files", "-z"))

    def _scan(self) -> tuple[list[str], list[str]]:
        added = self._git.fields("ls-files", "-z", "--others", "--directory")
        return self._edited(), [path.rstrip("/") for path in added]

    def _edited(self) -> list[str]:
        if self._git.maybe("update-index", "--refresh") is not None:
            return []
        self._git("update-index", "-q", "--refresh")  # this one fails only for a fault of git's own
        return self._git.fields("diff-files", "-z", "--name-only", "--ignore-submodules=dirty")

    def _holds(self, tree: str) -> bool:
        return self._git.maybe("diff-index", "--cached", "--quiet", tree) is not None and not any(self._scan())

    def _reset(self, tree: str, empty: list[str]) -> bool:
        try:
            remove_inside(self._top, empty)
            if empty or not self._holds(tree):
                self._git("read-tree", "--reset", "-u", tree)
                self._git("clean", "-ffdxq")
        except (Failed, OSError):
            return False  # whatever is wrong with the earlier copy, a fresh one is free of it
        return True

    def _write_afresh(self, tree: str) -> None:
        remove(self._top)
        remove_inside(self._objects.git_dir, ["index", "index.lock"])
        self._top.mkdir()
        self._git("read-tree", "--reset", "-u", tree)

    def _lay_out_workers_git(self) -> None:
        """Write the `.git` inside, so that `git log`, `git diff` and `git status` tell workers the truth."""
        git_dir = self._top / ".git"
        remove(git_dir)
        self._objects.lay_out(git_dir, self._commit)
        (git_dir / "info/attributes").write_text(_VERBATIM)
        if self._as_committed:
            shutil.copy2(self._objects.git_dir / "index", git_dir / "index")
        else:
            git = self._git.using(GIT_INDEX_FILE=git_dir / "index")
            git("read-tree", self._commit)
            known = set(git.fields("ls-files", "-z"))
            git.feed("update-index", "--skip-worktree", paths=known.intersection(self._stand_ins))
        self._as_made = self._workers_git()

    def _workers_git(self) -> list[bytes | None]:
        watched = [self._top / ".git/HEAD", self._top / ".git/config", *sorted(self._top.glob(".git/hooks/*"))]
        return [file.read_bytes() if file.is_file() else None for file in watched]


def missing_notes(tree: Tree, pointers: Sequence[str], unfetched: Sequence[str] = ()) -> list[str]:
    """A note on each kind of file that a checkout lacks, with the command that fetches it."""
    lacking = (
        (tree.absent, "submodule", "left empty", "git submodule update --init --recursive"),
        (pointers, "LFS file", "left as a pointer", "git lfs fetch"),
        (unfetched, "file", "left out by the partial clone", "git fetch --refetch --no-filter"),
    )
    return [
        f"{counted(len(paths), noun)} not on this machine, and {how}: {first_few(paths)}. To get them: {command}"
        for paths, noun, how, command in lacking
        if paths
    ]
