from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say


@click.group("team", epilog="Example: okstra team teardown")
def command() -> None:
    """Close the tmux panes that a run left open."""


@command.command("teardown", epilog="Example: okstra team teardown dev-7311")
@options.task
@options.project_root
def teardown(task: str | None, project_root: Path | None) -> None:
    """Close the panes that a task's runs opened.

    No other pane is touched, and a run that is under way goes on.
    """
    from okstra.run.panes import close_panes
    from okstra.store.catalog import find_task
    from okstra.store.project import project_at
    from okstra.text import counted

    found = find_task(project_at(project_root), task, or_review=True)
    closed = close_panes(found)
    say(f"Closed {counted(closed, 'pane')}." if closed else f"No pane of {found.id} is open.")
