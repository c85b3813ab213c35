"""Freeing the stored uncommitted work that no run needs any more."""

import os
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from okstra.model.code import Snapshot
from okstra.store.layout import Project
from okstra.store.locks import holder, locked
from okstra.workspace.folders import remove
from okstra.workspace.git.objects import Objects, has_planted_objects, open_objects, snapshot_objects
from okstra.workspace.git.provenance import refuse_planted_links


@dataclass(frozen=True)
class Spare:
    files: list[Path]
    size: int
    """On disk, in bytes."""


@contextmanager
def leased(project: Project, take: Callable[[], Snapshot]) -> Iterator[Snapshot]:
    """Take a snapshot and keep it from being pruned, for a run that has no manifest yet to say that it needs it."""
    with ExitStack() as held:
        with locked(_store_lock(project)):
            snapshot = take()
            if snapshot.commit != snapshot.base_commit:
                lease = _leases(project) / f"{snapshot.commit}.{uuid.uuid4().hex}"
                held.enter_context(locked(lease))
                held.callback(remove, lease)
        yield snapshot


def has_stored_work(project: Project) -> bool:
    """Whether there is a store to prune. One that is a link, or came with the repository, is not okstra's."""
    store = snapshot_objects(project)
    is_linked = store.is_symlink() or project.folder.is_symlink()
    return not is_linked and any(_files_in(store)) and not has_planted_objects(project)


def prune(project: Project, needed: Callable[[], Collection[str]], *, dry_run: bool) -> Spare:
    """Delete each object that belongs to none of the `needed` commits, which are asked for while none can be added."""
    refuse_planted_links(project)
    with locked(_store_lock(project)):
        # Leases first: a run gives up its lease only after it has written its manifest.
        leases = {lease: holder(lease) is not None for lease in _leases(project).glob("*")}
        commits = {*(lease.stem for lease, is_held in leases.items() if is_held), *needed()}
        files = _unreachable(project, commits)
        spare = Spare(files, sum(file.lstat().st_blocks * 512 for file in files))
        if not dry_run:
            for file in (*files, *(lease for lease, is_held in leases.items() if not is_held)):
                remove(file)
            _remove_empty_folders(snapshot_objects(project))
    return spare


def is_stored(project: Project, commit: str) -> bool:
    return _place(project, commit).exists()


def _unreachable(project: Project, commits: Collection[str]) -> list[Path]:
    """The stored files that no commit needs, with those of a write that was killed. Packs come last."""
    with open_objects(project) as objects:
        reached = {oid for commit in commits if is_stored(project, commit) for oid in _objects_of(objects, commit)}
    kept = {_place(project, oid) for oid in reached}
    packs = snapshot_objects(project) / "pack" if reached else None
    return [file for file in _files_in(snapshot_objects(project)) if file not in kept and file.parent != packs]


def _objects_of(objects: Objects, commit: str) -> Iterator[str]:
    listing = ("rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=allow-any", commit)
    objects.tree(commit)  # this borrows the objects of its submodules, among which their stored trees lie
    yield from objects.git(*listing).split()
    for link in objects.submodules_of(commit):
        if is_stored(objects.project, link.oid):
            yield from _objects_of(objects, link.oid)


def _files_in(store: Path) -> Iterator[Path]:
    for folder, _, names in os.walk(store):
        yield from (Path(folder, name) for name in names if name != ".gitignore")


def _remove_empty_folders(store: Path) -> None:
    for folder, _, _ in os.walk(store, topdown=False):
        if not any(Path(folder).iterdir()):
            Path(folder).rmdir()


def _place(project: Project, oid: str) -> Path:
    return snapshot_objects(project) / oid[:2] / oid[2:]


def _store_lock(project: Project) -> Path:
    return project.folder / ".locks/objects"


def _leases(project: Project) -> Path:
    return project.folder / ".locks/snapshots"
