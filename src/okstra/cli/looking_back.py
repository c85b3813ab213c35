"""What the commands that look back share: their scope, their JSON, and naming what they had to skip."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from okstra.cli import options
from okstra.cli.output import complain, say_json

if TYPE_CHECKING:
    from okstra.app.stats.survey import Survey

F = TypeVar("F", bound=Callable[..., Any])
R = TypeVar("R")


def scope(function: F) -> F:
    group = click.option("--task-group", "group", metavar="GROUP", help="Only this group; `reviews` for the reviews.")
    for decorate in (options.project_root, options.as_json, group, options.task):
        function = decorate(function)
    return function


def look_back(
    make: Callable[["Survey"], R],
    show: Callable[[R], None],
    *,
    task: str | None,
    group: str | None,
    as_json: bool,
    project_root: Path | None,
) -> R:
    from okstra.app.stats.survey import survey
    from okstra.app.tasks import project_at

    surveyed = survey(project_at(project_root), task, group)
    report = make(surveyed)
    name_skipped(surveyed)
    if as_json:
        say_report(report, surveyed)
    else:
        show(report)
    return report


def name_skipped(surveyed: "Survey") -> None:
    for each in surveyed.unreadable:
        complain(f"Skipped {each.task.key}: {each.problem}")


def say_report(report: object, surveyed: "Survey") -> None:
    unreadable = [{"taskKey": each.task.key, "problem": each.problem} for each in surveyed.unreadable]
    say_json(_plain(report) | {"unreadable": unreadable})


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
