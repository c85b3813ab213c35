"""The front page, which fits one screen, and the list of every command."""

import importlib
import io
import os
import signal
import sys
from collections.abc import Iterable

import click

from okstra import __version__
from okstra.cli import commands
from okstra.cli.output import complain, say
from okstra.model.errors import OkstraError, Refused, explained

GROUPS = {
    "Ask": ("run", "review", "check"),
    "Continue": ("next", "answer", "approve", "revise", "dismiss", "resume", "cancel"),
    "Look": ("status", "report", "stats", "ui"),
    "Set up": ("demo", "doctor", "config", "trust", "install", "clean"),
}


def front_page(root: click.Group, context: click.Context) -> str:
    lines = ["Usage: okstra COMMAND …    Several coding agents, one checked answer.", ""]
    for title, names in GROUPS.items():
        for position, (name, summary) in enumerate(_summaries(root, context, names)):
            lines.append(f"{'' if position else title:9} {name:8} {summary}")
    return "\n".join([*lines, "More: okstra COMMAND --help, okstra help --all, okstra --version"])


def every_command(root: click.Group, context: click.Context) -> str:
    grouped = {name for names in GROUPS.values() for name in names}
    rest = [name for name in root.list_commands(context) if name not in grouped]
    parts = []
    for title, names in (GROUPS | {"More": tuple(rest)}).items():
        parts += [title, *(f"  {name:19} {summary}" for name, summary in _summaries(root, context, names)), ""]
    return "\n".join(parts).rstrip()


def no_such_command(word: str, names: Iterable[str]) -> Refused:
    import difflib
    import shlex

    if len(word.split()) > 1:
        return Refused("That is not a command.", f"To ask the agents: okstra run {shlex.quote(word)}")
    nearest = difflib.get_close_matches(word.lower(), list(names), n=1)
    guess = f"Did you mean `{nearest[0]}`? " if nearest else ""
    return Refused(f"There is no command “{word}”.", f"{guess}`okstra help --all` lists them all.")


def _summaries(root: click.Group, context: click.Context, names: Iterable[str]) -> list[tuple[str, str]]:
    commands = {name: root.get_command(context, name) for name in names}
    return [(name, command.get_short_help_str(200)) for name, command in commands.items() if command]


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
            raise no_such_command(args[0], self.list_commands(ctx))
        return super().resolve_command(ctx, args)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:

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
