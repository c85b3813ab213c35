from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.looking_back import NONE_READ, name_skipped
from okstra.cli.output import say, say_json
from okstra.model.words import WorkStatus


@click.command("task-list", epilog="Example: okstra task-list --task-group billing")
@click.option("--task-group", "group", metavar="GROUP", help="Only this group.")
@click.option("--status", type=click.Choice([str(status) for status in WorkStatus]), help="Only this work status.")
@options.as_json
@options.project_root
def command(group: str | None, status: str | None, as_json: bool, project_root: Path | None) -> None:
    """List the tasks, the one last run first."""
    from okstra.cli.task_screen import show_rows
    from okstra.run.status import summaries_of
    from okstra.store.catalog import read_catalog
    from okstra.store.project import project_at
    from okstra.text import slug

    catalog = read_catalog(project_at(project_root))
    wanted = slug(group) if group else None
    tasks = [each for each in catalog.tasks if not each.task.is_review]
    listed = [each for each in tasks if wanted in (None, each.task.group) and status in (None, each.work_status)]
    name_skipped(catalog.unreadable)
    if as_json:
        unreadable = [each.as_json() for each in catalog.unreadable]
        say_json({"tasks": summaries_of(listed, catalog), "unreadable": unreadable})
    elif listed:
        show_rows(listed)
    else:
        say(NONE_READ if catalog.unreadable and not tasks else "No tasks.")
