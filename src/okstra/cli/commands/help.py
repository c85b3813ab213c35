import click

from okstra.cli.help_pages import every_command
from okstra.cli.output import say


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
        found = about.command.get_command(about, name) if isinstance(about.command, click.Group) else None
        if found is None:
            raise click.UsageError(f"There is no command “{name}”; `okstra help --all` lists them.")
        about = click.Context(found, parent=about, info_name=name)
    say(about.get_help())
