"""A stage's worktree: the one place where an agent may write. Nothing here loses work."""

import posixpath
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from okstra.model.errors import Failed
from okstra.workspace import lfs
from okstra.workspace.branches import Branch, Branches
from okstra.workspace.checkouts import git_over, missing_notes
from okstra.workspace.folders import fingerprint, is_under, remove
from okstra.workspace.git import Git
from okstra.workspace.linked import Draft, LinkedWorktree
from okstra.workspace.objects import Objects
from okstra.workspace.registry import Reservation, update
from okstra.workspace.worktrees import Worktree

_CROWD = 200  # a new folder with more files than this holds dependencies


class StageWorktree(Worktree):
    def __init__(self, branches: Branches, reservation: Reservation) -> None:
        super().__init__(branches.task, reservation)
        assert reservation.stage is not None
        self.number = reservation.stage
        self.branches = branches
        self.linked = LinkedWorktree(branches.repository, self.top, f"okstra-{reservation.id}")
        self.notes += reservation.notes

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
        with self._turn, self.linked.draft((branch := self.branch).tip) as draft:
            commit = self._commit_of(draft, branch.tip, message)
            self.branches.move(branch, commit)
            draft.publish()
            self.linked.link(branch.ref)
        return commit

    def start_clean(self, commit: str | None = None) -> str | None:
        """Go back to `commit`, by default the branch's tip. Returns the ref that keeps what this took away, if any."""
        with self._turn, self.linked.draft((branch := self.branch).tip) as draft:
            goal = commit or branch.tip
            work = self._commit_of(draft, branch.tip, f"Unfinished work on stage {self.number}")
            kept = None
            if work != goal:
                kept = None if self.branches.repository.contains(goal, work) else self.branches.keep(work, self.number)
                draft.switch_to(goal)
                self.branches.move(branch, goal)
            draft.publish()
            self.linked.link(branch.ref)
            self._fill_lfs()
        return kept

    def restore(self) -> None:
        self.start_clean()

    @contextmanager
    def tidied_afterwards(self) -> Iterator[None]:
        """For commands on a clean worktree: what they leave, such as a coverage file, must not be committed."""
        try:
            yield
        finally:
            with self._turn, self.linked.draft(self.commit) as draft:
                if left := self._changed_in(draft):
                    draft.undo(left)
                    self._fill_lfs()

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
        self.reservation = update(self.reservation, ready=True, notes=self.notes)

    def _fill_lfs(self) -> list[str]:
        """Returns the files that stay pointers."""
        filled, pointers = lfs.fill(self.linked.git, [self.branches.repository.common_dir])
        if filled:
            self._count_as_ours(filled)
            if "filter.lfs.clean" in self.linked.git.config:
                self.linked.git.feed("update-index", paths=filled)
        return pointers

    def _fill_submodules(self, git: Git, tree: str, objects: Objects) -> None:
        """The user's git does not look into them, so an index of okstra's own notices edits there."""
        git("read-tree", tree)
        git.feed("update-index", "--force-remove", paths=self._tracked())
        git("checkout-index", "--all", "--force", "--index")
        git.feed("update-index", paths=lfs.fill(git, objects.lenders)[0])

    def _objects(self) -> Objects:
        return Objects(self.task.project, self.reservation.own_folder / "git")

    def _edited_in_submodules(self) -> list[str]:
        if not (self.reservation.own_folder / "git/index").exists():
            return []
        return git_over(self.top, self._objects()).fields("ls-files", "-z", "--modified")

    def _commit_of(self, draft: Draft, parent: str, message: str) -> str:
        paths = [path for path in self._changed_in(draft) if not path.endswith("/")]
        if not paths:
            return parent
        tree = draft.tree_with(paths)
        same = tree == self.branches.git("rev-parse", f"{parent}^{{tree}}")
        return parent if same else self.branches.commit_tree(tree, [parent], message)

    def _changed(self) -> list[str]:
        with self.linked.draft(self.commit) as draft:
            return sorted({*self._changed_in(draft), *self._edited_in_submodules()})

    def _additions(self) -> list[str]:
        """File by file, so that source which is later put beside them is committed; but a crowd counts as one."""
        with self.linked.draft(self.commit) as draft:
            paths, folders = self._changed_in(draft), draft.added("--directory")
            crowds = {name.rstrip("/") for name in folders if sum(p.startswith(name) for p in paths) > _CROWD}
            return [*crowds, *(path for path in paths if not is_under(path, crowds)), *draft.ignored()]

    def _changed_in(self, draft: Draft) -> list[str]:
        left_as = self.reservation.left_as
        edited = (path for path in draft.edited() if left_as.get(path) != fingerprint(self.top / path))
        return [*edited, *self.reservation.not_ours(draft.added())]

    def _tracked(self) -> frozenset[str]:
        with self.linked.draft(self.commit) as draft:
            return draft.tracked()

    def _count_as_ours(self, paths: Collection[str]) -> None:
        """A tracked file that okstra changed, as by filling it from LFS, is left out until someone changes it again."""
        edited = self._tracked().intersection(paths)
        left_as = self.reservation.left_as | {path: fingerprint(self.top / path) for path in edited}
        self.reservation = self.reservation.but(left_as=left_as)
        super()._count_as_ours({path.rstrip("/") for path in paths} - edited)
