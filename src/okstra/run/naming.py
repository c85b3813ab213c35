"""Naming a brief's task, so that an edited brief stays the same task and another issue becomes a new one."""

import re
from pathlib import Path, PurePosixPath

from okstra.model.brief import Brief
from okstra.run.brief import likeness
from okstra.run.briefs import BriefSource, brief_file
from okstra.store.catalog import tasks_named
from okstra.store.layout import Project, TaskFiles
from okstra.store.tasks import read_task
from okstra.text import digest, slug, unaccented, with_digest

_TITLE_WORDS = 5
_LIKE_AN_EDIT = 0.5
# File names that say nothing about the task, such as `issue (2).md`.
_GENERIC_STEM = re.compile(
    r"(?:(?:my|new|brief|task|issue|bug|report|ticket|notes?|todo|readme|input|prompt|request|question|untitled|text"
    r"|document|te?mp|draft|copy|log|error|stack|trace|traceback|stacktrace|output|stdin|spec|feature)(?:-|$))*\d{0,2}"
)


def task_id_in(project: Project, brief: Brief, path: Path | None) -> str:
    """The id of a brief's task in this project. A task that was named by its file's title alone keeps that id."""
    if path is None:
        return task_id_for(brief, None)
    file = BriefSource(brief.text, path).path_in(project) or path.as_posix()
    task_id, by_title = task_id_for(brief, file), _from_title(brief, brief.title)
    if task_id != _by_file(brief, file):
        return task_id
    earlier = [] if _briefed(project, task_id) else _briefed(project, by_title)
    first = by_title if any(_was_made_from(task, brief, file) for task in earlier) else task_id
    return _edited_or_new(project, brief, file, first)


def _edited_or_new(project: Project, brief: Brief, file: str, task_id: str) -> str:
    """The file's task that is most like the brief, or a new one if it was overwritten with another issue."""
    alike: dict[str, float] = {}
    while tasks := _briefed(project, task_id):
        alike[task_id] = max(likeness(brief_file(task.brief).text, brief.text) for task in tasks)
        task_id = _by_file(brief, f"{file} {len(alike)}")
    return max((each for each in alike if alike[each] >= _LIKE_AN_EDIT), key=alike.__getitem__, default=task_id)


def _briefed(project: Project, task_id: str) -> list[TaskFiles]:
    """The tasks of that id that have a brief. One whose first phase is still being chosen has only a folder."""
    return [task for task in tasks_named(project, task_id) if task.brief.exists()]


def _was_made_from(task: TaskFiles, brief: Brief, file: str) -> bool:
    """Whether the task names that file. It names none outside the project: there, the file must hold all its text."""
    if recorded := read_task(task).brief_path:
        return recorded == file or brief_file(task.brief).text == brief.text
    return set(brief_file(task.brief).text.splitlines()) <= set(brief.text.splitlines())


def task_id_for(brief: Brief, file: str | None) -> str:
    """Name a task by the best that its brief offers."""
    if brief.task_id:
        return slug(brief.task_id)
    if len(brief.tickets) == 1:
        return slug(brief.tickets[0])
    if file and not _GENERIC_STEM.fullmatch(stem := slug(PurePosixPath(file).stem)):
        return stem
    # A file is edited between runs and stays the same task. Its title alone will not do: a form gives all the same one.
    return _by_file(brief, file) if file and len(brief.title.split()) > 2 else _from_title(brief, brief.text)


def _by_file(brief: Brief, file: str) -> str:
    return _from_title(brief, f"{brief.title} {digest(file)}")


def _from_title(brief: Brief, identity: str) -> str:
    words = re.findall(r"[a-z0-9]+", unaccented(brief.title).replace("'", ""))
    return with_digest("-".join(words[:_TITLE_WORDS]), identity)
