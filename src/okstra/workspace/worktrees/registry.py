"""Which paths and branches are okstra's, for which task, and whether a run is using them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from okstra.model.base import Model
from okstra.model.code import BASE_FOLDER
from okstra.model.errors import Refused
from okstra.store.files import read_model, write_model
from okstra.store.layout import Project, TaskFiles, okstra_home
from okstra.store.locks import holder, locked
from okstra.workspace.folders import is_under

Kind = Literal["read-only", "private", "check", "stage"]


def worktrees_folder() -> Path:
    return okstra_home().resolve() / "worktrees"


def place_for(task: TaskFiles, suffix: str = "") -> Path:
    return worktrees_folder() / task.project.id / task.group / f"{task.id}{suffix}"


class Reservation(Model):
    """A path that okstra has taken for a task's worktree."""

    id: str = Field(default_factory=lambda: os.urandom(8).hex())
    kind: Kind
    task_key: str
    project_root: Path
    prefix: str = ""
    """The way from the top of the checkout down to the project root."""
    stage: int | None = None
    path: Path
    branch: str | None = None
    base_commit: str | None = None
    extras: list[str] = []
    """What okstra put into the worktree besides the commit's files."""
    left_as: dict[str, str] = {}
    """What okstra or its executor left in a stage's worktree and does not commit, each with its fingerprint."""
    notes: list[str] = []
    ready: bool = False
    """False until it is whole, so that what a kill left half-made is made again."""
    awaited: bool = False
    """Its run is paused, and someone may be reading it to answer a hand-off."""

    @property
    def task(self) -> TaskFiles:
        project_id, group, task_id = self.task_key.split(":")
        return Project(self.project_root, project_id).task(group, task_id)

    @property
    def own_folder(self) -> Path:
        """Okstra's files about the worktree, out of reach of whatever runs in it."""
        return worktrees_folder() / ".own" / self.id

    @property
    def checkout(self) -> Path:
        """The top of the user's checkout."""
        return self.project_root.parents[self.prefix.count("/") - 1] if self.prefix else self.project_root

    @property
    def in_use(self) -> bool:
        return holder(self.own_folder / "lock") is not None

    def not_ours(self, untracked: Iterable[str]) -> list[str]:
        ours = {*self.extras, self.prefix + BASE_FOLDER}
        return [path for path in untracked if not is_under(path, ours)]

    def use(self) -> AbstractContextManager[int]:
        """Mark the worktree as in use. Enter this with the registry open, so that nobody takes it for idle."""
        busy = Refused(f"Another run of {self.task_key} is using {self.path}.", "Wait for it, or run: okstra cancel")
        return locked(self.own_folder / "lock", busy)


class _Stored(Model):
    reservations: list[Reservation] = []


@dataclass
class Registry:
    reservations: list[Reservation]

    def at(self, path: Path) -> Reservation | None:
        return next((held for held in self.reservations if held.path == path), None)

    def put(self, reservation: Reservation) -> Reservation:
        self._save([*self._others_than(reservation), reservation])
        return reservation

    def drop(self, reservation: Reservation) -> None:
        self._save(self._others_than(reservation))

    def _others_than(self, reservation: Reservation) -> list[Reservation]:
        return [held for held in self.reservations if held.id != reservation.id]

    def _save(self, reservations: list[Reservation]) -> None:
        write_model(_file(), _Stored(reservations=reservations))
        self.reservations = reservations


def _file() -> Path:
    return worktrees_folder() / "registry.json"


def reservations() -> list[Reservation]:
    """Every reservation as it stands now, the least recently changed first."""
    fix = f"Save any work in the stages' worktrees, then delete {worktrees_folder()}."
    return read_model(_file(), _Stored, fix).reservations if _file().exists() else []


def reservation_holding(folder: Path) -> Reservation | None:
    folder = folder.resolve()
    return next((held for held in reservations() if folder.is_relative_to(held.path)), None)


@contextmanager
def open_registry() -> Iterator[Registry]:
    with locked(worktrees_folder() / ".lock"):
        yield Registry(reservations())


def update(reservation: Reservation) -> Reservation:
    with open_registry() as registry:
        return registry.put(reservation)


def refuse_foreign(path: Path) -> None:
    """Refuse to use a path that no reservation names, if something is there."""
    if os.path.lexists(path) and (path.is_symlink() or not path.is_dir() or any(path.iterdir())):
        raise Refused(f"{path} exists, and okstra did not make it.", "Move it away, or choose another --task-id.")
