"""Handing a view of a record to the user."""

from pathlib import Path

import click

from okstra.cli.options import all_of
from okstra.cli.output import say
from okstra.model.errors import Refused

_VIEWS = ("html", "md", "json", "sarif")
_FORMATS = click.Choice(_VIEWS, case_sensitive=False)

view_options = all_of(
    click.option("--format", "view", type=_FORMATS, help="By --output's ending, else HTML."),
    click.option("--output", type=Path, metavar="FILE", help="Write it here; - is standard output."),
    click.option("--open", "open_it", is_flag=True, help="Open it."),
)


def deliver(record: Path, view: str | None, output: Path | None, open_it: bool) -> None:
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
