"""Going through the runs of many tasks, without building models and without tripping over a damaged one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic_core import from_json

from okstra.model.errors import Damaged, Refused
from okstra.model.words import RunOutcome
from okstra.store.catalog import (
    Unreadable,
    find_task,
    group_named,
    read_keys,
    task_folders,
    tasks_in,
    tasks_named,
    true_outcome,
)
from okstra.store.layout import Project, RunFiles, TaskFiles
from okstra.store.project import FORMAT_VERSION, too_new

T = TypeVar("T")


class ListedRun(NamedTuple):
    """A run as its task's manifest lists it."""

    files: RunFiles
    outcome: RunOutcome
    ended: bool
    """The last command that worked on it came to an orderly end."""
    published: bool
    headline: str
    started_at: str


class TaskScan:
    """The tasks to look at. One that turns out to be damaged gives nothing, and is named in `unreadable`."""

    def __init__(self, tasks: Iterable[TaskFiles]) -> None:
        listed = {task: read_keys(task, _runs) for task in tasks}
        self.runs = {task: runs for task, runs in listed.items() if isinstance(runs, list)}
        self.unreadable = [entry for entry in listed.values() if isinstance(entry, Unreadable)]

    def each(self, read: Callable[[TaskFiles], T]) -> dict[TaskFiles, T]:
        """Apply `read` to each task that is not damaged."""
        made = {}
        for task in list(self.runs):
            try:
                made[task] = read(task)
            except Refused as error:
                del self.runs[task]
                self.unreadable.append(Unreadable(task, error.problem))
        return made

    def gather(self, read: Callable[[list[ListedRun]], Iterable[T]]) -> list[T]:
        """All that `read` makes of each task's runs."""
        return [item for items in self.each(lambda task: list(read(self.runs[task]))).values() for item in items]


def survey(project: Project, name: str | None = None, group: str | None = None) -> TaskScan:
    """Scan the task called `name`, or else the group. With neither name nor group, every task and review."""
    if name is not None and group is not None:
        raise Refused("A task and a group were both given.", "Give one of them.")
    if name is not None and (tasks_named(project, name) or not group_named(project, name)):
        return TaskScan([find_task(project, name)])
    wanted = group if name is None else name
    return TaskScan(task_folders(project) if wanted is None else tasks_in(project, find_group(project, wanted)))


def find_group(project: Project, name: str) -> str:
    if group := group_named(project, name):
        return group
    raise Refused(f"There is no group “{name}” in {project.root}.", "`okstra task-list` shows each task as GROUP:ID.")


@contextmanager
def keys_of(path: Path) -> Iterator[Any]:
    """A JSON file's content. Whatever cannot be made sense of within the block counts as damage to that file."""
    with reading(path):
        stored = from_json(path.read_bytes())  # twice as quick as the standard library
        if stored.get("schemaVersion", FORMAT_VERSION) > FORMAT_VERSION:
            raise too_new(path)
        yield stored


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn any failure to read or understand `path` within the block into `Damaged`."""
    try:
        yield
    except OSError as error:
        raise Damaged(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise Damaged(f"{path} is damaged.") from error


def _runs(task: TaskFiles, stored: dict[str, Any]) -> list[ListedRun]:
    return [
        ListedRun(
            files=task.run(str(run["taskType"]), int(run["seq"])),
            outcome=true_outcome(task, RunOutcome(run["outcome"]), run["stage"]),
            ended=run["outcome"] != RunOutcome.RUNNING,
            published=bool(run["published"]),
            headline=str(run["headline"]),
            started_at=str(run["startedAt"]),
        )
        for run in stored["runs"]
    ]
