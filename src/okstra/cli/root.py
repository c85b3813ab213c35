"""The root command: it finds the subcommand, and turns each way of ending into a message and an exit code."""

import io
import os
import signal
import sys

import click

from okstra import __version__
from okstra.cli import commands
from okstra.cli.commands.help import front_page, no_such_command
from okstra.cli.output import complain, say
from okstra.model.errors import OkstraError, explained


class _LazyGroup(click.Group):
    """Imports a command's module only when that command is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(commands.MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return commands.load(cmd_name) if cmd_name in commands.MODULES else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not (ctx.resilient_parsing or args[0].startswith("-") or self.get_command(ctx, args[0])):
            raise no_such_command(args[0], self.list_commands(ctx))
        return super().resolve_command(ctx, args)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write(front_page(self, ctx))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="okstra %(version)s")
def okstra() -> None:
    """Give a task to several coding agents, check their evidence, and report what survives."""


@okstra.result_callback()
def _exit_with(code: int | None) -> None:
    """Exit with the code that the command returned, if any."""
    sys.exit(code or 0)


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a terminal that cannot show a character must not end a run
    try:
        sys.exit(okstra.main(prog_name="okstra", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        say(error.format_message())
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        if os.environ.get("OKSTRA_DEBUG") and not isinstance(error, OkstraError | OSError):
            raise
        failure = explained(error)
        complain(failure.problem, failure.fix)
        sys.exit(failure.exit_code)
