from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say
from okstra.model.words import WorkStatus


@click.command("set-work-status", epilog='Example: okstra set-work-status dev-7311 done --note "Fixed by hand"')
@click.argument("task")
@click.argument("status", type=click.Choice([str(status) for status in WorkStatus], case_sensitive=False))
@click.option("--note", metavar="TEXT", help="What was done; other tasks of the group get to see it.")
@click.option("--note-file", type=Path, help="The note, from a file.")
@click.option("--brief", type=Path, help="Register this brief as TASK, without a run.")
@options.project_root
def command(
    task: str, status: str, note: str | None, note_file: Path | None, brief: Path | None, project_root: Path | None
) -> None:
    """Keep your own status of a task.

    TASK may also be a brief's file, which is then registered without a run.
    """
    from okstra.store.files import read_text
    from okstra.store.project import project_at
    from okstra.tasks.history import set_work_status

    if note and note_file:
        raise click.UsageError("Give --note or --note-file, not both.")
    words = read_text(note_file, "the note") if note_file else note or ""
    say(f"{set_work_status(project_at(project_root), task, WorkStatus(status), words, brief).key} is {status}.")
