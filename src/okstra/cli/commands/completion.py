import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from okstra.cli.output import say

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command("completion", epilog='Example: eval "$(okstra completion bash)"')
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that gives a shell Tab completion."""
    say(_SHELLS[shell](context.find_root().command, {}, "okstra", "_OKSTRA_COMPLETE").source())
