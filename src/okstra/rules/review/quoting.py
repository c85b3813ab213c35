"""Keeping what a finding quotes from the code, which may be a secret, out of what is shared.

A quoted piece gives way to a mark with its digest. Whoever has the code can put it back, and nobody else reads it.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from okstra.model.review import Known
from okstra.rules.review.anchors import fingerprint

_SHORTEST = 4
_WORD = re.compile(rf"\w{{{_SHORTEST},}}")
_STRING = re.compile(r"""(["'`])(.*?)\1""")
_VALUE = re.compile(r"""["'`]([^\s"'`]+)["'`]|[=:] ?([^\s"'`()]+)$""")
_LIKE_A_KEY = re.compile(r"(?=\D*\d)(?=\d*\D)\w{8,}")
_MARK = re.compile(r"‹[0-9a-f]{8}›")


def quoted_in(text: str, cited: Sequence[str], values: Sequence[Collection[str]] = ()) -> list[str]:
    """The pieces of `text` that are in the cited lines, are among the `values` of their files, or look like a key."""
    pieces, words = set(_pieces(cited)), set(_WORD.findall(text))
    risky = {word for word in words if _LIKE_A_KEY.match(word) or any(word in each for each in values)}
    return sorted(risky | {piece for piece in pieces if piece in (words if _WORD.fullmatch(piece) else text)})


def values_in(lines: Iterable[str]) -> set[str]:
    """The words of each string without a space, and of each bare value that a line assigns."""
    return {word for line in lines for found in _VALUE.findall(line) for word in _WORD.findall("".join(found))}


def pieces_by_mark(lines: Sequence[str]) -> dict[str, str]:
    return {_mark(piece): piece for piece in set(_pieces(lines))}


def masked(known: Known) -> Known:
    longest_first = sorted(filter(None, known.quoted), key=len, reverse=True)
    pattern = "|".join(rf"\b{each}\b" if _WORD.fullmatch(each) else re.escape(each) for each in longest_first)
    if not pattern:
        return known
    title, detail = (re.sub(pattern, lambda found: _mark(found[0]), text) for text in (known.title, known.detail))
    return known.but(title=title, detail=detail, quoted=[])


def is_masked(known: Known) -> bool:
    return bool(_MARK.search(known.title + known.detail))


def unmasked(known: Known, pieces: Mapping[str, str]) -> Known:
    """With the pieces put back for their marks. One that is no longer in the code becomes `…`."""
    title, detail = (_MARK.sub(lambda mark: pieces.get(mark[0], "…"), text) for text in (known.title, known.detail))
    found = {pieces[mark] for mark in _MARK.findall(known.title + known.detail) if mark in pieces}
    return known.but(title=title, detail=detail, quoted=sorted({*known.quoted, *found}))


def _pieces(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        strings = (content for _, content in _STRING.findall(line))
        yield from (piece for piece in (line, *strings, *_WORD.findall(line)) if len(piece) >= _SHORTEST)


def _mark(piece: str) -> str:
    return f"‹{fingerprint(piece, size=8)}›"
