from pathlib import Path

import click

from okstra.cli.report_output import deliver, view_options


@click.command("render-final-report", epilog="Example: okstra render-final-report RECORD.data.json --format md")
@click.argument("record", type=Path)
@view_options
def command(record: Path, view: str | None, output: Path | None, open_it: bool) -> None:
    """Render a view of a record file."""
    deliver(record, view, output, open_it)
