"""`okstra clean`: finding and removing the worktrees, scratch folders and snapshots that nothing needs."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from okstra.model.errors import OkstraError
from okstra.model.task import RunEntry
from okstra.model.words import WorkStatus
from okstra.planning.records import PLANNING
from okstra.report.language import NOT_TRANSLATED
from okstra.run.phase import load_phase
from okstra.run.published import read_record
from okstra.run.route import resumable
from okstra.store.catalog import short_name, task_folders
from okstra.store.layout import Project, TaskFiles, okstra_home
from okstra.store.project import is_established, open_project
from okstra.store.runs import read_manifest
from okstra.store.scratch import abandoned_scratch, discard_scratch
from okstra.store.tasks import read_task
from okstra.workspace.folders import abandoned_folders, discard_abandoned
from okstra.workspace.git.objects import snapshot_objects
from okstra.workspace.git.pruning import has_stored_work, is_stored, prune
from okstra.workspace.stages import release_stage, unmerged_work, unsaved_work
from okstra.workspace.stages.branches import Branches
from okstra.workspace.stages.worktree import StageWorktree
from okstra.workspace.symbols import graph_cache
from okstra.workspace.worktrees.copies import discard_copy
from okstra.workspace.worktrees.registry import Reservation, reservations

_IN_USE = "a run is using it"


@dataclass(frozen=True)
class Removable:
    """A worktree, which may go unless there is a reason to keep it."""

    reservation: Reservation
    project: Project
    kept_because: str | None


@dataclass(frozen=True)
class Snapshots:
    """The uncommitted work that a project's runs have stored."""

    project: Project
    spare_bytes: int = 0
    kept_because: list[str] = field(default_factory=list)
    """Why the rest stays."""

    @property
    def path(self) -> Path:
        return snapshot_objects(self.project)


def survey_worktrees(here: Project, *, every_project: bool) -> list[Removable]:
    reserved = [each for each in reservations() if every_project or each.task.project.id == here.id]
    return [_judge(each, _project_of(each, here)) for each in sorted(reserved, key=lambda each: each.path)]


def _project_of(reservation: Reservation, here: Project) -> Project:
    moved_here = reservation.task.project.id == here.id and not reservation.project_root.exists()
    return here if moved_here else reservation.task.project


def _judge(reservation: Reservation, project: Project) -> Removable:
    try:
        return Removable(reservation, project, _IN_USE if reservation.in_use else _work_in(reservation, project))
    except OkstraError as error:
        return Removable(reservation, project, f"its work cannot be checked ({error.problem})")


def _work_in(reservation: Reservation, project: Project) -> str | None:
    if reservation.kind != "stage":
        return None
    stage = StageWorktree(Branches(project.task(reservation.task.group, reservation.task.id)), reservation)
    return unsaved_work(stage) or unmerged_work(stage)


def remove_worktree(candidate: Removable) -> Removable:
    """Remove a worktree after judging it again, since the user may have taken a while to say yes."""
    reservation, project = candidate.reservation, candidate.project
    if (now := _judge(reservation, project)).kept_because:
        return now
    if reservation.stage is None:
        return Removable(reservation, project, None if discard_copy(reservation) else _IN_USE)
    return Removable(
        reservation,
        project,
        release_stage(project.task(reservation.task.group, reservation.task.id), reservation.stage),
    )


def find_scratch() -> list[Path]:
    """What killed runs have left, in okstra's home and in TMPDIR, and the code graph's cache."""
    return [*_spare_at_home(), *abandoned_folders()]


def _spare_at_home() -> list[Path]:
    return [*abandoned_scratch(), *filter(Path.exists, [graph_cache()])]


def remove_scratch(folders: list[Path]) -> list[Path]:
    """Remove those of `folders` that no resumed run has taken up again, and return them."""
    at_home = [folder for folder in _spare_at_home() if folder in folders]
    for folder in at_home:
        discard_scratch(folder)
    return at_home + [folder for folder in abandoned_folders() if folder in folders and discard_abandoned(folder)]


def survey_snapshots(here: Project, *, every_project: bool) -> list[Snapshots]:
    projects = {project.root: project for project in (here, *(_known_projects() if every_project else ()))}
    return [free_snapshots(project, dry_run=True) for project in projects.values() if has_stored_work(project)]


def free_snapshots(project: Project, *, dry_run: bool = False) -> Snapshots:
    """Delete the stored work that no run needs. If a task cannot be read, its needs are unknown, and all stays."""
    needs: list[tuple[str, str]] = []

    def needed() -> list[str]:
        needs.extend(need for task in task_folders(project) for need in _needed_by(task))
        return [commit for commit, _ in needs]

    try:
        spare = prune(project, needed, dry_run=dry_run)
    except OkstraError as error:
        return Snapshots(project, kept_because=[f"what runs need of it cannot be checked ({error.problem})"])
    return Snapshots(project, spare.size, list(dict.fromkeys(why for _, why in needs)))


def _known_projects() -> Iterator[Project]:
    for claim in sorted(okstra_home().glob("projects/*")):
        with suppress(OSError, OkstraError):
            if is_established(project := open_project(Path(os.fsdecode(claim.read_bytes())))):
                yield project


def _needed_by(task: TaskFiles) -> Iterator[tuple[str, str]]:
    """Each stored commit that the task may still read, and why. A report needs none: its record holds its quotes."""
    for run, why in _runs_to_keep(task):
        files = task.run(run.task_type, run.seq)
        for commit in load_phase(run.task_type).commits(files, read_manifest(files)):
            if is_stored(task.project, commit):
                yield commit, f"{short_name(task)} {why}"


def _runs_to_keep(task: TaskFiles) -> Iterator[tuple[RunEntry, str]]:
    if not (task.manifest.exists() or any(task.folder.glob("runs/*/reports"))):
        return  # it is being created, and its run has a lease
    known = read_task(task)
    for run in (*resumable(task, known.runs), *(run for run in known.runs[-1:] if _lacks_translation(task, run))):
        yield run, "has a run that is not finished"
    for run in known.runs:
        if run.task_type == PLANNING and run.published and not run.abandoned and known.work_status != WorkStatus.DONE:
            yield run, "has a plan that may still be implemented"


def _lacks_translation(task: TaskFiles, run: RunEntry) -> bool:
    record = task.run(run.task_type, run.seq).record
    return record.exists() and any(caveat.kind == NOT_TRANSLATED for caveat in read_record(record).caveats)
