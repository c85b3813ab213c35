from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say, say_json


@click.command("worktree-status", epilog="Example: okstra worktree-status --check-clean")
@click.option(
    "--path",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    help="A folder in the worktree; by default, the current one.",
)
@click.option("--check-clean", is_flag=True, help="Exit 1 if anything has changed.")
@options.as_json
def command(path: Path, check_clean: bool, as_json: bool) -> int:
    """List the uncommitted changes in a worktree.

    Whatever okstra put there is left out: copied-in folders and what the set-up command made.
    """
    from okstra.tasks.worktrees import worktree_status
    from okstra.text import counted, one_line

    status = worktree_status(path)
    if as_json:
        say_json({"path": status.path, "clean": not status.changes, "changes": status.changes})
    elif status.changes:
        say(f"{status.path} has {counted(len(status.changes), 'change')}:")
        say("\n".join(f"  {one_line(change)}" for change in status.changes))
    else:
        say(f"{status.path} is clean.")
    return int(check_clean and bool(status.changes))
