"""Removing the worktrees that hold nothing of value."""

from dataclasses import dataclass

from okstra.model.errors import OkstraError
from okstra.store.layout import Project
from okstra.workspace.branches import Branches
from okstra.workspace.copies import discard_copy
from okstra.workspace.registry import Reservation, reservations
from okstra.workspace.stage_worktree import StageWorktree
from okstra.workspace.stages import release_stage, unmerged_work, unsaved_work

_IN_USE = "a run is using it"


@dataclass(frozen=True)
class Candidate:
    reservation: Reservation
    project: Project
    kept_because: str | None


def survey(here: Project, *, every_project: bool) -> list[Candidate]:
    held = [each for each in reservations() if every_project or each.task.project.id == here.id]
    return [_judge(each, _project_of(each, here)) for each in sorted(held, key=lambda each: each.path)]


def _project_of(held: Reservation, here: Project) -> Project:
    moved_here = held.task.project.id == here.id and not held.project_root.exists()
    return here if moved_here else held.task.project


def _judge(held: Reservation, project: Project) -> Candidate:
    try:
        return Candidate(held, project, _IN_USE if held.in_use else _work_in(held, project))
    except OkstraError as error:
        return Candidate(held, project, f"its work cannot be checked ({error.problem})")


def _work_in(held: Reservation, project: Project) -> str | None:
    if held.kind != "stage":
        return None
    stage = StageWorktree(Branches(project.task(held.task.group, held.task.id)), held)
    return unsaved_work(stage) or unmerged_work(stage)


def remove(candidate: Candidate) -> Candidate:
    """It is judged again first, since the user may have taken a while to say yes."""
    held, project = candidate.reservation, candidate.project
    if (now := _judge(held, project)).kept_because:
        return now
    if held.stage is None:
        return Candidate(held, project, None if discard_copy(held) else _IN_USE)
    return Candidate(held, project, release_stage(project.task(held.task.group, held.task.id), held.stage))
