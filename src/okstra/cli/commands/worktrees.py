"""The commands that inspect, fill, merge and remove worktrees."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from okstra.cli import options
from okstra.cli.output import at_a_terminal, say, say_json, say_wrapped
from okstra.store.catalog import find_task
from okstra.store.project import project_at
from okstra.text import counted, one_line, size_in_words

if TYPE_CHECKING:
    from okstra.tasks.clean import Removable, Snapshots


@click.command("worktree-status", epilog="Example: okstra worktree-status --check-clean")
@click.option(
    "--path",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    help="A folder in the worktree; by default, the current one.",
)
@click.option("--check-clean", is_flag=True, help="Exit 1 if anything has changed.")
@options.as_json
def worktree_status_command(path: Path, check_clean: bool, as_json: bool) -> int:
    """List the uncommitted changes in a worktree.

    Whatever okstra put there is left out: copied-in folders and what the set-up command made.
    """
    from okstra.tasks.worktrees import worktree_status

    status = worktree_status(path)
    if as_json:
        say_json({"path": status.path, "clean": not status.changes, "changes": status.changes})
    elif status.changes:
        say(f"{status.path} has {counted(len(status.changes), 'change')}:")
        say("\n".join(f"  {one_line(change)}" for change in status.changes))
    else:
        say(f"{status.path} is clean.")
    return int(check_clean and bool(status.changes))


@click.command("worktree-lookup", epilog="Example: okstra worktree-lookup shop billing dev-7311")
@click.argument("project")
@click.argument("group")
@click.argument("task_id", metavar="ID")
@options.project_root
def worktree_lookup_command(project: str, group: str, task_id: str, project_root: Path | None) -> None:
    """Print a task's worktrees and branch as JSON."""
    from okstra.tasks.worktrees import look_up

    say_json(look_up(project_at(project_root), project, group, task_id))


@click.command("worktree-sync", epilog="Example: okstra worktree-sync dev-7311 --stage 2")
@options.task
@click.option("--stage", type=click.IntRange(min=1), metavar="N", help="Only this stage.")
@options.project_root
def worktree_sync_command(task: str | None, stage: int | None, project_root: Path | None) -> None:
    """Copy dependencies into a task's stages again.

    A stage gets the folders of the worktree-sync setting once, when it starts. Use this after you have changed them.
    """
    from okstra.tasks.worktrees import sync_stages

    found = find_task(project_at(project_root), task)
    stages = sync_stages(found, stage)
    for synced in stages:
        say_wrapped(f"Stage {synced.stage}: copied {', '.join(synced.copied) or 'nothing'}.")
        for note in synced.notes:
            say_wrapped(note, first="  ", tone="warn")
    if not stages:
        say(f"No stage of {found.key} has a worktree. Each run copies the folders in itself.")


@click.command("integrate-stages", epilog="Example: okstra integrate-stages dev-7311")
@options.task
@options.as_json
@options.project_root
def integrate_stages_command(task: str | None, as_json: bool, project_root: Path | None) -> None:
    """Merge the settled stages into the task's branch.

    It merges all of them or, after a conflict, none. `okstra next` does this before it verifies a whole task.
    """
    from okstra.cli.asking import TerminalUser
    from okstra.delivery.integration import remarks
    from okstra.delivery.stages import integrate

    found = find_task(project_at(project_root), task)
    done = integrate(found, TerminalUser() if at_a_terminal() and not as_json else None)
    if as_json:
        where = {"taskKey": found.key, "branch": done.branch.name, "commit": done.branch.tip}
        stages = {"merged": done.merged, "altered": list(done.altered), "leftOff": done.left_off}
        say_json(where | stages | {"adopted": done.adopted, "baseMoved": done.base_moved})
        return
    merged = ", ".join(map(str, done.merged))
    unchanged = "stays as it is" if done.left_off else "has every settled stage"
    say(f"Merged stage {merged} into {done.branch.name}." if merged else f"{done.branch.name} {unchanged}.")
    for remark in remarks(done):
        say_wrapped(remark, first="! ", tone="warn")


@click.command("clean", epilog="Example: okstra clean --yes")
@click.option("--yes", is_flag=True, help="Remove them without asking.")
@click.option("--all", "every_project", is_flag=True, help="Every project's, not only this one's.")
@options.as_json
@options.project_root
def clean_command(yes: bool, every_project: bool, as_json: bool, project_root: Path | None) -> None:
    """Remove worktrees and snapshots that are no longer needed.

    It lists them first, with the scratch folders of killed runs and the cache of --graph. A worktree stays if it is in
    use, or holds unmerged or uncommitted work. A snapshot of your uncommitted work stays while a run or a plan needs
    it; once it is gone, `run-audit` cannot check that run. Branches and reports always stay.
    """
    from okstra.tasks.clean import (
        find_scratch,
        free_snapshots,
        remove_scratch,
        remove_worktree,
        survey_snapshots,
        survey_worktrees,
    )

    here = project_at(project_root)
    found, scratch = survey_worktrees(here, every_project=every_project), find_scratch()
    stores = survey_snapshots(here, every_project=every_project)
    spare = [each for each in found if not each.kept_because]
    if not as_json:
        _list_worktrees(found, scratch)
        _list_snapshots(stores)
    any_spare = bool(spare or scratch or any(store.spare_bytes for store in stores))
    agreed = any_spare and (yes or (not as_json and _confirm_removal()))
    tried = [remove_worktree(each) for each in spare if agreed]
    discarded = remove_scratch(scratch) if agreed else []
    stores = [free_snapshots(store.project) if agreed and store.spare_bytes else store for store in stores]
    if as_json:
        folders = [{"path": folder, "removed": folder in discarded} for folder in scratch]
        snapshots = [_snapshots_row(store, agreed) for store in stores]
        say_json({"worktrees": _worktree_rows(found, tried), "scratch": folders, "snapshots": snapshots})
    elif agreed:
        _show_removed(tried, discarded, sum(store.spare_bytes for store in stores))
    else:
        say("Nothing was removed. To go ahead, add --yes." if any_spare else "There is nothing to remove.")


def _list_worktrees(candidates: list["Removable"], scratch: list[Path]) -> None:
    for each in candidates:
        say(f"{'keep  ' if each.kept_because else 'remove'}  {each.reservation.path}")
        if each.kept_because:
            say_wrapped(each.kept_because, first=" " * 8, tone="warn")
    for folder in scratch:
        say(f"remove  {folder}")


def _list_snapshots(stores: list["Snapshots"]) -> None:
    for store in stores:
        if store.spare_bytes:
            say(f"remove  {size_in_words(store.spare_bytes)} of snapshots in {store.path}")
            say_wrapped("`run-audit` can then no longer check their runs", first=" " * 8)
        if store.kept_because:
            say(f"keep    {'the other ' if store.spare_bytes else ''}snapshots in {store.path}")
        for reason in store.kept_because:
            say_wrapped(reason, first=" " * 8, tone="warn")


def _confirm_removal() -> bool:
    from okstra.cli.asking import TerminalUser

    return at_a_terminal() and TerminalUser().confirm("Those marked “remove” will be deleted.")


def _worktree_rows(found: list["Removable"], tried: list["Removable"]) -> list[dict[str, object]]:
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


def _show_removed(tried: list["Removable"], discarded: list[Path], freed: int) -> None:

    _list_worktrees([each for each in tried if each.kept_because], [])
    also = f" and {counted(len(discarded), 'scratch folder')}" if discarded else ""
    say(f"Removed {counted(sum(not each.kept_because for each in tried), 'worktree')}{also}.")
    if freed:
        say(f"Freed {size_in_words(freed)} of snapshots.")
