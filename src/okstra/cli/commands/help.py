"""The help pages and shell completion."""

import difflib
import shlex
from collections.abc import Iterable

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from okstra.cli.commands import FRONT_PAGE, GROUPS
from okstra.cli.output import say
from okstra.model.errors import Refused

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command("help", epilog="Example: okstra help --all")
@click.argument("names", metavar="[COMMAND]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="List every command.")
@click.pass_context
def help_command(context: click.Context, names: tuple[str, ...], everything: bool) -> None:
    """Show help for okstra or for one command."""
    about = context.find_root()
    if everything and isinstance(about.command, click.Group):
        say(_full_list(about.command, about))
        return
    for name in names:
        group = about.command if isinstance(about.command, click.Group) else click.Group()
        found = group.get_command(about, name)
        if found is None:
            raise no_such_command(name, group.list_commands(about))
        about = click.Context(found, parent=about, info_name=name)
    say(about.get_help())


@click.command("completion", epilog='Example: eval "$(okstra completion bash)"')
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion_command(context: click.Context, shell: str) -> None:
    """Print the script that gives a shell Tab completion."""
    say(_SHELLS[shell](context.find_root().command, {}, "okstra", "_OKSTRA_COMPLETE").source())


def front_page(root: click.Group, context: click.Context) -> str:
    """The everyday commands, on one screen."""
    lines = ["Usage: okstra COMMAND …    Several coding agents, one checked answer.", ""]
    for title, names in FRONT_PAGE.items():
        for position, (name, summary) in enumerate(_summaries(root, context, names)):
            lines.append(f"{'' if position else title:9} {name:8} {summary}")
    return "\n".join([*lines, "More: okstra COMMAND --help, okstra help --all, okstra --version"])


def _full_list(root: click.Group, context: click.Context) -> str:
    parts = []
    for title, names in GROUPS.items():
        parts += [title, *(f"  {name:19} {summary}" for name, summary in _summaries(root, context, names)), ""]
    return "\n".join(parts).rstrip()


def no_such_command(word: str, names: Iterable[str]) -> Refused:
    if len(word.split()) > 1:
        return Refused("That is not a command.", f"To ask the agents: okstra run {shlex.quote(word)}")
    nearest = difflib.get_close_matches(word.lower(), list(names), n=1)
    guess = f"Did you mean `{nearest[0]}`? " if nearest else ""
    return Refused(f"There is no command “{word}”.", f"{guess}`okstra help --all` lists them all.")


def _summaries(root: click.Group, context: click.Context, names: Iterable[str]) -> list[tuple[str, str]]:
    commands = {name: root.get_command(context, name) for name in names}
    return [(name, command.get_short_help_str(200)) for name, command in commands.items() if command]
