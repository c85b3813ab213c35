from pathlib import Path
from typing import Any

import click

from okstra.cli import options, run_flags
from okstra.cli.running import RunCommand, conduct, request_from


@click.command("next", cls=RunCommand, epilog="Example: okstra next dev-7311 --until implementation-planning")
@options.task
@click.option("--until", metavar="PHASE", help="Go on to this phase, stopping at every question and approval.")
@run_flags.run_options
@run_flags.settings
@run_flags.building
@run_flags.detach
@run_flags.yes
@options.as_json
@options.project_root
def command(
    task: str | None, until: str | None, detach: bool, yes: bool, as_json: bool, project_root: Path | None, **flags: Any
) -> None:
    """Run a task's next phase.

    If its last run is unfinished, that run is continued first, with the settings that it began with.
    """
    from okstra.cli.last_screen import show_result
    from okstra.tasks.advance import advance

    request = request_from(flags, root=project_root, task_key=task, yes=yes)
    between = None if as_json else show_result
    conduct(lambda session: advance(request, session, until=until, between=between), as_json=as_json, detach=detach)
