"""A copy of a snapshot that an executor edits, and whose edits outlive a command that is killed or paused."""

import os
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from okstra.model.base import Model, replace
from okstra.model.code import Snapshot
from okstra.store.files import read_model, write_model
from okstra.store.layout import TaskFiles
from okstra.workspace.folders import inside, is_under, remove, remove_inside
from okstra.workspace.git import LINK, SUBMODULE
from okstra.workspace.git.drafts import File, changes_between, commit_files
from okstra.workspace.git.objects import Objects
from okstra.workspace.git.snapshots import NEVER_SOURCE
from okstra.workspace.worktrees import DisposableCopy, Worktree, read_only_worktree
from okstra.workspace.worktrees.checkouts import git_over
from okstra.workspace.worktrees.copies import reserve_copy
from okstra.workspace.worktrees.extras import version_files
from okstra.workspace.worktrees.registry import Reservation

_Edits = Mapping[str, File | None]


class _Lent(Model):
    """A note that the folder holds the work of a run's executor. Once it serves another task, it has a new id."""

    run_id: str
    reservation_id: str
    commit: str
    extras: list[str]


@contextmanager
def editable_worktree(
    task: TaskFiles, snapshot: Snapshot, run_id: str, *, sync: Sequence[str]
) -> Iterator["EditableCopy"]:
    """The snapshot, with whatever this run's executor had written when an earlier command ended."""
    with reserve_copy(task, "read-only", ".edit") as reservation, ExitStack() as held:
        left = _left_by(task, reservation, run_id)
        worktree = EditableCopy(task, reservation, snapshot.commit, run_id, held)
        if names := [*sync, *version_files(task.project.root)]:
            worktree.origin_of_extras.sync(names)
            worktree.sync(names)
        if left is not None:
            worktree.lend(left)
        with closing(worktree.check_copies):
            yield worktree


class EditableCopy(DisposableCopy):
    """The copy in which the executor of a fix works."""

    def __init__(self, task: TaskFiles, reservation: Reservation, commit: str, run_id: str, held: ExitStack) -> None:
        remove(_note(reservation))
        super().__init__(task, reservation, commit)
        self._run_id = run_id
        self._begun_with: _Edits | None = None
        self._held = held
        self._origin: Worktree | None = None

    @property
    def origin_of_extras(self) -> Worktree:
        """A copy that the executor cannot reach, since it may edit what git ignores here. It is made on first use."""
        with self._lock:
            if self._origin is None:
                reservation = self._held.enter_context(reserve_copy(self.task, "read-only", ".set-up"))
                self._origin = DisposableCopy(self.task, reservation, self.commit)
            return self._origin

    def start_from(self, commit: str) -> None:
        """Hold `commit`, which lies on top of the snapshot, and nothing that was written before."""
        remove(_note(self.reservation))
        self.restore()
        self.lend({change.path: change.after for change in changes_between(self.task.project, self.commit, commit)})

    def lend(self, edits: _Edits) -> None:
        """Write these files, and note that from now on the folder holds the executor's work."""
        remove_inside(self.path, edits)
        for name, file in edits.items():
            if file and (path := inside(self.path, name)):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(file.content)
                path.chmod(0o755 if file.executable else 0o644)
        self._begun_with = edits
        held = self.reservation
        lent = _Lent(run_id=self._run_id, reservation_id=held.id, commit=self.commit, extras=held.extras)
        write_model(_note(held), lent)

    def save(self, *, without: Collection[str]) -> str | None:
        """Commit the folder's edits on top of the snapshot. None if the executor's folder has been lost."""
        if self._begun_with is None:
            return None
        edits = _edits_in(self.task, self.reservation, self.commit, also=self._begun_with)
        return commit_files(self.task.project, self.commit, {k: v for k, v in edits.items() if k not in without})

    @contextmanager
    def for_readers(self, commit: str) -> Iterator[Worktree]:
        with read_only_worktree(self.task, Snapshot(commit=commit, base_commit=commit)) as copy:
            copy.take_extras_of(self._origin or self)
            yield copy

    def _additions(self) -> list[str]:
        """The changed paths, without the executor's earlier work that was put back."""
        work = [self.reservation.prefix + path for path in self._begun_with or ()]
        return [path for path in self._changed() if not any(is_under(each, {path}) for each in work)]


def _note(reservation: Reservation) -> Path:
    return reservation.own_folder / "lent.json"


def _left_by(task: TaskFiles, reservation: Reservation, run_id: str) -> _Edits | None:
    if not (_note(reservation).exists() and reservation.path.is_dir()):
        return None
    lent = read_model(_note(reservation), _Lent)
    is_ours = (lent.run_id, lent.reservation_id) == (run_id, reservation.id)
    return _edits_in(task, replace(reservation, extras=lent.extras), lent.commit) if is_ours else None


def _edits_in(task: TaskFiles, reservation: Reservation, commit: str, also: Collection[str] = ()) -> _Edits:
    """The project's plain files that differ from the snapshot, without links, submodules and what git would ignore."""
    objects = Objects(task.project, reservation.own_folder / "git")
    root = reservation.path / objects.prefix
    git = git_over(reservation.path, objects).at(root)
    own_rules = [file for lender in objects.lenders if (file := lender / "info/exclude").is_file()]
    ignored = [*(f"--exclude={name}" for name in NEVER_SOURCE), *(f"--exclude-from={file}" for file in own_rules)]
    new = git.fields("ls-files", "-z", "--others", "--exclude-standard", *ignored)
    paths = {*git.fields("ls-files", "-z", "--modified"), *also}
    paths |= {path for path in new if reservation.not_ours([objects.prefix + path])}
    others = {objects.from_root(each.path) for each in objects.entries(commit) if each.mode in (LINK, SUBMODULE)}
    edits: dict[str, File | None] = {}
    for name in sorted(path for path in paths if not is_under(path, {".okstra", *others})):
        path = root / name
        if not os.path.lexists(path) or (path.is_dir() and not path.is_symlink()):
            edits[name] = None
        elif path.is_file() and path.resolve() == path:
            edits[name] = File(path.read_bytes(), bool(path.stat().st_mode & stat.S_IXUSR))
    return edits
