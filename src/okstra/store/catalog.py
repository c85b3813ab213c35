"""The list of a project's tasks, built from their manifests each time so that it cannot go stale.

Listings should feel instant, so this reads the few keys that it needs without pydantic.
"""

import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from okstra.model.errors import Damaged, Refused
from okstra.model.words import Mending, RunOutcome, WorkStatus, result_in_words
from okstra.store.layout import REVIEWS, Project, TaskFiles
from okstra.store.locks import holder
from okstra.store.project import FORMAT_VERSION, too_new
from okstra.text import slug

T = TypeVar("T")
DEFAULT_GROUP = "general"


class LatestRun(NamedTuple):
    task_type: str
    seq: int
    outcome: RunOutcome
    headline: str
    started_at: str
    published: bool
    failed_calls: int
    verdict: str | None
    needs_attention: bool
    resets_at: str | None
    refused_workers: Sequence[str] = ()
    mending: Mending | None = None
    fix_of: Sequence[str] = ()

    @property
    def result(self) -> str:
        return result_in_words(self.outcome, self.needs_attention, self.failed_calls)

    @property
    def resumable(self) -> bool:
        """Whether going on with it could end differently."""
        undecided = not self.published or self.outcome is RunOutcome.WAITING or self.failed_calls > 0
        return undecided and self.outcome is not RunOutcome.COMPLETED


class Listing(NamedTuple):
    """One task as listings show it."""

    task: TaskFiles
    title: str
    work_status: WorkStatus
    latest: LatestRun | None
    next_phase: str | None
    awaiting_approval: bool
    open_questions: list[str]
    updated_at: str
    changes_asked: Sequence[str] = ()


class Unreadable(NamedTuple):
    """A task whose manifest cannot be read."""

    task: TaskFiles
    problem: str

    def as_json(self) -> dict[str, str]:
        return {"taskKey": self.task.key, "problem": self.problem}


class Catalog(NamedTuple):
    tasks: list[Listing]
    """The one last run comes first."""
    unreadable: list[Unreadable]


def task_folders(project: Project) -> list[TaskFiles]:
    return [task for group in _groups(project) for task in tasks_in(project, group)]


def tasks_in(project: Project, group: str) -> list[TaskFiles]:
    return [project.task(group, name) for name in _folders_in(project.group_folder(group))]


def group_named(project: Project, name: str) -> str | None:
    """The group of that name, as typed or as slugged. `reviews` means the reviews, unless tasks have that name."""
    groups = _groups(project)
    return next((group for group in (name, *_slugged([name]), f"_{name.lower()}") if group in groups), None)


def tasks_named(project: Project, name: str) -> list[TaskFiles]:
    """The tasks that `ID`, `GROUP:ID` or `PROJECT:GROUP:ID` can mean, each part as typed or as slugged."""
    return _tasks_at(project, re.split("[:/]", name)) or _tasks_at(project, _slugged(name.split(":")))


def short_name(task: TaskFiles) -> str:
    """The task's bare id where that is enough to find it, else its key."""
    return task.key if len(_tasks_at(task.project, [task.id])) > 1 else task.id


def read_catalog(project: Project) -> Catalog:
    entries = [read_listing(task) for task in task_folders(project)]
    tasks = [entry for entry in entries if isinstance(entry, Listing)]
    tasks.sort(key=lambda task: (task.latest.started_at if task.latest else "", task.updated_at), reverse=True)
    return Catalog(tasks, [entry for entry in entries if isinstance(entry, Unreadable)])


def read_listing(task: TaskFiles) -> Listing | Unreadable | None:
    return read_keys(task, _listing)


def read_keys(task: TaskFiles, take: Callable[[TaskFiles, dict[str, Any]], T]) -> T | Unreadable | None:
    """What `take` makes of the task's manifest. None for a folder whose task is still being created."""
    path = task.manifest
    try:
        stored = json.loads(path.read_bytes())
        if stored["schemaVersion"] > FORMAT_VERSION:
            return Unreadable(task, too_new(path).problem)
        return take(task, stored)
    except FileNotFoundError:
        return Unreadable(task, f"{path} is missing.") if any(task.folder.glob("runs/*/reports")) else None
    except (OSError, ValueError, KeyError, TypeError):
        return Unreadable(task, f"{path} is damaged.")


def true_outcome(task: TaskFiles, stored: RunOutcome, stage: int | None) -> RunOutcome:
    """The run's real outcome: one that claims to be running while nobody holds its lock was killed."""
    if stored is not RunOutcome.RUNNING:
        return stored
    # In this order, since the hand-over ends only once the background process holds the run's lock.
    is_driven = holder(hand_over_lock(task, stage)) is not None or holder(task.lock(stage)) is not None
    return stored if is_driven else RunOutcome.INTERRUPTED


def hand_over_lock(task: TaskFiles, stage: int | None) -> Path:
    """Held while a background process starts up to take a run over."""
    return task.lock_for(f"hand-over-{stage or 0}")


def find_task(project: Project, name: str | None, *, or_review: bool = False) -> TaskFiles:
    """The task with that key or unique bare id.

    No name means the task last run, or with `or_review` the task or review.
    """
    if name is None:
        return _last_run(project, or_review)
    match tasks_named(project, name):
        case [task]:
            return task
        case []:
            raise Refused(f"There is no task “{name}” in {project.root}.", "`okstra task-list` shows the tasks.")
        case several:
            raise Refused(f"“{name}” fits several tasks.", f"Use one of: {', '.join(task.key for task in several)}.")


def listing_of(task: TaskFiles) -> Listing:
    listing = read_listing(task) or Unreadable(task, f"{task.manifest} is missing.")
    if isinstance(listing, Unreadable):
        raise Damaged(listing.problem, "Other tasks are not affected.")
    return listing


def _listing(task: TaskFiles, stored: dict[str, Any]) -> Listing:
    workflow = stored["workflow"]
    return Listing(
        task=task,
        title=str(stored["title"]),
        work_status=WorkStatus(stored["workStatus"]),
        latest=_latest(task, stored["runs"][-1]) if stored["runs"] else None,
        next_phase=workflow["nextRecommendedPhase"],
        awaiting_approval=workflow["awaitingApproval"],
        open_questions=list(workflow["openQuestions"]),
        updated_at=str(stored["updatedAt"]),
        changes_asked=list(workflow.get("changesAsked", ())),
    )


def _latest(task: TaskFiles, run: dict[str, Any]) -> LatestRun:
    outcome = true_outcome(task, RunOutcome(run["outcome"]), run["stage"])
    return LatestRun(
        task_type=str(run["taskType"]),
        seq=int(run["seq"]),
        outcome=outcome,
        headline=str(run["headline"]),
        started_at=str(run["startedAt"]),
        published=run["published"],
        failed_calls=run["failedCalls"],
        verdict=run["verdict"],
        needs_attention=bool(run.get("needsAttention")),
        resets_at=run.get("resetsAt"),
        refused_workers=run.get("refusedWorkers", ()),
        mending=Mending(run["mending"]) if run.get("mending") else None,
        fix_of=run.get("fixOf", ()),
    )


def _tasks_at(project: Project, parts: list[str]) -> list[TaskFiles]:
    *scope, task_id = parts
    if not re.fullmatch(r"\w[\w.-]{0,200}", task_id):
        return []
    groups = [group for group in _groups(project) if scope in ([], [group], [project.id, group])]
    return [task for group in groups if (task := project.task(group, task_id)).folder.is_dir()]


def _groups(project: Project) -> list[str]:
    return [*_folders_in(project.tasks), REVIEWS]


def _slugged(parts: list[str]) -> list[str]:
    return [slug(part) for part in parts]


def _folders_in(folder: Path) -> list[str]:
    try:
        return sorted(entry.name for entry in os.scandir(folder) if entry.is_dir())
    except FileNotFoundError:
        return []


def _last_run(project: Project, or_review: bool) -> TaskFiles:
    catalog = read_catalog(project)
    for listing in catalog.tasks:
        if or_review or not listing.task.is_review:
            return listing.task
    if catalog.unreadable:
        raise Damaged(catalog.unreadable[0].problem)
    raise Refused(f"There is no task in {project.root} yet.", 'Start one with: okstra run "what goes wrong"')
