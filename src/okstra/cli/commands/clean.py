from pathlib import Path
from typing import TYPE_CHECKING

import click

from okstra.cli import options
from okstra.cli.output import say, say_json, say_wrapped
from okstra.cli.running import at_a_terminal

if TYPE_CHECKING:
    from okstra.tasks.worktrees import Removable, Snapshots


@click.command("clean", epilog="Example: okstra clean --yes")
@click.option("--yes", is_flag=True, help="Remove them without asking.")
@click.option("--all", "every_project", is_flag=True, help="Every project's, not only this one's.")
@options.as_json
@options.project_root
def command(yes: bool, every_project: bool, as_json: bool, project_root: Path | None) -> None:
    """Remove worktrees and snapshots that are no longer needed.

    It lists them first, with the scratch folders of killed runs. A worktree stays if it is in use, or holds unmerged
    or uncommitted work. A snapshot of your uncommitted work stays while a run or a plan needs it; once it is gone,
    `run-audit` cannot check that run. Branches and reports always stay.
    """
    from okstra.store.project import project_at
    from okstra.tasks.worktrees import find_scratch, free_snapshots, remove, remove_scratch, survey, survey_snapshots

    here = project_at(project_root)
    found, scratch = survey(here, every_project=every_project), find_scratch()
    stores = survey_snapshots(here, every_project=every_project)
    spare = [each for each in found if not each.kept_because]
    if not as_json:
        _list(found, scratch)
        _list_snapshots(stores)
    any_spare = bool(spare or scratch or any(store.spare_bytes for store in stores))
    agreed = any_spare and (yes or (not as_json and _agrees()))
    tried = [remove(each) for each in spare if agreed]
    discarded = remove_scratch(scratch) if agreed else []
    stores = [free_snapshots(store.project) if agreed and store.spare_bytes else store for store in stores]
    if as_json:
        folders = [{"path": folder, "removed": folder in discarded} for folder in scratch]
        snapshots = [_snapshots_row(store, agreed) for store in stores]
        say_json({"worktrees": _rows(found, tried), "scratch": folders, "snapshots": snapshots})
    elif agreed:
        _sum_up(tried, discarded, sum(store.spare_bytes for store in stores))
    else:
        say("Nothing was removed. To go ahead, add --yes." if any_spare else "There is nothing to remove.")


def _list(candidates: list["Removable"], scratch: list[Path]) -> None:
    for each in candidates:
        say(f"{'keep  ' if each.kept_because else 'remove'}  {each.reservation.path}")
        if each.kept_because:
            say_wrapped(each.kept_because, first=" " * 8, tone="warn")
    for folder in scratch:
        say(f"remove  {folder}")


def _list_snapshots(stores: list["Snapshots"]) -> None:
    for store in stores:
        if store.spare_bytes:
            say(f"remove  {_size(store.spare_bytes)} of snapshots in {store.path}")
            say_wrapped("`run-audit` can then no longer check their runs", first=" " * 8)
        if store.kept_because:
            say(f"keep    {'the other ' if store.spare_bytes else ''}snapshots in {store.path}")
        for reason in store.kept_because:
            say_wrapped(reason, first=" " * 8, tone="warn")


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def _agrees() -> bool:
    from okstra.cli.asking import TerminalUser

    return at_a_terminal() and TerminalUser().confirm("Those marked “remove” will be deleted.")


def _rows(found: list["Removable"], tried: list["Removable"]) -> list[dict[str, object]]:
    from okstra.tasks.worktrees import describe

    now = {each.reservation.id: each for each in found + tried}.values()
    return [
        describe(each.reservation)
        | {"keptBecause": each.kept_because, "removed": each in tried and not each.kept_because}
        for each in now
    ]


def _snapshots_row(store: "Snapshots", agreed: bool) -> dict[str, object]:
    facts = {"path": store.path, "spareBytes": store.spare_bytes, "keptBecause": store.kept_because}
    return facts | {"removed": agreed and store.spare_bytes > 0}


def _sum_up(tried: list["Removable"], discarded: list[Path], freed: int) -> None:
    from okstra.text import counted

    _list([each for each in tried if each.kept_because], [])
    also = f" and {counted(len(discarded), 'scratch folder')}" if discarded else ""
    say(f"Removed {counted(sum(not each.kept_because for each in tried), 'worktree')}{also}.")
    if freed:
        say(f"Freed {_size(freed)} of snapshots.")
