"""The commands that approve, revise and inspect a plan."""

import sys
from pathlib import Path
from typing import Any

import click

from okstra.cli import options
from okstra.cli.output import at_a_terminal, say, say_json, say_next, say_wrapped
from okstra.cli.running import RunCommand, given_flags, request_from, run_and_exit
from okstra.model.errors import Paused, Refused
from okstra.run.status import next_step_of, summary_of
from okstra.store.catalog import find_task, listing_of
from okstra.store.project import project_at


@click.command("approve", epilog="Example: okstra approve dev-7311")
@options.task
@click.option("--implementation-option", metavar="ID", help="Pick this option; by default, the recommended one.")
@click.option("--yes", is_flag=True, help="Approve without being asked. Needed away from a terminal.")
@options.project_root
def approve_command(task: str | None, implementation_option: str | None, yes: bool, project_root: Path | None) -> None:
    """Read a task's plan and approve it.

    It shows every stage, file and command, and all dissent, before it asks. The approval holds for exactly that plan.
    """
    from okstra.cli.plan_screen import show_plan
    from okstra.delivery.stages import price_of_plan
    from okstra.model.questions import Channel
    from okstra.planning.approval import approvable_plan, approve, option_for

    found = find_task(project_at(project_root), task)
    published = approvable_plan(found)
    show_plan(published, option_for(published, implementation_option))
    say_wrapped(" ".join(price_of_plan(published)), first="Price   ")
    say(f"Report  {published.files.report('.html')}\n")
    if not yes:
        _confirm_approval()
    via = Channel.COMMAND if yes else Channel.TERMINAL
    approve(found, via=via, option=implementation_option, seen=published.plan.digest)
    say("Approved.", tone="good")
    say(f"Next    {next_step_of(listing_of(found)).command}", bold=True)


def _confirm_approval() -> None:
    from okstra.cli.asking import TerminalUser

    if not at_a_terminal():
        raise Refused("There is nobody to ask, so the plan is not approved.", "If you agree with it, add --yes.")
    if not TerminalUser().confirm(
        "Approve? An agent will then change these files, and okstra will run these commands."
    ):
        raise Paused("The plan is not approved.", 'To have it changed: okstra revise "what to change"')


@click.command(
    "revise",
    cls=RunCommand,
    common=("--set", "--undo", "--max-cost"),
    epilog='Example: okstra revise dev-7311 "In stage 2, keep the old column"',
)
@options.task
@click.argument("words", metavar="[TEXT]...", nargs=-1)
@click.option(
    "--set",
    "sets",
    nargs=2,
    multiple=True,
    metavar="ITEM WORDS",
    help="Give a command or a step, by its id or name, these very words. That needs no writer.",
)
@click.option("--undo", is_flag=True, help="Take back the changes that you asked for and no plan has taken in.")
@options.run_options
@options.settings
@options.detach
@options.as_json
@options.project_root
def revise_command(
    task: str | None,
    words: tuple[str, ...],
    sets: tuple[tuple[str, str], ...],
    undo: bool,
    detach: bool,
    as_json: bool,
    project_root: Path | None,
    **flags: Any,
) -> None:
    """Withdraw a plan's approval and have it changed.

    TEXT says what to change. The writer edits the plan, and only what changed is verified again. The plan also takes in
    the answers that you have given since it was made. Finished stages that do not change are kept.
    """
    from okstra.planning.revise import revise

    if undo:
        if words or sets or detach or given_flags(flags):
            raise Refused("--undo takes back every change that is still waiting.", "Give it with the task alone.")
        _take_back(task, project_root, as_json=as_json)
        return
    text = " ".join(words)
    if task and not text and " " in task:  # no task's id has a space
        text, task = task, None
    request = request_from(flags, root=project_root, task_key=task)
    run_and_exit(lambda session: revise(request, text, session, sets), as_json=as_json, detach=detach)


def _take_back(task: str | None, project_root: Path | None, *, as_json: bool) -> None:
    from okstra.planning.approval import take_back_changes

    found = find_task(project_at(project_root), task)
    ids = take_back_changes(found)
    if as_json:
        say_json(summary_of(listing_of(found)) | {"undone": ids})
        return
    say_wrapped(f"What you asked for in {', '.join(ids)} is taken back, and the plan stays as it was.")
    say_next(*next_step_of(listing_of(found)))


@click.command("plan-items", epilog="Example: okstra plan-items final-report-….data.json")
@click.argument("record", type=Path)
@options.as_json
def plan_items_command(record: Path, as_json: bool) -> None:
    """List a plan's items with their verdicts."""
    from okstra.cli.plan_screen import show_item
    from okstra.planning.inspect import read_plan, why_not

    _, plan = read_plan(record)
    onward = next((" ".join(each) for each in why_not(record)), "The plan is approved, and may be implemented.")
    if as_json:
        items = [item.model_dump(mode="json") for item in plan.verification.items]
        say_json({"gate": plan.gate, "items": items, "next": onward})
        return
    for item in plan.verification.items:
        show_item(item)
    say(f"\nGate    {plan.gate}", bold=True)
    say_wrapped(onward, first="Next    ")


@click.command("plan-validate", epilog="Example: okstra plan-validate final-report-….data.json")
@click.argument("record", type=Path)
@options.as_json
def plan_validate_command(record: Path, as_json: bool) -> None:
    """Say whether a plan may be implemented, or why not.

    Exits 0 if it may, and 1 if not.
    """
    from okstra.planning.inspect import why_not

    obstacles = why_not(record)
    if as_json:
        say_json({"implementable": not obstacles, "reasons": [each._asdict() for each in obstacles]})
    else:
        say("This plan may not be implemented." if obstacles else "This plan is approved, and may be implemented.")
        for each in obstacles:
            say_wrapped(each.problem, first="- ")
            say(f"  {each.fix}")
    sys.exit(bool(obstacles))


@click.command("incremental-scope", epilog="Example: okstra incremental-scope --prev-data RECORD --impacted 2,3")
@click.option("--prev-data", type=Path, required=True, metavar="RECORD", help="The earlier plan's record.")
@click.option("--prev-base-sha", metavar="SHA", help="Its base commit; by default, the one in the record.")
@click.option("--cur-base-sha", metavar="SHA", help="The base commit now; by default, the same.")
@click.option("--impacted", default="", metavar="N,N", help="Stages known to be touched.")
@click.option("--answered-clarifications", default="", metavar="ID,ID", help="Answers to trace to their stages.")
@click.option("--full-reason", metavar="TEXT", help="Verify in full, for this reason.")
def incremental_scope_command(
    prev_data: Path,
    prev_base_sha: str | None,
    cur_base_sha: str | None,
    impacted: str,
    answered_clarifications: str,
    full_reason: str | None,
) -> None:
    """Say which stages a new plan must verify again.

    Prints JSON: the mode (incremental, full or unresolved), the stages to verify and to carry over, and the reason.
    """
    from okstra.planning.inspect import scope_of_rerun

    if prev_base_sha and not cur_base_sha:
        raise click.UsageError("--prev-base-sha needs --cur-base-sha to compare with.")
    if not all(number.isdecimal() for number in _split_list(impacted)):
        raise click.UsageError(f"--impacted takes the numbers of stages, such as 2,3, not “{impacted}”.")
    stages = [int(number) for number in _split_list(impacted)]
    bases, answered = (prev_base_sha, cur_base_sha), _split_list(answered_clarifications)
    scope = scope_of_rerun(prev_data, bases=bases, impacted=stages, answered=answered, full_reason=full_reason)
    say_json(scope.model_dump(mode="json"))


def _split_list(text: str) -> list[str]:
    return text.replace(",", " ").split()
