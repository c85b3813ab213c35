from pathlib import Path
from typing import Any

import click

from okstra.cli import options, run_flags
from okstra.cli.running import RunCommand, conduct, request_from


@click.command("revise", cls=RunCommand, epilog='Example: okstra revise dev-7311 "In stage 2, keep the old column"')
@options.task
@click.argument("words", metavar="[TEXT]...", nargs=-1)
@run_flags.run_options
@run_flags.settings
@run_flags.detach
@options.as_json
@options.project_root
def command(
    task: str | None, words: tuple[str, ...], detach: bool, as_json: bool, project_root: Path | None, **flags: Any
) -> None:
    """Withdraw a plan's approval and plan again.

    TEXT says what to change; name a stage or a file in it, and only that part is verified again. Without TEXT, the plan
    takes in the answers that you have given since it was made. Finished stages that do not change are kept.
    """
    from okstra.planning.revise import revise

    text = " ".join(words)
    if task and not text and " " in task:  # no task's id has a space
        text, task = task, None
    request = request_from(flags, root=project_root, task_key=task)
    conduct(lambda session: revise(request, text, session), as_json=as_json, detach=detach)
