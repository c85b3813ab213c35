from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import complain
from okstra.cli.report_output import deliver, view_options


@click.command("report", epilog="Example: okstra report --open")
@options.task
@view_options
@options.project_root
def command(task: str | None, view: str | None, output: Path | None, open_it: bool, project_root: Path | None) -> None:
    """Show the report of the latest run or review.

    For HTML it prints the file's path; the other formats go to standard output.
    """
    from okstra.run.reports import latest_report
    from okstra.store.project import project_at

    record, warning = latest_report(project_at(project_root), task)
    if warning:
        complain(warning)
    deliver(record, view, output, open_it)
