from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say


@click.command("report-finalize", epilog="Example: okstra report-finalize dev-7311")
@options.task
@options.project_root
def command(task: str | None, project_root: Path | None) -> None:
    """Repeat a run's closing steps; the record stays as it is."""
    from okstra.run.reports import finalize_again
    from okstra.store.catalog import find_task
    from okstra.store.project import project_at

    say(str(finalize_again(find_task(project_at(project_root), task, or_review=True)).report(".html")))
