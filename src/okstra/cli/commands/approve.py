from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say
from okstra.cli.running import at_a_terminal


@click.command("approve", epilog="Example: okstra approve dev-7311")
@options.task
@click.option("--implementation-option", metavar="ID", help="Pick this option; by default, the recommended one.")
@click.option("--yes", is_flag=True, help="Approve without being asked. Needed away from a terminal.")
@options.project_root
def command(task: str | None, implementation_option: str | None, yes: bool, project_root: Path | None) -> None:
    """Read a task's plan and approve it.

    It shows every stage, file and command, and all dissent, before it asks. The approval holds for exactly that plan.
    """
    from okstra.cli.plan_screen import show_plan
    from okstra.model.questions import Channel
    from okstra.planning.approval import approvable_plan, approve, option_for
    from okstra.run.status import next_step_of
    from okstra.store.catalog import find_task, listing_of
    from okstra.store.project import project_at

    found = find_task(project_at(project_root), task)
    published = approvable_plan(found)
    show_plan(published, option_for(published, implementation_option))
    say(f"Report  {published.files.report('.html')}\n")
    if not yes:
        _ask()
    via = Channel.COMMAND if yes else Channel.TERMINAL
    approve(found, via=via, option=implementation_option, seen=published.plan.digest)
    say("Approved.", tone="good")
    say(f"Next    {next_step_of(listing_of(found)).command}", bold=True)


def _ask() -> None:
    from okstra.cli.asking import TerminalUser
    from okstra.model.errors import Paused, Refused

    if not at_a_terminal():
        raise Refused("There is nobody to ask, so the plan is not approved.", "If you agree with it, add --yes.")
    if not TerminalUser().confirm(
        "Approve? An agent will then change these files, and okstra will run these commands."
    ):
        raise Paused("The plan is not approved.", 'To have it changed: okstra revise "what to change"')
