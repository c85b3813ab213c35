"""The commands that show a run's record as a report, and print its schema."""

from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import complain, say, say_json
from okstra.model.errors import Refused
from okstra.store.catalog import find_task
from okstra.store.project import project_at

_VIEWS = ("html", "md", "json", "sarif")
_FORMATS = click.Choice(_VIEWS, case_sensitive=False)

_view_options = options.all_of(
    click.option("--format", "view", type=_FORMATS, help="By --output's ending, else HTML."),
    click.option("--output", type=Path, metavar="FILE", help="Write it here; - is standard output."),
    click.option("--open", "open_it", is_flag=True, help="Open it."),
)


@click.command("report", epilog="Example: okstra report --open")
@options.task
@_view_options
@options.project_root
def report_command(
    task: str | None, view: str | None, output: Path | None, open_it: bool, project_root: Path | None
) -> None:
    """Show the report of the latest run or review.

    For HTML it prints the file's path; the other formats go to standard output.
    """
    from okstra.run.reports import latest_report

    record, warning = latest_report(project_at(project_root), task)
    if warning:
        complain(warning)
    _deliver(record, view, output, open_it)


@click.command("render-final-report", epilog="Example: okstra render-final-report RECORD.data.json --format md")
@click.argument("record", type=Path)
@_view_options
def render_final_report_command(record: Path, view: str | None, output: Path | None, open_it: bool) -> None:
    """Render a view of a record file."""
    _deliver(record, view, output, open_it)


@click.command("report-finalize", epilog="Example: okstra report-finalize dev-7311")
@options.task
@options.project_root
def report_finalize_command(task: str | None, project_root: Path | None) -> None:
    """Repeat a run's closing steps; the record stays as it is."""
    from okstra.run.reports import finalize_again

    say(str(finalize_again(find_task(project_at(project_root), task, or_review=True)).report(".html")))


@click.command("schema", epilog="Example: okstra schema record")
@click.argument("name", type=click.Choice(["record", "run-manifest", "task-manifest", "response"]), default="record")
def schema_command(name: str) -> None:
    """Print the JSON Schema of the record or a manifest."""
    from okstra.run.reports import json_schema

    say_json(json_schema(name))


def _deliver(record: Path, view: str | None, output: Path | None, open_it: bool) -> None:
    from okstra.run.reports import render, save

    ending = output.suffix[1:].lower() if output else ""
    view = view or (ending if ending in _VIEWS else "html")
    content = render(record, view)
    if output == Path("-") or (view != "html" and not (output or open_it)):
        say(content.removesuffix("\n"))
        return
    path = save(content, record, view, output)
    say(str(path))
    if open_it:
        import webbrowser

        if not webbrowser.open(path.as_uri()):
            raise Refused("No browser could be opened.", "Open the file above yourself.")
