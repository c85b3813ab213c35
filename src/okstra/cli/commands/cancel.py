from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say


@click.command("cancel", epilog="Example: okstra cancel dev-7311")
@options.task
@options.project_root
def command(task: str | None, project_root: Path | None) -> None:
    """Stop a run; it can be resumed."""
    from okstra.app.detach import cancel
    from okstra.app.tasks import find_task, project_at
    from okstra.store.catalog import short_name

    found = find_task(project_at(project_root), task, or_review=True)
    cancel(found)
    say(f"Stopped {found.key}. To go on: okstra resume {short_name(found)}")
