"""Which task a brief belongs to."""

from pathlib import Path

from okstra.app.tasks import find_task
from okstra.model.brief import Brief
from okstra.model.errors import Refused
from okstra.rules.naming import slug, task_id_for
from okstra.store.catalog import DEFAULT_GROUP, tasks_named
from okstra.store.layout import Project, TaskFiles


def task_for(
    project: Project,
    brief: Brief,
    path: Path | None,
    *,
    key: str | None = None,
    group: str | None = None,
    task_id: str | None = None,
) -> TaskFiles:
    """What the user names beats the brief's front matter, which beats a name made from the brief."""
    group = group or brief.task_group
    if key:
        group, task_id = _split_key(project, key, group)
    task_id = slug(task_id) if task_id else task_id_for(brief, path.stem if path else None)
    if group is None and tasks_named(project, task_id):
        return find_task(project, task_id)
    return project.task(slug(group or DEFAULT_GROUP), task_id)


def refuse_two_names(key: str | None, group: str | None, task_id: str | None) -> None:
    parts = reversed(key.split(":")) if key else ()
    for part, (flag, named) in zip(parts, [("--task-id", task_id), ("--task-group", group)], strict=False):
        if named and slug(named) != slug(part):
            raise Refused(f"--task-key {key} and {flag} {named} name different tasks.", "Leave one of them out.")


def _split_key(project: Project, key: str, group: str | None) -> tuple[str | None, str]:
    match key.split(":"):
        case [task_id]:
            return group, task_id
        case [named, task_id]:
            return named, task_id
        case [owner, named, task_id] if slug(owner) == project.id:
            return named, task_id
    raise Refused(f"“{key}” is not a task key of this project.", f"A key reads {project.id}:GROUP:ID.")
