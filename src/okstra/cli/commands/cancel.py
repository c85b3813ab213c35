from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say


@click.command("cancel", epilog="Example: okstra cancel dev-7311")
@options.task
@options.project_root
def command(task: str | None, project_root: Path | None) -> None:
    """Stop a run; it can be resumed."""
    from okstra.run.detach import cancel
    from okstra.store.catalog import find_task, short_name
    from okstra.store.project import project_at

    found = find_task(project_at(project_root), task, or_review=True)
    cancel(found)
    say(f"Stopped {found.key}. To go on: okstra resume {short_name(found)}")
