"""Finding the code that a finding cites again, from digests alone, after it has moved."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

from okstra.crosscheck.evidence import Evidence
from okstra.model.base import replace
from okstra.model.code import Files
from okstra.review.records import Anchor, KnownFinding
from okstra.text import digest

K = TypeVar("K", bound=KnownFinding)

_WIDTH_IN_0_1 = 300
# What may stand at any depth without opening a block: a bracket, a comment, a directive.
_NO_HEADING = tuple(")]{}#/*")
_CONTROL_FLOW = re.compile(r"(?:if|elif|else|for|while|do|try|except|catch|finally|with|switch|match)\b")
_PARAMETERS = re.compile(r"""\([^()'"]*\)(?=[^()]*$)""")
_SHORTEST = 4
_WORD = re.compile(rf"\w{{{_SHORTEST},}}")
_STRING = re.compile(r"""(["'`])(.*?)\1""")
_VALUE = re.compile(r"""["'`]([^\s"'`]+)["'`]|[=:] ?([^\s"'`()]+)$""")
_LIKE_A_KEY = re.compile(r"(?=\D*\d)(?=\d*\D)\w{8,}")
_MARK = re.compile(r"‹[0-9a-f]{8}›")


class Span(NamedTuple):
    """Where cited code stands in this review. It counts the lines that are not blank; a whole file has no length."""

    path: str
    deleted: bool
    start: int = -1
    length: int = 0

    @property
    def rows(self) -> range:
        return range(self.start, self.start + max(self.length, 1))

    def overlaps(self, other: "Span") -> bool:
        return self[:2] == other[:2] and (self.start in other.rows or other.start in self.rows)


class _Copies:
    """The starts of the same lines in one scope."""

    def __init__(self) -> None:
        self.starts: list[int] = []
        self.by_neighbours: dict[str, list[int]] = defaultdict(list)


class FoldedFile:
    """One file without its blank lines, and with white space folded."""

    def __init__(self, text: str) -> None:
        kept = [(number, line.expandtabs()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        self.digest = digest(text)
        self.numbers = [number for number, _ in kept]
        self.lines = [" ".join(line.split()) for _, line in kept]
        self._depths = [len(line) - len(line.lstrip()) for _, line in kept]
        self._copies = cache(self._search)

    def anchor(self, start: int, length: int) -> Anchor:
        opening, (content, scope) = _opening(self.lines[start]), self._key(start, length, scoped=True)
        copies, neighbours = self._copies(opening, length, True)[content, scope], self._neighbours(start, length)
        return Anchor(
            line=self.numbers[start],
            length=length,
            digest=content,
            opening=opening,
            scope=scope,
            copies=len(copies.starts),
            position=bisect_left(copies.starts, start),
            neighbours=neighbours if len(copies.by_neighbours[neighbours]) == 1 else "",
        )

    def find(self, anchor: Anchor) -> int | None:
        """Where the anchor's lines start. None if they have changed, or cannot be told from a copy."""
        copies = self._copies_of(anchor)
        if len(between := copies.by_neighbours.get(anchor.neighbours, [])) == 1:
            return between[0]
        if len(copies.starts) == anchor.copies and 0 <= anchor.position < anchor.copies:
            return copies.starts[anchor.position]
        return None

    def count(self, anchor: Anchor) -> int:
        return len(self._copies_of(anchor).starts)

    def _copies_of(self, anchor: Anchor) -> _Copies:
        return self._copies(anchor.opening, anchor.length, anchor.scope is not None)[anchor.digest, anchor.scope]

    def _search(self, opening: str, length: int, scoped: bool) -> Mapping[tuple[str, str | None], _Copies]:
        found: dict[tuple[str, str | None], _Copies] = defaultdict(_Copies)
        for start in self._by_opening.get(opening, []):
            copies = found[self._key(start, length, scoped=scoped)]
            copies.starts.append(start)
            copies.by_neighbours[self._neighbours(start, length)].append(start)
        return found

    def _key(self, start: int, length: int, *, scoped: bool) -> tuple[str, str | None]:
        """The digests of some lines and of their scope. How they nest counts, and how wide the indent is does not."""
        lines, depths = self.lines[start : start + length], self._depths[start : start + length]
        if not scoped:
            return fingerprint(*(line[:_WIDTH_IN_0_1] for line in lines)), None
        levels = sorted(set(depths))
        return fingerprint(*lines, str([levels.index(depth) for depth in depths])), self._scopes[start]

    def _neighbours(self, start: int, length: int) -> str:
        before, after = self.lines[max(start - 1, 0) : start], self.lines[start + length : start + length + 1]
        return fingerprint("".join(before), "".join(after), size=8)

    @cached_property
    def _by_opening(self) -> Mapping[str, list[int]]:
        starts = defaultdict(list)
        for start, line in enumerate(self.lines):
            starts[_opening(line)].append(start)
        return starts

    @cached_property
    def _scopes(self) -> list[str]:
        """For each line, a digest of the less indented lines that it stands under, but for control flow."""
        scopes = []
        headings, in_a_string = [(-1, "")], False
        for line, depth in zip(self.lines, self._depths, strict=True):
            around = len(headings) if in_a_string else bisect_left(headings, depth, key=lambda heading: heading[0])
            scopes.append(scope := headings[around - 1][1])
            if not (in_a_string or line.startswith(_NO_HEADING)):
                inside = scope if _CONTROL_FLOW.match(line) else fingerprint(scope, _PARAMETERS.sub("", line), size=8)
                headings[around:] = [(depth, inside)]
            in_a_string ^= line.count('"""') % 2 == 1
        return scopes


class ChangedCode:
    """The code on both sides of a review. `renamed` gives files' later names, and `added` lists the new files."""

    def __init__(self, head: Files, base: Files, renamed: Mapping[str, str] = {}, added: Sequence[str] = ()) -> None:
        self.added = added
        self._sides, self._renamed = (head, base), renamed
        self._read = cache(self._load)

    def code(self, path: str, deleted: bool = False) -> FoldedFile:
        """A file at the head, or at the base for what was deleted; empty if it is not there."""
        return self._read(path, deleted) or _NOTHING

    def has(self, path: str, deleted: bool = False) -> bool:
        return self._read(path, deleted) is not None

    def lines(self, span: Span) -> list[str]:
        return self.code(span.path, span.deleted).lines[span.start : span.start + span.length]

    def numbers(self, span: Span) -> tuple[int | None, int | None]:
        """Its first and last line; a whole file has none."""
        numbers = self.code(span.path, span.deleted).numbers
        return (numbers[span.start], numbers[span.rows[-1]]) if span.length else (None, None)

    def cited(self, evidence: Iterable[Evidence]) -> list[Span]:
        """The places of those citations that hold."""
        sound = (each for each in evidence if not each.status.wrong and self.has(each.path, each.side == "base"))
        return list(dict.fromkeys(map(self._span, sound)))

    def anchor(self, span: Span) -> Anchor:
        if not span.length:
            return Anchor(path=span.path, deleted=span.deleted, file_digest=self._at_head(span.path).digest)
        anchor = self.code(span.path, span.deleted).anchor(span.start, span.length)
        return replace(anchor, path=span.path, deleted=span.deleted)

    def find(self, anchor: Anchor) -> Span | None:
        path = self.path_of(anchor.path, anchor.deleted)
        if not anchor.length:
            return Span(path, anchor.deleted)
        start = self.code(path, anchor.deleted).find(anchor)
        return None if start is None else Span(path, anchor.deleted, start, anchor.length)

    def has_changed(self, anchor: Anchor) -> bool:
        """Whether the anchor's code has changed. Deleted lines have changed when they are back."""
        code = self._at_head(anchor.path)
        if not anchor.length:
            return code.digest != anchor.file_digest
        return code.count(anchor) >= anchor.copies if anchor.deleted else code.find(anchor) is None

    def path_of(self, path: str, deleted: bool = False) -> str:
        """The name that a file has now."""
        seen = set()
        while path in self._renamed and path not in seen and not self.has(path, deleted):
            seen.add(path)
            path = self._renamed[path]
        return path

    def _at_head(self, path: str) -> FoldedFile:
        return self.code(self.path_of(path))

    def _span(self, place: Evidence) -> Span:
        whole = Span(place.path, place.side == "base")
        numbers, first = self.code(whole.path, whole.deleted).numbers, place.line or 0
        start, stop = bisect_left(numbers, first), bisect_right(numbers, place.end_line or first)
        return whole._replace(start=start, length=stop - start) if stop > start else whole

    def _load(self, path: str, deleted: bool) -> FoldedFile | None:
        text = self._sides[deleted].text(path)
        return None if text is None else FoldedFile(text)


_NOTHING = FoldedFile("")


def fingerprint(*parts: str, size: int = 16) -> str:
    return digest("\n".join(parts))[:size]


def without_code(anchor: Anchor) -> Anchor:
    """An anchor from version 0.1, with digests in the place of its lines."""
    code = anchor.code
    return (
        replace(anchor, code=[], length=len(code), opening=_opening(code[0]), digest=fingerprint(*code))
        if code
        else anchor
    )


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


def masked(known: K) -> K:
    """Replace each piece that a finding quotes from the code with a mark made of its digest."""
    longest_first = sorted(filter(None, known.quoted), key=len, reverse=True)
    pattern = "|".join(rf"\b{each}\b" if _WORD.fullmatch(each) else re.escape(each) for each in longest_first)
    if not pattern:
        return known
    title, detail = (re.sub(pattern, lambda found: _mark(found[0]), text) for text in (known.title, known.detail))
    return replace(known, title=title, detail=detail, quoted=[])


def is_masked(known: KnownFinding) -> bool:
    return bool(_MARK.search(known.title + known.detail))


def unmasked(known: K, pieces: Mapping[str, str]) -> K:
    """Put the pieces back for their marks. One that is no longer in the code becomes `…`."""
    title, detail = (_MARK.sub(lambda mark: pieces.get(mark[0], "…"), text) for text in (known.title, known.detail))
    found = {pieces[mark] for mark in _MARK.findall(known.title + known.detail) if mark in pieces}
    return replace(known, title=title, detail=detail, quoted=sorted({*known.quoted, *found}))


def _opening(line: str) -> str:
    return fingerprint(line[:_WIDTH_IN_0_1], size=4)


def _pieces(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        strings = (content for _, content in _STRING.findall(line))
        yield from (piece for piece in (line, *strings, *_WORD.findall(line)) if len(piece) >= _SHORTEST)


def _mark(piece: str) -> str:
    return f"‹{fingerprint(piece, size=8)}›"
