from pathlib import Path
from typing import TYPE_CHECKING

import click

from okstra.cli import options
from okstra.cli.output import say, say_json, say_wrapped
from okstra.cli.running import at_a_terminal

if TYPE_CHECKING:
    from okstra.app.clean import Candidate


@click.command("clean", epilog="Example: okstra clean --yes")
@click.option("--yes", is_flag=True, help="Remove them without asking.")
@click.option("--all", "every_project", is_flag=True, help="Every project's, not only this one's.")
@options.as_json
@options.project_root
def command(yes: bool, every_project: bool, as_json: bool, project_root: Path | None) -> None:
    """Remove the worktrees that are no longer needed.

    It lists them first. A worktree stays if it is in use, or holds unmerged or uncommitted work. Branches and reports
    always stay.
    """
    from okstra.app.clean import remove, survey
    from okstra.app.tasks import project_at
    from okstra.app.worktrees import describe

    found = survey(project_at(project_root), every_project=every_project)
    if not as_json:
        _list(found)
    spare = [each for each in found if not each.kept_because]
    tried = [remove(each) for each in spare] if spare and (yes or (not as_json and _agrees())) else []
    if as_json:
        now = {each.reservation.id: each for each in found + tried}.values()
        rows = [
            describe(each.reservation) | {"keptBecause": each.kept_because, "removed": each in tried and each in spare}
            for each in now
        ]
        say_json({"worktrees": rows})
    else:
        _sum_up(spare, tried)


def _list(candidates: list["Candidate"]) -> None:
    for each in candidates:
        say(f"{'keep  ' if each.kept_because else 'remove'}  {each.reservation.path}")
        if each.kept_because:
            say_wrapped(each.kept_because, first=" " * 8, tone="warn")


def _agrees() -> bool:
    from okstra.cli.asking import TerminalUser

    return at_a_terminal() and TerminalUser().confirm("Those marked “remove” will be deleted.")


def _sum_up(spare: list["Candidate"], tried: list["Candidate"]) -> None:
    from okstra.rules.text import counted

    _list([each for each in tried if each.kept_because])
    if tried:
        say(f"Removed {counted(sum(not each.kept_because for each in tried), 'worktree')}.")
    else:
        say("Nothing was removed. To go ahead, add --yes." if spare else "There is nothing to remove.")
