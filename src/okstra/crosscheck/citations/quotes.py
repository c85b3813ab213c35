"""Finding a quote in a file, once what was added in quoting is taken off."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from okstra.crosscheck.citations.places import LineRange
from okstra.crosscheck.evidence import Excerpt
from okstra.text import printable

_MOST_PIECES = 50
_FENCES = ("```", "~~~")
_GUTTER = re.compile(r"[ \t]*+(?:[>→❱][ ]*+)?(?:[\w./\\-]++:(?=[0-9]))?L?([0-9]{1,7})(?:[ ]*+[:|│→\t]|[-.)]?[ ]|-|$)")
_UNDERLINE = re.compile(r"[ \t]*+[|│](?:[ \t]*+[\^~_-].*)?\s*+")
_DIFF_HEADER = re.compile(r"@@ |--- \S|\+\+\+ \S|diff --git |index [0-9a-f]+\.\.|\\ No newline")
_ELIDED_LINE = re.compile(r"\s*+(?:(?:#|//|/\*|--|<!--)[ ]?(?:\.\.\.|…).*|[\[(]?(?:\.\.\.|…|⋮)[\])]?)\s*+")
# Dots that spread a value, as in `f(...args)`, are code.
_ELLIPSIS = re.compile(r"/\* ?(?:\.\.\.|…) ?\*/|\[(?:\.\.\.|…)\]|…|(?<![(\[{])(?<![,{] )\.{3,}|\.{3,}(?![\w.])")
# What an agent's tools show for bytes that are not UTF-8, with the letters that they make of the bytes beside them.
_UNDECODED = re.compile(r"(?<![^\x01-\x7f])(?=[^\x01-\x7f]*?[\0\ufffd])[^\x01-\x7f]++")
_LETTER_BEYOND_ASCII = re.compile(r"[^\0-\x7f]")
_AT_MOST_ONE_WORD = re.compile(r"\W*+(\w*+)\W*+")
_KEYWORDS = frozenset(
    "begin break catch continue default done else end esac except finally pass raise return then try".split()  # noqa: SIM905
)
CONTEXT_LINES = 2
EXCERPT_LINES = 24
EXCERPT_WIDTH = 200
# Pieces further apart than this, and than the cited range is long, are not one quote.
LONGEST_ELISION = 100
_LONG_LINE = 200  # a minified file is one line, so the distance is also measured in characters
_MOST_TRIES = 500
# Between these two characters a name or a number goes on. Scripts that leave no spaces have no such edges.
_WITHIN_WORD = re.compile(r"(?<=[A-Za-z0-9_])[A-Za-z0-9_]|(?<=[0-9])\.[0-9]|(?<=[0-9]\.)[0-9]")


class Piece(NamedTuple):
    text: str
    cut: bool = False
    """An ellipsis touches its end, so its last word may be part of a longer one."""


class Wording(NamedTuple):
    """Text that has to stand in the file: these pieces, in this order."""

    pieces: tuple[Piece, ...]
    begins_line: bool = False
    """A marker was taken off its front. It was code, unless the rest begins a line."""
    numbered: int | None = None
    """The first number in its gutter. On that very line, it is certainly a gutter."""
    shows_change: bool = False
    """One side of a diff that adds lines, which says nothing true unless it fits the code as it is now."""

    @property
    def slight(self) -> bool:
        return all(_is_slight(piece.text) for piece in self.pieces)


class Quote(NamedTuple):
    text: str
    wordings: tuple[Wording, ...]
    """The most literal first."""
    slight: bool
    """It could not tell one place from another."""


def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def read_quote(text: str) -> Quote:
    """List the wordings that a quote may stand for."""
    if not text.strip():
        return Quote("", (), slight=True)
    literal = Wording((Piece(fold(text)),))
    legible = text if text.isascii() and "\0" not in text else _UNDECODED.sub("…", text)
    lines = _unfenced(legible)
    unmarked = list(_unmarked(lines))
    plain = _wording(lines)
    # A file in Windows-1252 or the like is read as UTF-8, which leaves a mark for each letter beyond ASCII.
    single_byte = Wording((Piece(_LETTER_BEYOND_ASCII.sub("\ufffd", fold(text))),))
    wordings = dict.fromkeys([literal, plain, *unmarked, single_byte])
    slight = all(wording.slight for wording in unmarked or [plain])
    return Quote(text, () if plain.slight else tuple(each for each in wordings if not each.slight), slight)


def _unfenced(text: str) -> list[str]:
    code = text.strip()
    lines = code.split("\n")
    if len(lines) > 2 and code.startswith(_FENCES) and code.endswith(_FENCES):
        return lines[1:-1]
    return (code.strip("`") if code[0] == code[-1] == "`" else text).split("\n")


def _unmarked(lines: list[str]) -> Iterator[Wording]:
    if all(line.lstrip().startswith(">") for line in lines if line.strip()):
        yield _wording([line.lstrip()[1:] for line in lines])._replace(begins_line=True)
    yield from _diff_sides(lines)
    if numbered := _without_gutter(lines):
        first, code = numbered
        yield _wording(code)._replace(begins_line=True, numbered=first)
        yield from _diff_sides(code)


def _without_gutter(lines: list[str]) -> tuple[int, list[str]] | None:
    numbers: list[int] = []
    code: list[str] = []
    for line in lines:
        if gutter := _GUTTER.match(line):
            numbers.append(int(gutter[1]))
            skips_lines = len(numbers) > 1 and numbers[-1] > numbers[-2] + 1
            code += ["…"] * skips_lines + [line[gutter.end() :]]
        elif _ELIDED_LINE.fullmatch(line):
            code.append(line)
        elif line.strip() and not _UNDERLINE.fullmatch(line):
            return None
    return (numbers[0], code) if numbers else None


def _diff_sides(lines: list[str]) -> Iterator[Wording]:
    """Read a diff as its new side, then its old. A side that is only context proves nothing."""
    body = ["…" if _DIFF_HEADER.match(line) else line for line in lines]
    if not any(line.startswith(("+", "-")) for line in body):
        body = [line.lstrip() for line in body]
    markers = {line[:1] for line in body}
    for kept, dropped in ("+-", "-+"):
        if kept in markers:
            side = [line.removeprefix(kept) for line in body if not line.startswith(dropped)]
            yield _wording(side)._replace(begins_line=True, shows_change="+" in markers)


def _wording(lines: list[str]) -> Wording:
    text = "\n".join("…" if _ELIDED_LINE.fullmatch(line) else line for line in lines)
    *elided, last = _ELLIPSIS.split(text, _MOST_PIECES)
    pieces = [*(Piece(fold(part), cut=part[-1:].isalpha()) for part in elided), Piece(fold(last))]
    return Wording(tuple(piece for piece in pieces if piece.text))


def _is_slight(text: str) -> bool:
    """Whether it is only punctuation, around at most one keyword or very short name."""
    alone = _AT_MOST_ONE_WORD.fullmatch(text)
    return alone is not None and (alone[1] in _KEYWORDS or len(alone[1].encode()) < 3)


class Match(NamedTuple):
    lines: LineRange
    pieces: list[LineRange]
    column: int

    def stands_at(self, cited: LineRange) -> bool:
        """The quote lies within the cited lines, or shows them with more around."""
        inside = cited.first <= self.lines.first and self.lines.end <= cited.end
        around = self.lines.first <= cited.first and cited.end <= self.lines.end
        return inside or (around and any(piece.overlaps(cited) for piece in self.pieces))

    def distance(self, cited: LineRange) -> tuple[int, int, int]:
        apart = max(self.lines.first - cited.end, cited.first - self.lines.end, 0)
        return apart, abs(self.lines.first - cited.first), self.lines.first


class SourceFile:
    """A file's text, in which quotes are found whatever their white space."""

    def __init__(self, text: str) -> None:
        # Only \n ends a line, as for git and editors; `splitlines` would count form feeds too.
        self._lines = text.removesuffix("\n").split("\n") if text else []

    def has(self, lines: LineRange) -> bool:
        return lines.first >= 1 and lines.end <= len(self._lines)

    def nearest(self, wordings: Iterable[Wording], cited: LineRange) -> Match | None:
        elsewhere = []
        for wording in wordings:
            for match in self._on_either_side(wording, cited):
                if match.stands_at(cited):
                    return match
                elsewhere.append(match)
        return min(elsewhere, key=lambda match: match.distance(cited), default=None)

    def excerpt(self, lines: LineRange, column: int) -> Excerpt | None:
        """Cut out the lines with their context. `column` is where the quote begins, for a line too long to show."""
        if not self.has(LineRange(lines.first)):
            return None
        first = max(lines.first - CONTEXT_LINES, 1)
        shown = self._lines[first - 1 : min(lines.end + CONTEXT_LINES, first - 1 + EXCERPT_LINES)]
        clipped = [_clipped(line, column if number == lines.first else 0) for number, line in enumerate(shown, first)]
        return Excerpt(first_line=first, lines=clipped)

    @cached_property
    def _folded(self) -> tuple[str, list[int]]:
        """The text with its white space folded, and the offset in it at which each line starts."""
        lines = [line and line + " " for line in map(fold, self._lines)]
        return "".join(lines), [0, *accumulate(map(len, lines))]

    def _on_either_side(self, wording: Wording, cited: LineRange) -> Iterator[Match]:
        """The first match from the cited line on, and the last one before it."""
        text, starts = self._folded
        pivot = starts[min(max(cited.first - 1, 0), len(self._lines))]
        reach = max(LONGEST_ELISION, cited.end - cited.first)
        head = wording.pieces[0].text
        for offsets in (_after(text, head, pivot, len(text)), _before(text, head, pivot)):
            for offset in islice(offsets, _MOST_TRIES):
                if match := self._match(wording, offset, reach):
                    yield match
                    break

    def _match(self, wording: Wording, offset: int, reach: int) -> Match | None:
        text, starts = self._folded
        line = bisect_right(starts, offset)
        column = offset - starts[line - 1]
        head, *others = wording.pieces
        if not _is_whole(text, head, offset) or (wording.begins_line and column and line != wording.numbered):
            return None
        end = offset + len(head.text)
        spans = [LineRange(line, bisect_right(starts, end - 1))]
        for piece in others:
            last_start = min(starts[min(spans[-1].end + reach, len(self._lines))] - 1, end + reach * _LONG_LINE)
            limit = last_start + len(piece.text)
            offsets = islice(_after(text, piece.text, end, limit), _MOST_TRIES)
            start = next((each for each in offsets if _is_whole(text, piece, each)), None)
            if start is None:
                return None
            end = start + len(piece.text)
            spans.append(LineRange(bisect_right(starts, start), bisect_right(starts, end - 1)))
        return Match(LineRange(line, spans[-1].end if spans[-1].end > line else None), spans, column)


def _is_whole(text: str, piece: Piece, offset: int) -> bool:
    """Whether the piece begins and ends at the edges of words: `x = 1` is not a quote of `max = 10`."""
    return not _WITHIN_WORD.match(text, offset) and (
        piece.cut or not _WITHIN_WORD.match(text, offset + len(piece.text))
    )


def _after(text: str, piece: str, start: int, end: int) -> Iterator[int]:
    while (start := text.find(piece, start, end)) >= 0:
        yield start
        start += 1


def _before(text: str, piece: str, start: int) -> Iterator[int]:
    while (start := text.rfind(piece, 0, start - 1 + len(piece))) >= 0:
        yield start


def _clipped(line: str, column: int) -> str:
    if len(line) <= EXCERPT_WIDTH:
        return line if line.isprintable() else printable(line)
    start = max(column - EXCERPT_WIDTH // 4, 0)
    end = start + EXCERPT_WIDTH
    return "…" * (start > 0) + printable(line[start:end]) + "…" * (end < len(line))
