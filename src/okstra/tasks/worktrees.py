"""Looking at worktrees, and bringing their copied-in folders up to date."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from okstra.model.errors import OkstraError, Refused
from okstra.model.task import RunEntry
from okstra.model.words import WorkStatus
from okstra.planning.records import PLANNING
from okstra.report.language import NOT_TRANSLATED
from okstra.run.published import read_record
from okstra.run.route import resumable
from okstra.store.catalog import short_name, task_folders
from okstra.store.layout import Project, TaskFiles, okstra_home
from okstra.store.project import is_established, open_project
from okstra.store.runs import read_manifest
from okstra.store.scratch import abandoned_scratch, discard_scratch
from okstra.store.settings import load_settings
from okstra.store.tasks import read_task
from okstra.text import slug
from okstra.workspace.folders import abandoned_folders, discard_abandoned
from okstra.workspace.git import readable
from okstra.workspace.git.objects import snapshot_objects
from okstra.workspace.git.pruning import has_stored_work, is_stored, prune
from okstra.workspace.git.repository import find_repository
from okstra.workspace.git.uncommitted import find_work
from okstra.workspace.stages import release_stage, stage_worktree, unmerged_work, unsaved_work
from okstra.workspace.stages.branches import Branches
from okstra.workspace.stages.worktree import StageWorktree
from okstra.workspace.worktrees.checkouts import altered_in
from okstra.workspace.worktrees.copies import discard_copy
from okstra.workspace.worktrees.registry import Reservation, reservation_holding, reservations

_IN_USE = "a run is using it"


@dataclass(frozen=True)
class WorktreeStatus:
    path: Path
    changes: list[str]


def worktree_status(folder: Path) -> WorktreeStatus:
    """Of one of okstra's worktrees, or of any other checkout."""
    held = reservation_holding(folder)
    if held and held.ready:
        changes = StageWorktree(Branches(held.task), held).changes() if held.kind == "stage" else altered_in(held)
        return WorktreeStatus(held.path, [readable(path) for path in changes])
    repository = find_repository(folder)
    if not repository:
        raise Refused(f"{folder} is not in a git checkout.", "Name one with --path.")
    work = find_work(repository, repository.find("HEAD"))
    return WorktreeStatus(repository.top, sorted(map(readable, work.paths + work.left_out)))


def look_up(here: Project, project_id: str, group: str, task_id: str) -> dict[str, object]:
    """The project `here` knows its task's branch even when no worktree is left."""
    task = Project(here.root, project_id).task(slug(group), slug(task_id))
    held = sorted((each for each in reservations() if each.task_key == task.key), key=lambda each: each.path)
    known = task if here.id == project_id else next((each.task for each in held), None)
    branch = Branches(known).task_branch() if known and _has_git(known.project) else None
    if not (held or branch):
        raise Refused(
            f"{task.key} has no worktree and no branch.", "A run makes them; `okstra task-list` shows the tasks."
        )
    return {
        "taskKey": task.key,
        "worktreePath": next((each.path for each in held if each.kind == "read-only"), None),
        "branch": branch and branch.name,
        "baseCommit": branch and branch.base,
        "worktrees": [describe(each) for each in held],
    }


def _has_git(project: Project) -> bool:
    return project.root.is_dir() and find_repository(project.root) is not None


def describe(held: Reservation) -> dict[str, object]:
    facts = held.model_dump(mode="json", include={"task_key", "kind", "stage", "path", "branch", "base_commit"})
    return facts | {"inUse": held.in_use}


@dataclass(frozen=True)
class Synced:
    stage: int
    copied: list[str]
    notes: list[str]


def sync_stages(task: TaskFiles, number: int | None) -> list[Synced]:
    """Read-only copies need none of this, since each run fills its own."""
    names = load_settings(task.project.root).settings.worktree_sync
    if not names:
        raise Refused("No folder is set to be copied in.", "Name some: okstra config set worktree-sync .venv")
    stages = sorted(each.stage for each in reservations() if each.task_key == task.key and each.stage)
    if number and number not in stages:
        raise Refused(f"Stage {number} of {task.key} has no worktree.")
    return [_sync(task, each, names) for each in ([number] if number else stages)]


def _sync(task: TaskFiles, number: int, names: list[str]) -> Synced:
    with stage_worktree(task, number) as stage:
        return Synced(number, stage.sync(names), stage.notes)


@dataclass(frozen=True)
class Removable:
    reservation: Reservation
    project: Project
    kept_because: str | None


def survey(here: Project, *, every_project: bool) -> list[Removable]:
    held = [each for each in reservations() if every_project or each.task.project.id == here.id]
    return [_judge(each, _project_of(each, here)) for each in sorted(held, key=lambda each: each.path)]


def _project_of(held: Reservation, here: Project) -> Project:
    moved_here = held.task.project.id == here.id and not held.project_root.exists()
    return here if moved_here else held.task.project


def _judge(held: Reservation, project: Project) -> Removable:
    try:
        return Removable(held, project, _IN_USE if held.in_use else _work_in(held, project))
    except OkstraError as error:
        return Removable(held, project, f"its work cannot be checked ({error.problem})")


def _work_in(held: Reservation, project: Project) -> str | None:
    if held.kind != "stage":
        return None
    stage = StageWorktree(Branches(project.task(held.task.group, held.task.id)), held)
    return unsaved_work(stage) or unmerged_work(stage)


def remove(candidate: Removable) -> Removable:
    """It is judged again first, since the user may have taken a while to say yes."""
    held, project = candidate.reservation, candidate.project
    if (now := _judge(held, project)).kept_because:
        return now
    if held.stage is None:
        return Removable(held, project, None if discard_copy(held) else _IN_USE)
    return Removable(held, project, release_stage(project.task(held.task.group, held.task.id), held.stage))


def find_scratch() -> list[Path]:
    """What killed runs have left, in okstra's home and in TMPDIR."""
    return [*abandoned_scratch(), *abandoned_folders()]


def remove_scratch(folders: list[Path]) -> list[Path]:
    """Returns those that it removed: a resumed run may have taken one up again."""
    of_calls = [folder for folder in abandoned_scratch() if folder in folders]
    for folder in of_calls:
        discard_scratch(folder)
    return of_calls + [folder for folder in abandoned_folders() if folder in folders and discard_abandoned(folder)]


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


def survey_snapshots(here: Project, *, every_project: bool) -> list[Snapshots]:
    projects = {project.root: project for project in (here, *(_known_projects() if every_project else ()))}
    return [free_snapshots(project, dry_run=True) for project in projects.values() if has_stored_work(project)]


def free_snapshots(project: Project, *, dry_run: bool = False) -> Snapshots:
    """If a task cannot be read, nobody knows what it needs, and all stays."""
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
        commit = read_manifest(task.run(run.task_type, run.seq)).snapshot.commit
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
