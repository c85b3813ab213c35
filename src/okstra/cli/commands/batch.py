import sys
from pathlib import Path
from typing import Any

import click

from okstra.cli import options, run_flags
from okstra.cli.running import RunCommand, request_from


@click.command("batch", cls=RunCommand, epilog="Example: okstra batch briefs/ --jobs 8 --max-cost 50")
@click.argument("briefs", nargs=-1, required=True, type=Path)
@click.option("--task-type", metavar="PHASE", help="The phase; by default what each brief calls for.")
@click.option("--task-group", metavar="GROUP", help="The tasks' group.")
@click.option("--wait", is_flag=True, help="Sleep until a usage limit resets, then go on.")
@run_flags.run_options
@run_flags.settings
@run_flags.yes
@options.as_json
@options.project_root
def command(briefs: tuple[Path, ...], wait: bool, as_json: bool, project_root: Path | None, **flags: Any) -> None:
    """Run many briefs under one --jobs and one cap.

    BRIEFS are files, or folders of .md and .txt files. --jobs, --max-calls and --max-cost hold for all of them
    together. Run it again to go on: what is done is skipped, and what is not is resumed with the roster and the code
    that it began with. Only a brief that was edited starts afresh.
    """
    from okstra.cli.batch_screen import following, show_json, show_summary
    from okstra.run.batch import Batch, find_briefs
    from okstra.run.session import Session, until_stopped

    fields = {name: flags.pop(name) for name in ("task_type", "task_group", "yes")}
    request, found = request_from(flags, root=project_root, **fields), find_briefs(briefs)
    with following(len(found), as_json) as screen:
        result = until_stopped(Batch(found, request, Session(watcher=screen)).run(screen.ended, wait=wait))
    (show_json if as_json else show_summary)(result)
    sys.exit(result.exit_code)
