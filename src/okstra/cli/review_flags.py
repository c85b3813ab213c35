"""The flags that say which change to review."""

from typing import TYPE_CHECKING, Any

import click

from okstra.cli.options import all_of

if TYPE_CHECKING:
    from okstra.app.review.target import Wanted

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
    from okstra.app.review.target import Wanted

    return Wanted(**{name: flags.pop(name) for name in Wanted.__dataclass_fields__})
