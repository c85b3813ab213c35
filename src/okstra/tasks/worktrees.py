"""Looking at worktrees, and bringing their copied-in folders up to date."""

from dataclasses import dataclass
from pathlib import Path

from okstra.model.errors import Refused
from okstra.store.layout import Project, TaskFiles
from okstra.store.settings import load_settings
from okstra.text import slug
from okstra.workspace.git import readable
from okstra.workspace.git.repository import find_repository
from okstra.workspace.git.uncommitted import find_work
from okstra.workspace.stages import stage_worktree
from okstra.workspace.stages.branches import Branches
from okstra.workspace.stages.worktree import StageWorktree
from okstra.workspace.worktrees.checkouts import altered_in
from okstra.workspace.worktrees.registry import Reservation, reservation_holding, reservations


@dataclass(frozen=True)
class WorktreeStatus:
    path: Path
    changes: list[str]


def worktree_status(folder: Path) -> WorktreeStatus:
    """List the uncommitted changes in one of okstra's worktrees, or in any other checkout."""
    reservation = reservation_holding(folder)
    if reservation and reservation.ready:
        changes = (
            StageWorktree(Branches(reservation.task), reservation).changes()
            if reservation.kind == "stage"
            else altered_in(reservation)
        )
        return WorktreeStatus(reservation.path, [readable(path) for path in changes])
    repository = find_repository(folder)
    if not repository:
        raise Refused(f"{folder} is not in a git checkout.", "Name one with --path.")
    work = find_work(repository, repository.find("HEAD"))
    return WorktreeStatus(repository.top, sorted(map(readable, work.paths + work.left_out)))


def look_up(here: Project, project_id: str, group: str, task_id: str) -> dict[str, object]:
    """Describe a task's worktrees and branch. The project `here` knows the branch even when no worktree is left."""
    task = Project(here.root, project_id).task(slug(group), slug(task_id))
    reserved = sorted((each for each in reservations() if each.task_key == task.key), key=lambda each: each.path)
    known = task if here.id == project_id else next((each.task for each in reserved), None)
    branch = Branches(known).task_branch() if known and _has_git(known.project) else None
    if not (reserved or branch):
        raise Refused(
            f"{task.key} has no worktree and no branch.", "A run makes them; `okstra task-list` shows the tasks."
        )
    return {
        "taskKey": task.key,
        "worktreePath": next((each.path for each in reserved if each.kind == "read-only"), None),
        "branch": branch and branch.name,
        "baseCommit": branch and branch.base,
        "worktrees": [describe(each) for each in reserved],
    }


def _has_git(project: Project) -> bool:
    return project.root.is_dir() and find_repository(project.root) is not None


def describe(reservation: Reservation) -> dict[str, object]:
    facts = reservation.model_dump(mode="json", include={"task_key", "kind", "stage", "path", "branch", "base_commit"})
    return facts | {"inUse": reservation.in_use}


@dataclass(frozen=True)
class Synced:
    stage: int
    copied: list[str]
    notes: list[str]


def sync_stages(task: TaskFiles, number: int | None) -> list[Synced]:
    """Copy the `worktree-sync` folders into one stage, or all. Each run fills its own read-only copy."""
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
