import click

from okstra.cli.output import say
from okstra.cli.root import every_command, no_such_command


@click.command("help", epilog="Example: okstra help --all")
@click.argument("names", metavar="[COMMAND]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="List every command.")
@click.pass_context
def command(context: click.Context, names: tuple[str, ...], everything: bool) -> None:
    """Show help for okstra or for one command."""
    about = context.find_root()
    if everything and isinstance(about.command, click.Group):
        say(every_command(about.command, about))
        return
    for name in names:
        group = about.command if isinstance(about.command, click.Group) else click.Group()
        found = group.get_command(about, name)
        if found is None:
            raise no_such_command(name, group.list_commands(about))
        about = click.Context(found, parent=about, info_name=name)
    say(about.get_help())
