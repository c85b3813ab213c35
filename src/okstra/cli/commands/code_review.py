from pathlib import Path
from typing import Any

import click

from okstra.cli import options
from okstra.cli.output import say_json


@click.group("code-review", epilog="Example: okstra code-review target --branch fix/cart")
def command() -> None:
    """Show what a review would compare."""


@command.command("target", epilog="Example: okstra code-review target --branch fix/cart")
@options.target
@click.option("--json", is_flag=True, expose_value=False, help="The output is JSON with or without it.")
@options.project_root
def target(project_root: Path | None, **flags: Any) -> None:
    """Print the commits and the file of the next review, as JSON."""
    from okstra.review.target import find_target, resolution
    from okstra.store.project import project_at

    project = project_at(project_root)
    say_json(resolution(project, find_target(project, options.wanted_from(flags))))
