"""One file's text: where a quote stands in it, and what its lines really say."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from okstra.model.evidence import Excerpt
from okstra.rules.citations.places import Lines
from okstra.rules.citations.quotes import Piece, Wording, fold_lines
from okstra.rules.text import printable

CONTEXT_LINES = 2
EXCERPT_LINES = 24
EXCERPT_WIDTH = 200
# Pieces further apart than this, and than the cited range is long, are not one quote.
LONGEST_ELISION = 100
_LONG_LINE = 200  # a minified file is one line, so the distance is also measured in characters
_MOST_TRIES = 500
# Between these two characters a name or a number goes on. Scripts that leave no spaces have no such edges.
_WITHIN_WORD = re.compile(r"(?<=[A-Za-z0-9_])[A-Za-z0-9_]|(?<=[0-9])\.[0-9]|(?<=[0-9]\.)[0-9]")


class Match(NamedTuple):
    lines: Lines
    pieces: list[Lines]
    column: int

    def stands_at(self, cited: Lines) -> bool:
        """The quote lies within the cited lines, or shows them with more around."""
        inside = cited.first <= self.lines.first and self.lines.end <= cited.end
        around = self.lines.first <= cited.first and cited.end <= self.lines.end
        return inside or (around and any(piece.overlaps(cited) for piece in self.pieces))

    def distance(self, cited: Lines) -> tuple[int, int, int]:
        apart = max(self.lines.first - cited.end, cited.first - self.lines.end, 0)
        return apart, abs(self.lines.first - cited.first), self.lines.first


class Source:
    def __init__(self, text: str) -> None:
        # Only \n ends a line, as for git and editors; `splitlines` would count form feeds too.
        self._lines = text.removesuffix("\n").split("\n") if text else []

    def has(self, lines: Lines) -> bool:
        return lines.first >= 1 and lines.end <= len(self._lines)

    def nearest(self, wordings: Iterable[Wording], cited: Lines) -> Match | None:
        elsewhere = []
        for wording in wordings:
            for match in self._on_either_side(wording, cited):
                if match.stands_at(cited):
                    return match
                elsewhere.append(match)
        return min(elsewhere, key=lambda match: match.distance(cited), default=None)

    def excerpt(self, lines: Lines, column: int) -> Excerpt | None:
        """`column` is where the quote begins, which matters on a line too long to show."""
        if not self.has(Lines(lines.first)):
            return None
        first = max(lines.first - CONTEXT_LINES, 1)
        shown = self._lines[first - 1 : min(lines.end + CONTEXT_LINES, first - 1 + EXCERPT_LINES)]
        clipped = [_clipped(line, column if number == lines.first else 0) for number, line in enumerate(shown, first)]
        return Excerpt(first_line=first, lines=clipped)

    @cached_property
    def _folded(self) -> tuple[str, list[int]]:
        """The text with its white space folded, and the offset in it at which each line starts."""
        lines = [line and line + " " for line in fold_lines(self._lines)]
        return "".join(lines), [0, *accumulate(map(len, lines))]

    def _on_either_side(self, wording: Wording, cited: Lines) -> Iterator[Match]:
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
        spans = [Lines(line, bisect_right(starts, end - 1))]
        for piece in others:
            last_start = min(starts[min(spans[-1].end + reach, len(self._lines))] - 1, end + reach * _LONG_LINE)
            limit = last_start + len(piece.text)
            offsets = islice(_after(text, piece.text, end, limit), _MOST_TRIES)
            start = next((each for each in offsets if _is_whole(text, piece, each)), None)
            if start is None:
                return None
            end = start + len(piece.text)
            spans.append(Lines(bisect_right(starts, start), bisect_right(starts, end - 1)))
        return Match(Lines(line, spans[-1].end if spans[-1].end > line else None), spans, column)


def _is_whole(text: str, piece: Piece, offset: int) -> bool:
    """`x = 1` is not a quote of `max = 10`."""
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
