"""Handing a view of a record to the user."""

from pathlib import Path

import click

from okstra.cli.output import say
from okstra.cli.run_flags import F
from okstra.model.errors import Refused


def view_options(function: F) -> F:
    formats = click.Choice(["html", "md", "json", "sarif"], case_sensitive=False)
    function = click.option("--open", "open_it", is_flag=True, help="Open it.")(function)
    function = click.option("--output", type=Path, metavar="FILE", help="Write it here.")(function)
    return click.option("--format", "view", type=formats, default="html", help="HTML unless you say.")(function)


def deliver(record: Path, view: str, output: Path | None, open_it: bool) -> None:
    from okstra.app.reports import render, save

    content = render(record, view)
    if view != "html" and not (output or open_it):
        say(content.removesuffix("\n"))
        return
    path = save(content, record, view, output)
    say(str(path))
    if open_it:
        import webbrowser

        if not webbrowser.open(path.as_uri()):
            raise Refused("No browser could be opened.", "Open the file above yourself.")
