"""What the commands that look back share: their scope, their JSON, and naming what they had to skip."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from okstra.cli import options
from okstra.cli.output import complain, say, say_json

if TYPE_CHECKING:
    from okstra.insight.survey import TaskScan
    from okstra.store.catalog import Unreadable

R = TypeVar("R")

NONE_READ = "No task could be read, so there is nothing to show."

scope = options.all_of(
    options.task,
    click.option("--task-group", "group", metavar="GROUP", help="Only this group; `reviews` for the reviews."),
    options.as_json,
    options.project_root,
)


def look_back(
    make: Callable[["TaskScan"], R],
    show: Callable[[R], None],
    *,
    task: str | None,
    group: str | None,
    as_json: bool,
    project_root: Path | None,
) -> R:
    from okstra.insight.survey import survey
    from okstra.store.project import project_at

    surveyed = survey(project_at(project_root), task, group)
    report = make(surveyed)
    tell(report, show, surveyed.unreadable, as_json=as_json, any_read=bool(surveyed.runs))
    return report


def tell(
    report: R, show: Callable[[R], None], skipped: Sequence["Unreadable"], *, as_json: bool, any_read: bool
) -> None:
    """Where only damaged tasks were found, an empty report would read as if all were well."""
    name_skipped(skipped)
    if as_json:
        say_json(_plain(report) | {"unreadable": [each.as_json() for each in skipped]})
    elif skipped and not any_read:
        say(NONE_READ)
    else:
        show(report)


def name_skipped(skipped: Sequence["Unreadable"]) -> None:
    for each in skipped:
        complain(f"Skipped {each.task.key}: {each.problem}")


def _plain(value: Any) -> Any:
    """Dataclasses as JSON objects, with keys in camel case."""
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if hasattr(value, "__dataclass_fields__"):
        return {_camel(name): _plain(part) for name, part in vars(value).items()}
    return value


def _camel(name: str) -> str:
    return name[0] + name.title().replace("_", "")[1:]
