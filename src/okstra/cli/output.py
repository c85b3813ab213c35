"""Printing text, JSON and tables. Everything goes through here, so that no text can drive the user's terminal."""

import json
import os
import re
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Sequence

import click

from okstra.store.catalog import Unreadable
from okstra.text import one_line, printable

NONE_READ = "No task could be read, so there is nothing to show."

_COLOURS = {"good": "green", "warn": "yellow", "bad": "red"}
_GAP = "  "
_NARROWEST_NAME = 12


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
    """Print prose, folded to the terminal's width. `first` opens it, and later lines hang under its end."""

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

    return shutil.get_terminal_size().columns


def say_next(command: str, reason: str) -> None:
    say(f"Next    {command}", bold=True)
    say_wrapped(reason, first=" " * 8)


def at_a_terminal() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty()


def can_redraw() -> bool:
    """Whether standard output is a screen that a live display can draw on."""
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def say_json(value: object, *, indent: int | None = 2) -> None:
    _write(json.dumps(value, indent=indent, default=str), err=False)


def complain(problem: str, fix: str = "") -> None:
    """Print an error. At a terminal it is folded, but a closing command stays whole so that it can be copied."""
    for line in (f"okstra: {problem}" + (f"\n{fix}" if fix else "")).split("\n"):
        if not sys.stderr.isatty() or len(line) <= columns():
            say(line, err=True)
            continue
        prose, *command = re.split(r"(?<=:)(?<!^okstra:) (?=okstra |git |uv |pipx |--|/)", line, maxsplit=1)
        say_wrapped(prose, err=True)
        if command:
            say(f"  {command[0]}", err=True)


def warn_of_skipped(skipped: Sequence[Unreadable]) -> None:
    """Name each task that could not be read."""
    for each in skipped:
        complain(f"Skipped {each.task.key}: {each.problem}")


def say_table(heads: Sequence[str], rows: Sequence[Sequence[object]], *, left: int = 1) -> None:
    """Print columns that fit the terminal, by narrowing the first. The first `left` are words, the rest figures."""
    cells = [list(heads), *([one_line(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(_display_width, column)) for column in zip(*cells, strict=True)]
    room = columns() - 1 - sum(widths[1:]) - len(_GAP) * (len(widths) - 1)
    widths[0] = min(widths[0], max(room, _NARROWEST_NAME))
    for number, row in enumerate(cells):
        fitted = (_fit(cell, widths[column], column < left) for column, cell in enumerate(row))
        say(_GAP.join(fitted).rstrip(), bold=number == 0)


def _fit(text: str, width: int, left: bool) -> str:
    """Pad or shorten `text` to `width`. It loses its middle, since names tend to differ at either end."""
    kept, shown = min(len(text), width), text
    while _display_width(shown) > width:
        kept -= 1
        shown = f"{text[: kept // 2]}…{text[len(text) - (kept - kept // 2) :]}"
    padding = " " * (width - _display_width(shown))
    return shown + padding if left else padding + shown


def _display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def _write(text: str, err: bool) -> None:
    try:
        click.echo(text, err=err)
    except BrokenPipeError:  # the reader has left, as `head` does; a run that is being paid for goes on
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())
