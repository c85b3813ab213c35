"""The command that mends what a review or an error analysis found."""

from pathlib import Path
from typing import Any

import click

from okstra.cli import options
from okstra.cli.running import RunCommand, given_flags, options_and_settings, run_watched, show_preview
from okstra.model.errors import Refused
from okstra.store.project import project_at


@click.command("fix", cls=RunCommand, epilog="Example: okstra fix F-001 F-003 --apply")
@click.argument("findings", metavar="[FINDING]...", nargs=-1)
@click.option("--apply", is_flag=True, help="Write the patch into your files. Nothing is staged or committed.")
@click.option("--branch", metavar="NAME", help="Commit the patch on this new branch, and leave your files alone.")
@click.option("--undo", is_flag=True, help="Take the last applied patch out of your files again.")
@click.option("--with-tests", is_flag=True, help="Have the checks turned into tests in the project's own style.")
@click.option("--rounds", type=click.IntRange(1, 3), metavar="1-3", help="Review the fix and mend again, this often.")
@click.option("--test-command", metavar="CMD", help="Run this in the sandbox, before and with the fix.")
@click.option("--repro", metavar="CMD", help="A command that must pass with the fix; by default the analysis's.")
@click.option("--task-key", "task", metavar="KEY", help="Mend this task or review, and not the latest.")
@click.option("--fresh", is_flag=True, help="Make the fix again, even if it was made before.")
@options.directive
@options.executing
@click.option("--workers", metavar="LIST", help="Who reviews the fix with --rounds, such as claude,codex.")
@options.caps
@options.dry_run
@options.as_json
@options.project_root
def fix_command(
    apply: bool, branch: str | None, undo: bool, dry_run: bool, as_json: bool, project_root: Path | None, **flags: Any
) -> None:
    """Mend what was found, and prove it.

    It takes the latest review or error analysis: by default all that is upheld, not dismissed, and medium or worse.
    FINDING is an id (F-002), a lasting one (R-1a2b3c4d) or a cause (RC-1). It works in a copy, and verified patches
    need no call.
    """
    from okstra.cli.fix_screen import finish_fix, show_undone
    from okstra.fix.checkout import refuse_unfit_checkout, refuse_unfit_name, undo_fix
    from okstra.fix.request import FixRequest, fix
    from okstra.run.start import preview

    project = project_at(project_root)
    if undo:
        if apply or branch or dry_run or any(flags.values()):
            raise Refused("--undo takes back the whole of the last fix that was applied.", "Give it alone.")
        show_undone(project, undo_fix(project), as_json=as_json)
        return
    if apply and branch is not None:
        raise Refused("--apply writes your files, and --branch leaves them alone.", "Give one of the two.")
    own = given_flags({name: flags.pop(name) for name in ("task", "findings", "with_tests", "rounds", "fresh")})
    request = FixRequest(root=project_root, **own, **options_and_settings(flags))
    # Before anything is paid for.
    if branch is not None:
        refuse_unfit_name(project, branch)
    if apply and (examined := request.examined()).findings:
        refuse_unfit_checkout(project, examined.branch, examined.record.header.snapshot)
    if dry_run:
        show_preview(preview(request), as_json=as_json)
    else:
        result = run_watched(lambda session: fix(request, session), as_json=as_json)
        finish_fix(project, result, apply=apply, branch=branch, as_json=as_json)
