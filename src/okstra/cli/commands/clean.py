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

    It lists them first, with the scratch folders of killed calls. A worktree stays if it is in use, or holds unmerged
    or uncommitted work. Branches and reports always stay.
    """
    from okstra.app.clean import remove, survey
    from okstra.app.tasks import project_at
    from okstra.store.scratch import abandoned_scratch, discard_scratch

    found, scratch = survey(project_at(project_root), every_project=every_project), abandoned_scratch()
    spare = [each for each in found if not each.kept_because]
    if not as_json:
        _list(found, scratch)
    agreed = bool(spare or scratch) and (yes or (not as_json and _agrees()))
    tried = [remove(each) for each in spare if agreed]
    discarded = [folder for folder in abandoned_scratch() if agreed and folder in scratch]
    for folder in discarded:
        discard_scratch(folder)
    if as_json:
        folders = [{"path": folder, "removed": folder in discarded} for folder in scratch]
        say_json({"worktrees": _rows(found, tried), "scratch": folders})
    elif agreed:
        _sum_up(tried, discarded)
    else:
        say("Nothing was removed. To go ahead, add --yes." if spare or scratch else "There is nothing to remove.")


def _list(candidates: list["Candidate"], scratch: list[Path]) -> None:
    for each in candidates:
        say(f"{'keep  ' if each.kept_because else 'remove'}  {each.reservation.path}")
        if each.kept_because:
            say_wrapped(each.kept_because, first=" " * 8, tone="warn")
    for folder in scratch:
        say(f"remove  {folder}")


def _agrees() -> bool:
    from okstra.cli.asking import TerminalUser

    return at_a_terminal() and TerminalUser().confirm("Those marked “remove” will be deleted.")


def _rows(found: list["Candidate"], tried: list["Candidate"]) -> list[dict[str, object]]:
    from okstra.app.worktrees import describe

    now = {each.reservation.id: each for each in found + tried}.values()
    return [
        describe(each.reservation)
        | {"keptBecause": each.kept_because, "removed": each in tried and not each.kept_because}
        for each in now
    ]


def _sum_up(tried: list["Candidate"], discarded: list[Path]) -> None:
    from okstra.rules.text import counted

    _list([each for each in tried if each.kept_because], [])
    also = f" and {counted(len(discarded), 'scratch folder')}" if discarded else ""
    say(f"Removed {counted(sum(not each.kept_because for each in tried), 'worktree')}{also}.")
