from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say_json


@click.command("worktree-lookup", epilog="Example: okstra worktree-lookup shop billing dev-7311")
@click.argument("project")
@click.argument("group")
@click.argument("task_id", metavar="ID")
@options.project_root
def command(project: str, group: str, task_id: str, project_root: Path | None) -> None:
    """Print a task's worktrees and branch as JSON."""
    from okstra.store.project import project_at
    from okstra.tasks.worktrees import look_up

    say_json(look_up(project_at(project_root), project, group, task_id))
