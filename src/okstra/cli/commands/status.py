from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.looking_back import NONE_READ, name_skipped
from okstra.cli.output import say, say_json

_MOST_OTHERS = 5


@click.command("status", epilog="Example: okstra status dev-7311")
@options.task
@options.as_json
@options.project_root
def command(task: str | None, as_json: bool, project_root: Path | None) -> None:
    """Show where a task stands, and the next command.

    With no TASK it shows the task last run, and the few before it.
    """
    from okstra.cli.task_screen import show_rows, show_standing
    from okstra.run.status import summary_of
    from okstra.store.catalog import Catalog, find_task, listing_of, read_catalog
    from okstra.store.project import project_at

    project = project_at(project_root)
    catalog = Catalog([listing_of(find_task(project, task))], []) if task else read_catalog(project)
    name_skipped(catalog.unreadable)
    if as_json:
        say_json(summary_of(catalog.tasks[0]) if catalog.tasks else {"taskKey": None, "next": None})
        return
    if not catalog.tasks:
        say(NONE_READ if catalog.unreadable else 'No task yet. Start one with: okstra run "what goes wrong"')
        return
    latest, *others = catalog.tasks
    show_standing(latest)
    if others:
        say("\nBefore it (`okstra task-list` shows every task):" if others[_MOST_OTHERS:] else "\nBefore it:")
        show_rows(others[:_MOST_OTHERS])
