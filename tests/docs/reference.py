"""Writes docs/reference/commands.md from the commands themselves: `make docs`."""

import inspect
import re

import click

from tests.support.commands import every_command
from tests.support.world import CHECKOUT

PAGE = CHECKOUT / "docs/reference/commands.md"
OPENING = """\
# Commands

<!-- Written by `make docs`. To change it, change the command's help. -->

`okstra COMMAND --help` prints the same. For Tab completion, see [`okstra completion`](#okstra-completion).
"""


def page():
    commands = list(every_command())
    index = [
        f"| {_link(each)} | {each.command.get_short_help_str(200)} |" for each in commands if not each.parent.parent
    ]
    by_run = _flags(next(each for each in commands if each.command_path == "okstra run"))
    sections = [_section(each, {} if each.command_path == "okstra run" else by_run) for each in commands]
    return "\n".join([OPENING, "| Command | |", "|---|---|", *index, "", *sections])


def _link(context):
    return f"[`{context.info_name}`](#{context.command_path.replace(' ', '-')})"


def _section(context, by_run):
    command = context.command
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    parts = [
        f"{'###' if context.parent.parent else '##'} {context.command_path}",
        f"```text\n{usage}\n```",
        inspect.cleandoc(command.help).replace("\b\n", ""),
        *_table(_flags(context), by_run),
        f"Example: `{command.epilog.removeprefix('Example: ')}`",
    ]
    return "\n\n".join(parts) + "\n"


def _flags(context):
    options = [each for each in context.command.params if isinstance(each, click.Option)]
    return dict(filter(None, (option.get_help_record(context) for option in options)))


def _table(flags, by_run):
    """A flag that means what it does for `okstra run` is explained there, once."""
    shared = [flag for flag in flags if by_run.get(flag) == flags[flag]]
    rows = [f"| `{_cell(flag)}` | {_cell(text)} |" for flag, text in flags.items() if flag not in shared]
    if rows:
        yield "\n".join(["| Flag | |", "|---|---|", *rows])
    if shared:
        yield f"As for [`run`](#okstra-run): {', '.join(f'`{flag.split()[0]}`' for flag in shared)}."


def _cell(text):
    return re.sub(r"\s+", " ", text).replace("|", r"\|")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
