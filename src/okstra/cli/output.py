"""Printing. Everything goes through here, so that no text can drive the user's terminal."""

import json
import os
import re
import sys

import click

from okstra.text import printable

_COLOURS = {"good": "green", "warn": "yellow", "bad": "red"}


def say(text: str = "", *, err: bool = False, tone: str = "neutral", bold: bool = False) -> None:
    plain = printable(text)
    styled = (tone in _COLOURS or bold) and not os.environ.get("NO_COLOR")
    _write(click.style(plain, fg=_COLOURS.get(tone), bold=bold or None) if styled else plain, err)


def say_wrapped(
    text: str,
    *,
    first: str = "",
    indent: int | None = None,
    tone: str = "neutral",
    bold: bool = False,
    err: bool = False,
) -> None:
    """Prose, folded to the terminal's width. `first` opens it, and later lines hang under its end."""
    import textwrap

    width = min(columns(), 100) - 1
    hang = " " * (len(first) if indent is None else indent)
    for paragraph in printable(text).splitlines() or [""]:
        folded = textwrap.fill(
            paragraph,
            width,
            initial_indent=first,
            subsequent_indent=hang,
            break_long_words=False,
            break_on_hyphens=False,
        )
        say(folded, tone=tone, bold=bold, err=err)
        first = hang


def columns() -> int:
    import shutil

    return shutil.get_terminal_size().columns


def say_next(command: str, reason: str) -> None:
    say(f"Next    {command}", bold=True)
    say_wrapped(reason, first=" " * 8)


def can_redraw() -> bool:
    """Whether standard output is a screen that a live display can draw on."""
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def say_json(value: object, *, indent: int | None = 2) -> None:
    _write(json.dumps(value, indent=indent, default=str), err=False)


def complain(problem: str, fix: str = "") -> None:
    """Folded at a terminal, where a closing command stays whole so that it can be copied."""
    for line in (f"okstra: {problem}" + (f"\n{fix}" if fix else "")).split("\n"):
        if not sys.stderr.isatty() or len(line) <= columns():
            say(line, err=True)
            continue
        prose, *command = re.split(r"(?<=:)(?<!^okstra:) (?=okstra |git |uv |pipx |--|/)", line, maxsplit=1)
        say_wrapped(prose, err=True)
        if command:
            say(f"  {command[0]}", err=True)


def _write(text: str, err: bool) -> None:
    try:
        click.echo(text, err=err)
    except BrokenPipeError:  # the reader has left, as `head` does; a run that is being paid for goes on
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())
