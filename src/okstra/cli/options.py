"""Options and arguments that several commands share."""

from pathlib import Path

import click

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
project_root = click.option(
    "--project-root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The project's folder; by default, found from the current one.",
)
task = click.argument("task", required=False)
