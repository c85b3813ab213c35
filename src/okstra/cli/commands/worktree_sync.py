from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say, say_wrapped


@click.command("worktree-sync", epilog="Example: okstra worktree-sync dev-7311 --stage 2")
@options.task
@click.option("--stage", type=click.IntRange(min=1), metavar="N", help="Only this stage.")
@options.project_root
def command(task: str | None, stage: int | None, project_root: Path | None) -> None:
    """Copy dependencies into a task's stages again.

    A stage gets the folders of the worktree-sync setting once, when it starts. Use this after you have changed them.
    """
    from okstra.store.catalog import find_task
    from okstra.store.project import project_at
    from okstra.tasks.worktrees import sync_stages

    found = find_task(project_at(project_root), task)
    stages = sync_stages(found, stage)
    for synced in stages:
        say_wrapped(f"Stage {synced.stage}: copied {', '.join(synced.copied) or 'nothing'}.")
        for note in synced.notes:
            say_wrapped(note, first="  ", tone="warn")
    if not stages:
        say(f"No stage of {found.key} has a worktree. Each run copies the folders in itself.")
