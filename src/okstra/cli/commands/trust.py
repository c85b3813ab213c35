from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say
from okstra.cli.running import at_a_terminal
from okstra.model.errors import Refused


@click.command("trust", epilog="Example: okstra trust")
@click.option("--yes", is_flag=True, help="Do not ask at a terminal.")
@options.project_root
def command(yes: bool, project_root: Path | None) -> None:
    """Allow the project's set-up command to run.

    It runs with your rights and outside any sandbox. If its text changes, it has to be trusted again.
    """
    from okstra.cli.asking import TerminalUser
    from okstra.store.config import setup_command
    from okstra.store.project import project_at
    from okstra.store.settings import trust

    project = project_at(project_root)
    setup = setup_command(project)
    shown = setup if setup.isprintable() else ascii(setup)  # nothing in it may hide from the reader
    say(f"The project's set-up command:\n\n    {shown}\n")
    if at_a_terminal() and not yes and not TerminalUser().confirm("It will run with your rights before each run."):
        raise Refused("The command is not trusted, and will not run.")
    trust(project.root, setup)
    say("Trusted for as long as it stays the same.")
