"""The front page, which fits one screen, and the list of every command."""

from collections.abc import Iterable

import click

from okstra.model.errors import Refused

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
