"""What a quote may stand for, once what was added in quoting is taken off."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

_MOST_PIECES = 50
_FENCES = ("```", "~~~")
_MARKED_LINE = re.compile(r"\n[ \t]*+(?:[-+>→❱`~]|L?[0-9]|[\w./\\-]++:[0-9])")
_GUTTER = re.compile(r"[ \t]*+(?:[>→❱][ ]*+)?(?:[\w./\\-]++:(?=[0-9]))?L?([0-9]{1,7})(?:[ ]*+[:|│→\t]|[-.)]?[ ]|-|$)")
_UNDERLINE = re.compile(r"[ \t]*+[|│](?:[ \t]*+[\^~_-].*)?\s*+")
_DIFF_HEADER = re.compile(r"@@ |--- \S|\+\+\+ \S|diff --git |index [0-9a-f]+\.\.|\\ No newline")
_ELIDED_LINE = re.compile(r"\s*+(?:(?:#|//|/\*|--|<!--)[ ]?(?:\.\.\.|…).*|[\[(]?(?:\.\.\.|…|⋮)[\])]?)\s*+")
# Dots that spread a value, as in `f(...args)`, are code.
_ELLIPSIS = re.compile(r"/\* ?(?:\.\.\.|…) ?\*/|\[(?:\.\.\.|…)\]|…|(?<![(\[{])(?<![,{] )\.{3,}|\.{3,}(?![\w.])")
# What an agent's tools show for bytes that are not UTF-8, with the letters that they make of the bytes beside them.
_UNDECODED = re.compile(r"(?<![^\x01-\x7f])(?=[^\x01-\x7f]*?[\0\ufffd])[^\x01-\x7f]++")
_AT_MOST_ONE_WORD = re.compile(r"\W*+(\w*+)\W*+")
_KEYWORDS = frozenset(
    "begin break catch continue default done else end esac except finally pass raise return then try".split()  # noqa: SIM905
)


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


def fold_lines(lines: Iterable[str]) -> Iterator[str]:
    """As `fold` does to each, but a file's worth at a time."""
    return map(" ".join, map(str.split, map(partial(unicodedata.normalize, "NFC"), lines)))


def read_quote(text: str) -> Quote:
    if not text.strip():
        return Quote("", (), slight=True)
    literal = Wording((Piece(fold(text)),))
    legible = text if text.isascii() and "\0" not in text else _UNDECODED.sub("…", text)
    if not ("..." in legible or "…" in legible or "⋮" in legible or _MARKED_LINE.search("\n" + text)):  # as most are
        slight = _is_slight(text)
        return Quote(text, () if slight else (literal,), slight)
    lines = _unfenced(legible)
    unmarked = list(_unmarked(lines))
    plain = _wording(lines)
    wordings = dict.fromkeys([literal, plain, *unmarked])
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
    """The new side, then the old. A side with no line of its own is only context, and proves nothing."""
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
    """Punctuation, around at most one keyword or very short name."""
    alone = _AT_MOST_ONE_WORD.fullmatch(text)
    return alone is not None and (alone[1] in _KEYWORDS or len(alone[1].encode()) < 3)
