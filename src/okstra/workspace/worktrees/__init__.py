"""The folders that workers and commands are started in."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from okstra.model.base import replace
from okstra.model.code import Snapshot
from okstra.store.layout import TaskFiles
from okstra.workspace.git import readable
from okstra.workspace.git.objects import Objects
from okstra.workspace.worktrees.check_copies import CheckCopies
from okstra.workspace.worktrees.checkouts import Checkout
from okstra.workspace.worktrees.copies import reserve_copy
from okstra.workspace.worktrees.extras import copy_extras, find_synced, version_files
from okstra.workspace.worktrees.registry import Reservation, place_for, update


class Worktree(ABC):
    """A copy of the code that okstra made, and whose changes it can list and undo."""

    def __init__(self, task: TaskFiles, reservation: Reservation) -> None:
        self.task = task
        self.reservation = reservation
        self.top = reservation.path
        self.path = self.top / reservation.prefix
        """The project root within it, where workers and commands start."""
        self.notes: list[str] = []
        """What is missing from it."""
        self.check_copies = CheckCopies(task)
        self._lock = threading.RLock()

    @property
    @abstractmethod
    def commit(self) -> str: ...

    @property
    def roots(self) -> list[str]:
        """Where a worker may have seen this code: here, in a private copy, or in an earlier command's folder."""
        tops = (self.top, place_for(self.task), place_for(self.task, ".*"))
        return [str(top / self.reservation.prefix) for top in tops]

    @property
    def origin_of_extras(self) -> "Worktree":
        """The copy in which the set-up command runs, and from which others get the synced and set-up files."""
        return self

    def changes(self) -> list[str]:
        """What was added, changed or removed, apart from all that okstra put there."""
        with self._lock:
            return [readable(path.removeprefix(self.reservation.prefix)) for path in self._changed()]

    @abstractmethod
    def restore(self) -> None:
        """Undo the changes."""

    def adopt_extras(self) -> None:
        """Count what the set-up command left as okstra's, so that it goes into private copies too."""
        with self._lock:
            self._count_as_ours(self._additions())

    def sync(self, names: Sequence[str]) -> list[str]:
        """Copy in paths from the user's project. Returns those that it has."""
        found, notes = find_synced(self.task.project.root, names)
        self.notes += notes
        self._copy_in(self.reservation.checkout, [self.reservation.prefix + path for path in found])
        return found

    def take_extras_of(self, other: "Worktree") -> None:
        self._copy_in(other.top, other.reservation.extras)

    @contextmanager
    def private_copy(self, commit: str | None = None) -> Iterator["Worktree"]:
        """A clone with no remote, by default of its own commit, for one worker or command that may write."""
        with reserve_copy(self.task, "private", ".copy") as reservation:
            copy = DisposableCopy(self.task, reservation, commit or self.commit)
            if extras := self.reservation.extras:
                copy_extras(self.top, copy.top, extras)
                copy.adopt_extras()
            with closing(copy.check_copies):
                yield copy

    @contextmanager
    def for_readers(self, commit: str) -> Iterator["Worktree"]:
        """Where workers read `commit`, and where whatever they change may be undone."""
        yield self

    def _copy_in(self, source: Path, paths: Sequence[str], spare: Collection[str] = ()) -> None:
        """Copy paths in from `source`. Tracked files stay as they are, and so do those to `spare`."""
        if paths:
            with self._lock:
                before = set(self._additions())
                copy_extras(source, self.top, paths, keep=self._tracked().union(spare))
                self._count_as_ours(set(self._additions()) - before)

    @abstractmethod
    def _changed(self) -> list[str]:
        """The changed paths from the top of the checkout, as git spells them."""

    def _additions(self) -> list[str]:
        """All that would count as okstra's if it were adopted now."""
        return self._changed()

    @abstractmethod
    def _tracked(self) -> frozenset[str]: ...

    def _count_as_ours(self, paths: Collection[str]) -> None:
        self.reservation = update(replace(self.reservation, extras=sorted({*self.reservation.extras, *paths})))


@contextmanager
def read_only_worktree(
    task: TaskFiles, snapshot: Snapshot, *, sync: Sequence[str] = (), stage: int | None = None
) -> Iterator[Worktree]:
    """The task's copy, reset to the snapshot. Stages that are verified side by side get one each."""
    with reserve_copy(task, "read-only", "" if stage is None else f".verify-{stage}") as reservation:
        worktree = DisposableCopy(task, reservation, snapshot.commit)
        worktree.sync([*sync, *version_files(task.project.root)])
        with closing(worktree.check_copies):
            yield worktree


class DisposableCopy(Worktree):
    """A disposable checkout of one commit."""

    def __init__(self, task: TaskFiles, reservation: Reservation, commit: str) -> None:
        objects = Objects(task.project, reservation.own_folder / "git")
        self._commit = commit
        self._checkout = Checkout(reservation.path, objects, commit, reuse=reservation.ready)
        super().__init__(task, update(replace(reservation, ready=True, base_commit=commit, prefix=objects.prefix)))
        self.path.mkdir(parents=True, exist_ok=True)
        self.notes += self._checkout.notes

    @property
    def commit(self) -> str:
        return self._commit

    def restore(self) -> None:
        with self._lock:
            self._checkout.undo(self._changed())

    def _changed(self) -> list[str]:
        edited, added = self._checkout.differing()
        return sorted({*edited, *self.reservation.not_ours(added)})

    def _tracked(self) -> frozenset[str]:
        return self._checkout.tracked()

    def _count_as_ours(self, paths: Collection[str]) -> None:
        self._checkout.accept(paths)
        super()._count_as_ours(set(paths) - {".git"})
