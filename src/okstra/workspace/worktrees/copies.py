"""Places for disposable copies of the code. An idle copy is moved to the next task, so they do not pile up."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from okstra.model.base import replace
from okstra.model.errors import Paused
from okstra.store.layout import TaskFiles
from okstra.workspace.folders import remove
from okstra.workspace.worktrees.registry import Kind, Registry, Reservation, open_registry, place_for, refuse_foreign

_IDLE_KEPT = 2
_AWAITED_KEPT = 8


@contextmanager
def reserve_copy(task: TaskFiles, kind: Kind, suffix: str = "") -> Iterator[Reservation]:
    """A path that is this run's alone. It may hold an earlier copy."""
    with ExitStack() as using:
        with open_registry() as registry:
            reservation = _claim(registry, task, kind, _free_path(registry, task, kind, suffix))
            using.enter_context(reservation.use())
        awaited = False
        try:
            yield reservation
        except Paused:
            awaited = True
            raise
        finally:
            _release(reservation, awaited, using)


def _free_path(registry: Registry, task: TaskFiles, kind: Kind, suffix: str) -> Path:
    """The task's own path, unless a run beside this one has it."""
    paths = (place_for(task, suffix if n == 1 else f"{suffix}.{n}") for n in itertools.count(1))
    return next(path for path in paths if not (held := registry.at(path)) or (held.kind == kind and not held.in_use))


def _claim(registry: Registry, task: TaskFiles, kind: Kind, path: Path) -> Reservation:
    wanted = Reservation(kind=kind, task_key=task.key, project_root=task.project.root.resolve(), path=path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if earlier := registry.at(path):
        return replace(registry.put(replace(wanted, id=earlier.id)), ready=earlier.ready)
    refuse_foreign(path)
    spares = [held for held in _idle(registry, wanted) if held.kind == kind and held.ready and not held.awaited]
    return _move(registry, spares[-1], wanted) if spares else registry.put(wanted)


def _move(registry: Registry, spare: Reservation, wanted: Reservation) -> Reservation:
    """Move an idle copy. Both paths are reserved meanwhile, so a kill never leaves it unowned."""
    registry.put(wanted)
    with suppress(OSError):  # someone deleted the spare; the copy is then made afresh
        spare.path.rename(wanted.path)
        spare.own_folder.rename(wanted.own_folder)
        wanted = replace(wanted, ready=True)
    _erase(spare)
    registry.drop(spare)
    return wanted


def _idle(registry: Registry, like: Reservation) -> list[Reservation]:
    project = like.task.project.id
    return [
        held
        for held in registry.reservations
        if held.kind != "stage" and held.task.project.id == project and not held.in_use
    ]


def _release(reservation: Reservation, awaited: bool, using: ExitStack) -> None:
    with open_registry() as registry:
        if current := registry.at(reservation.path):
            registry.put(replace(current, awaited=awaited))
        using.close()
        surplus = _surplus(_idle(registry, reservation))
    for copy in surplus:
        discard_copy(copy)


def _surplus(idle: list[Reservation]) -> list[Reservation]:
    whole = [held for held in idle if held.kind == "read-only" and held.ready]
    awaited = [held for held in whole if held.awaited][-_AWAITED_KEPT:]
    kept = awaited + [held for held in whole if not held.awaited][-_IDLE_KEPT:]
    kept += [held for held in idle if held.kind == "check" and held.ready][-_IDLE_KEPT:]
    return [held for held in idle if held not in kept]


def discard_copy(copy: Reservation) -> bool:
    """Remove a copy, unless a run has taken it meanwhile."""
    with ExitStack() as using:
        with open_registry() as registry:
            if registry.at(copy.path) != copy or copy.in_use:
                return False
            registry.put(replace(copy, ready=False))
            using.enter_context(copy.use())
        remove(copy.path)  # this can take long, and holds up nobody
        with open_registry() as registry:
            _erase(copy)
            registry.drop(copy)
    return True


def _erase(copy: Reservation) -> None:
    remove(copy.path)
    remove(copy.own_folder)
