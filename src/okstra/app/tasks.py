"""Finding a task, and saying where it stands. Nothing here imports pydantic, so `status` stays quick."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from okstra.model.errors import Damaged, Refused
from okstra.rules.next_step import NextStep, next_step
from okstra.store.catalog import Catalog, Listing, Unreadable, read_catalog, read_listing, short_name, tasks_named
from okstra.store.layout import Project, TaskFiles
from okstra.store.project import find_root, open_project


def project_at(root: Path | None) -> Project:
    return open_project(find_root(root))


def find_task(project: Project, name: str | None, *, or_review: bool = False) -> TaskFiles:
    """By its key or a unique bare id. No name means the task last run, or with `or_review` the task or review."""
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


def next_step_of(listing: Listing, name: str | None = None) -> NextStep:
    latest = listing.latest
    return next_step(
        name or short_name(listing.task),
        latest.outcome if latest else None,
        open_questions=listing.open_questions,
        awaiting_approval=listing.awaiting_approval,
        phase=latest.task_type if latest else None,
        next_phase=listing.next_phase,
        resumable=bool(latest and latest.resumable),
        needs_attention=bool(latest and latest.needs_attention),
        limit_resets=bool(latest and latest.resets_at),
    )


def summary_of(listing: Listing, name: str | None = None) -> dict[str, object]:
    """A task as `--json` prints it."""
    latest = listing.latest
    files = listing.task.run(latest.task_type, latest.seq) if latest and latest.published else None
    return {
        "taskKey": listing.task.key,
        "title": listing.title,
        "workStatus": listing.work_status,
        "taskType": latest and latest.task_type,
        "seq": latest and latest.seq,
        "outcome": latest and latest.outcome,
        "verdict": latest and latest.verdict,
        "headline": latest and latest.headline,
        "failedCalls": latest and latest.failed_calls,
        "record": files and str(files.record),
        "html": files and str(files.report(".html")),
        "openQuestions": listing.open_questions,
        "awaitingApproval": listing.awaiting_approval,
        "nextRecommendedPhase": listing.next_phase,
        "next": next_step_of(listing, name).command,
    }


def summaries_of(listings: Sequence[Listing], catalog: Catalog) -> list[dict[str, object]]:
    """With the whole catalog at hand, no folder has to be searched for a task's namesakes."""
    uses = Counter(entry.task.id for entries in catalog for entry in entries)
    return [summary_of(each, each.task.key if uses[each.task.id] > 1 else each.task.id) for each in listings]


def _last_run(project: Project, or_review: bool) -> TaskFiles:
    catalog = read_catalog(project)
    for listing in catalog.tasks:
        if or_review or not listing.task.is_review:
            return listing.task
    if catalog.unreadable:
        raise Damaged(catalog.unreadable[0].problem)
    raise Refused(f"There is no task in {project.root} yet.", 'Start one with: okstra run "what goes wrong"')
