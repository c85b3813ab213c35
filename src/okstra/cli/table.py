"""Columns that fit the terminal."""

import shutil
import unicodedata
from collections.abc import Sequence

from okstra.cli.output import say
from okstra.text import one_line

_GAP = "  "
_NARROWEST_NAME = 12


def say_table(heads: Sequence[str], rows: Sequence[Sequence[object]], *, left: int = 1) -> None:
    """The first `left` columns are words and the rest figures. The first gives way where room is short."""
    cells = [list(heads), *([one_line(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    room = shutil.get_terminal_size().columns - 1 - sum(widths[1:]) - len(_GAP) * (len(widths) - 1)
    widths[0] = min(widths[0], max(room, _NARROWEST_NAME))
    for number, row in enumerate(cells):
        fitted = (_fit(cell, widths[column], column < left) for column, cell in enumerate(row))
        say(_GAP.join(fitted).rstrip(), bold=number == 0)


def _fit(text: str, width: int, left: bool) -> str:
    """Names tend to differ at either end, so it is the middle that goes."""
    kept, shown = min(len(text), width), text
    while _width(shown) > width:
        kept -= 1
        shown = f"{text[: kept // 2]}…{text[len(text) - (kept - kept // 2) :]}"
    padding = " " * (width - _width(shown))
    return shown + padding if left else padding + shown


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)
