"""Options and arguments that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from okstra.review.target import Wanted

F = TypeVar("F", bound=Callable[..., Any])


def all_of(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
project_root = click.option(
    "--project-root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The project's folder; by default, found from the current one.",
)


def _task_ids(context: click.Context, parameter: click.Parameter, begun: str) -> list[str]:
    from okstra.store.catalog import task_folders
    from okstra.store.layout import Project
    from okstra.store.project import find_root

    return [found.id for found in task_folders(Project(find_root(), "")) if found.id.startswith(begun)]


task = click.argument("task", required=False, shell_complete=_task_ids)


target = all_of(
    click.argument("commits", metavar="[RANGE]", required=False),
    click.option("--branch", metavar="BRANCH", help="Review this branch since it left its base."),
    click.option("--base", metavar="REF", help="The base; by default origin/HEAD, else main or master."),
    click.option("--pr", "pull_request", type=click.IntRange(min=1), metavar="N", help="Review this pull request."),
    click.option("--task-key", "task", metavar="KEY", help="With --stage, review a stage of this task."),
    click.option("--stage", type=int, metavar="N", help="The stage."),
)


def wanted_from(flags: dict[str, Any]) -> "Wanted":
    """Takes those flags out of `flags`."""
    from okstra.review.target import Wanted

    return Wanted(**{name: flags.pop(name) for name in Wanted.__dataclass_fields__})
