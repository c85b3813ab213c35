from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say, say_json


@click.command("resolve-task-key", epilog="Example: okstra resolve-task-key dev-7311")
@options.task
@options.as_json
@options.project_root
def command(task: str | None, as_json: bool, project_root: Path | None) -> None:
    """Print the full key of the task that a name means."""
    from okstra.store.catalog import find_task
    from okstra.store.project import project_at

    found = find_task(project_at(project_root), task)
    if as_json:
        say_json({"taskKey": found.key, "taskGroup": found.group, "taskId": found.id, "folder": str(found.folder)})
    else:
        say(found.key)
