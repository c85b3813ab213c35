from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.views import deliver, view_options


@click.command("report", epilog="Example: okstra report --open")
@options.task
@view_options
@options.project_root
def command(task: str | None, view: str | None, output: Path | None, open_it: bool, project_root: Path | None) -> None:
    """Show the report of the latest run or review.

    For HTML it prints the file's path; the other formats go to standard output.
    """
    from okstra.app.reports import latest_report
    from okstra.app.tasks import find_task, project_at

    project = project_at(project_root)
    deliver(latest_report(project, find_task(project, task) if task else None).record, view, output, open_it)
