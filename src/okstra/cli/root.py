"""The `okstra` group: it finds commands by their module's name, and turns every error into words."""

import importlib
import io
import os
import signal
import sys

import click

from okstra import __version__
from okstra.cli import commands
from okstra.cli.output import complain, say
from okstra.model.errors import OkstraError, explained


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        import pkgutil

        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not cmd_name.replace("-", "").isalpha():
            return None
        module = f"{commands.__name__}.{cmd_name.replace('-', '_')}"
        try:
            command: click.Command = importlib.import_module(module).command
        except ModuleNotFoundError as error:
            if error.name != module:
                raise
            return None
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not (ctx.resilient_parsing or args[0].startswith("-") or self.get_command(ctx, args[0])):
            from okstra.cli.help_pages import no_such_command

            raise no_such_command(args[0], self.list_commands(ctx))
        return super().resolve_command(ctx, args)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from okstra.cli.help_pages import front_page

        formatter.write(front_page(self, ctx))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="okstra %(version)s")
def okstra() -> None:
    """Give a task to several coding agents, check their evidence, and report what survives."""


@okstra.result_callback()
def _exit_with(code: int | None) -> None:
    """A command may return its exit code."""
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
        told = explained(error)
        complain(told.problem, told.fix)
        sys.exit(told.exit_code)
