"""A linked worktree of the user's repository. Nothing in its folder is trusted to say where that repository is."""

import os
import posixpath
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from okstra.model.base import replace
from okstra.model.code import Snapshot
from okstra.model.errors import Failed, Refused
from okstra.store.files import write_file
from okstra.text import digest
from okstra.workspace.dependencies import can_be_made_again
from okstra.workspace.folders import fingerprint, is_under, remove, remove_inside, scratch_folder
from okstra.workspace.git import Git, lfs, readable, submodules_in
from okstra.workspace.git.filters import read_filters
from okstra.workspace.git.objects import Objects
from okstra.workspace.git.repository import Repository
from okstra.workspace.stages.branches import Branch, Branches
from okstra.workspace.worktrees import Worktree, read_only_worktree
from okstra.workspace.worktrees.checkouts import git_over, missing_notes
from okstra.workspace.worktrees.registry import Reservation, open_registry, update

_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all")
_WHOLE_AND_PLAIN = {f"core.{key}": "false" for key in ("sparseCheckout", "splitIndex", "untrackedCache", "safecrlf")}
_CROWD = 200  # a new folder with more files than this holds dependencies


class LinkedWorktree:
    """A folder that git knows as a worktree of the user's repository."""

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
        """Move a repository that someone made in place of the link one folder down, where it is a nested one."""
        (self.top / ".git").rename(Path(tempfile.mkdtemp(prefix="repository-", dir=self.top)) / ".git")

    def _register(self, ref: str) -> None:
        """Register the worktree. Git names a worktree after its first folder, so that is one with the name wanted."""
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
    def draft(self, commit: str) -> Iterator["ScratchIndex"]:
        with scratch_folder() as scratch:
            yield ScratchIndex(self, commit, scratch / "index")


class ScratchIndex:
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
        """The new paths. A repository among them ends in a slash."""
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
        temporary = self._real_index.with_suffix(".okstra")
        shutil.copy2(self._index, temporary)
        temporary.replace(self._real_index)


class StageWorktree(Worktree):
    """The worktree in which the executor implements one stage."""

    def __init__(self, branches: Branches, reservation: Reservation) -> None:
        super().__init__(branches.task, reservation)
        assert reservation.stage is not None
        self.number = reservation.stage
        self.branches = branches
        self.linked = LinkedWorktree(branches.repository, self.top, f"okstra-{reservation.id}")
        self.notes += reservation.notes
        self.kept: list[str] = []
        """The refs that hold what this command has taken out of the folder."""
        self._strays_before: list[str] | None = None
        """As they were when the executor began; None unless that was in this command."""

    @property
    def branch(self) -> Branch:
        if branch := self.branches.stage(self.number):
            return branch
        raise Failed(
            f"The branch {self.reservation.branch} is gone, but its worktree {self.top} is still there.",
            "Make the branch again, or delete that folder to start the stage afresh.",
        )

    @property
    def commit(self) -> str:
        return self.branch.tip

    def commit_all(self, message: str) -> str:
        """Commit the changes, with no hook run. Returns the branch's tip, which is the old one if there were none."""
        with self._lock, self.linked.draft((branch := self.branch).tip) as draft:
            commit = self._commit_of(draft, branch.tip, message)
            self._keep_detached_commits(branch)
            self.branches.move(branch, commit)
            draft.publish()
            self.linked.link(branch.ref)
            self._count_by_products()
        return commit

    def start_clean(self, commit: str | None = None) -> str | None:
        """Go back to `commit`, by default the branch's tip. Returns the ref that keeps what this took away, if any.

        What no commit can hold, ignored files and nested repositories, stays in the folder.
        """
        with self._lock, self.linked.draft((branch := self.branch).tip) as draft:
            goal = commit or branch.tip
            self._keep_detached_commits(branch)
            work = self._commit_of(draft, self._staged_on(branch.tip), f"Unfinished work on stage {self.number}")
            kept = None
            if work != goal:
                kept = None if self.branches.repository.contains(goal, work) else self._keep(work)
                self._refuse_to_overwrite(draft, work, goal)
                draft.switch_to(goal)
                self.branches.move(branch, goal)
            draft.publish()
            self.linked.link(branch.ref)
            self._fill_lfs()
            self._strays_before = self._strays()
        return kept

    def restore(self) -> None:
        self.start_clean()

    @contextmanager
    def for_readers(self, commit: str) -> Iterator[Worktree]:
        """A copy for workers to read, since a change here could be the user's."""
        with read_only_worktree(self.task, Snapshot(commit=commit, base_commit=commit), stage=self.number) as copy:
            copy.take_extras_of(self)
            yield copy

    def take_extras_of(self, other: Worktree) -> None:
        self._copy_in(other.top, other.reservation.extras, spare=self._edited_files())

    def unsaved(self) -> list[str]:
        """All that exists only in this folder and that okstra did not make, whether git shows it or not."""
        with self._lock:
            paths = {*self._changed(), *self.linked.staged_only(), *self._strays(), *self._repositories()}
        return sorted(map(self._as_shown, paths))

    def repositories(self) -> list[str]:
        """The repositories inside it that are neither submodules nor ignored. No commit holds them."""
        with self._lock, self.linked.draft(self.commit) as draft:
            return [self._as_shown(path) for path in self._changed_in(draft) if path.endswith("/")]

    def has_extra(self, name: str) -> bool:
        return posixpath.normpath(self.reservation.prefix + name) in self.reservation.extras

    def provision(self) -> None:
        """Check the branch out, with submodules and LFS files filled from local objects."""
        remove(self.reservation.own_folder / "git")
        self.linked.create(self.branch.ref)
        objects = self._objects()
        tree = objects.tree(self.commit)
        pointers = self._fill_lfs()
        if tree.submodules:
            self._fill_submodules(git_over(self.top, objects), tree.oid, objects)
        self.notes = missing_notes(tree, pointers)
        self.reservation = update(replace(self.reservation, ready=True, notes=self.notes))

    def _as_shown(self, path: str) -> str:
        return readable(path.removeprefix(self.reservation.prefix))

    def _keep(self, commit: str) -> str:
        self.kept.append(self.branches.keep(commit, self.number))
        return self.kept[-1]

    def _refuse_to_overwrite(self, draft: ScratchIndex, work: str, goal: str) -> None:
        """Refuse where git would put a file of `goal` in the place of an ignored one, or of a repository."""
        returning = set(self.branches.git.fields("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", work, goal))
        uncommitted = [*draft.ignored(), *(path.rstrip("/") for path in draft.added())] if returning else []
        if in_the_way := [path for path in uncommitted if is_under(path, returning)]:
            raise Refused(
                f"Stage {self.number} cannot start clean without overwriting {self.top / in_the_way[0]}.",
                "Move that away, then try again.",
            )

    def _keep_detached_commits(self, branch: Branch) -> None:
        """Keep commits made on a detached HEAD, before the folder is put back on its branch."""
        if (head := self.linked.head()) and not self.branches.repository.contains(branch.tip, head):
            self._keep(head)

    def _staged_on(self, tip: str) -> str:
        """A commit of what is staged, where that is in neither `tip` nor the folder; otherwise `tip`."""
        tree = self.linked.head() and self.linked.staged_only() and self.linked.git.maybe("write-tree")
        return self.branches.commit_tree(tree, [tip], f"Staged work on stage {self.number}") if tree else tip

    def _repositories(self) -> list[str]:
        """The repositories in a submodule or a tracked folder, where git does not look for one."""
        folders = {folder for path in self._tracked() for folder in Path(path).parents[:-1]}
        places = [*folders, *map(Path, self._submodules())]
        return [f"{place}/.git" for place in places if os.path.lexists(self.top / place / ".git")]

    def _hidden(self) -> dict[str, str]:
        """What is never committed, because git ignores it or okstra put it there, each with its fingerprint."""
        with self.linked.draft(self.commit) as draft:
            paths = {*draft.ignored(), *self.reservation.extras} - draft.tracked()
        return {path: _fingerprint_of_all(self.top / path) for path in paths if os.path.lexists(self.top / path)}

    def _strays(self) -> list[str]:
        """The hidden paths that someone else has made or changed."""
        extras, left_as = set(self.reservation.extras), self.reservation.left_as
        return [
            path
            for path, now in self._hidden().items()
            if (left_as[path] != now if path in left_as else not is_under(path, extras))
        ]

    def _edited_files(self) -> list[str]:
        return [path for path in self._strays() if not (self.top / path).is_dir()]

    def _count_by_products(self) -> None:
        """Let the caches and dependencies that appeared while the executor worked go with the worktree.

        Anything else that git ignores stays: nothing tells the executor's from what the user wrote meanwhile.
        """
        if (before := self._strays_before) is not None:
            made = (path for path in self._strays() if path not in before)
            spare = (path for path in made if can_be_made_again(self.top, path))
            self._vouch_for([path for path in spare if not _holds_repository(self.top / path)])
        self._strays_before = None

    def _vouch_for(self, paths: Collection[str]) -> None:
        if paths:
            prints = {path: _fingerprint_of_all(self.top / path) for path in paths}
            self.reservation = update(replace(self.reservation, left_as=self.reservation.left_as | prints))

    def _copy_in(self, source: Path, paths: Sequence[str], spare: Collection[str] = ()) -> None:
        if paths:
            before = self._strays()
            super()._copy_in(source, paths, spare)
            self._vouch_for([path for path in self._strays() if path not in before])

    def _fill_lfs(self) -> list[str]:
        """Fill LFS files from local objects, and return those that stay pointers."""
        filled, pointers = lfs.fill(self.linked.git, [self.branches.repository.common_dir])
        if filled:
            self._count_as_ours(filled)
            if "filter.lfs.clean" in self.linked.git.config:
                self.linked.git.feed("update-index", paths=filled)
        return pointers

    def _fill_submodules(self, git: Git, tree: str, objects: Objects) -> None:
        """Write the submodules' files. The user's git does not look there, so okstra's own index notices edits."""
        git("read-tree", tree)
        git.feed("update-index", "--force-remove", paths=self._tracked())
        git("checkout-index", "--all", "--force", "--index")
        git.feed("update-index", paths=lfs.fill(git, objects.lenders)[0])

    def _objects(self) -> Objects:
        return Objects(self.task.project, self.reservation.own_folder / "git")

    def _submodules(self) -> list[str]:
        return list(submodules_in(self.linked.git.fields("ls-files", "-z", "--stage")))

    def _changed_in_submodules(self) -> list[str]:
        if not (self.reservation.own_folder / "git/index").exists():
            return []
        git, inside = git_over(self.top, self._objects()), [f":(literal){path}" for path in self._submodules()]
        added = git.fields("ls-files", "-z", "--others", "--exclude-standard", "--", *inside) if inside else []
        return [*git.fields("ls-files", "-z", "--modified"), *self.reservation.not_ours(added)]

    def _commit_of(self, draft: ScratchIndex, parent: str, message: str) -> str:
        paths = [path for path in self._changed_in(draft) if not path.endswith("/")]
        if not paths:
            return parent
        tree = draft.tree_with(paths)
        same = tree == self.branches.git("rev-parse", f"{parent}^{{tree}}")
        return parent if same else self.branches.commit_tree(tree, [parent], message)

    def _changed(self) -> list[str]:
        with self.linked.draft(self.commit) as draft:
            return sorted({*self._changed_in(draft), *self._changed_in_submodules()})

    def _additions(self) -> list[str]:
        """The new paths.

        File by file, so that source which is later put beside them is committed; but a crowd counts as one.
        """
        with self.linked.draft(self.commit) as draft:
            paths, folders = self._changed_in(draft), draft.added("--directory")
            crowds = {name.rstrip("/") for name in folders if sum(p.startswith(name) for p in paths) > _CROWD}
            return [*crowds, *(path for path in paths if not is_under(path, crowds)), *draft.ignored()]

    def _changed_in(self, draft: ScratchIndex) -> list[str]:
        left_as = self.reservation.left_as
        edited = (path for path in draft.edited() if left_as.get(path) != fingerprint(self.top / path))
        return [*edited, *self.reservation.not_ours(draft.added())]

    def _tracked(self) -> frozenset[str]:
        with self.linked.draft(self.commit) as draft:
            return draft.tracked()

    def _count_as_ours(self, paths: Collection[str]) -> None:
        """Keep these paths out of commits.

        A tracked file that okstra changed, as by filling it from LFS, is left out until someone changes it again.
        """
        own = {path.rstrip("/") for path in paths}
        super()._count_as_ours(own - self._tracked())
        self._vouch_for(own)


def _within(path: Path) -> Iterator[Path]:
    """All in a folder, at any depth and in a fixed order. Links are not followed."""
    for folder, folders, files in [] if path.is_symlink() else os.walk(path):
        folders.sort()
        yield from (Path(folder, name) for name in [*folders, *sorted(files)])


def _fingerprint_of_all(path: Path) -> str:
    """A value that changes whenever anyone touches a file, or anything in a folder."""
    inside = [f"{each.name}:{fingerprint(each)}" for each in _within(path)]
    return digest(os.fsencode("/".join(inside))) if inside else fingerprint(path)


def _holds_repository(path: Path) -> bool:
    return any(each.name == ".git" for each in _within(path))
