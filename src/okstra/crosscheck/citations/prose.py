"""Finding the citations in running text, and the code block that each one quotes."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Protocol

from markdown_it.token import Token

from okstra.crosscheck.citations.places import Mention, hosted_paths, is_local_url, looks_like_file, mentions
from okstra.model.markdown import block_parser

_LONGEST_WIDENING = 160
_MOST_WIDENINGS = 12
_NAME_START = re.compile(r"""(?<![^\s`'"“‘*(\[<=:：，、])\S""")
# What can run into the front of a name: `在cart.py`, `_cart.py` in emphasis, `total@cart.js` in a stack frame.
_RUN_IN = re.compile(r"[^\x00-\x7f]|[_+@-]+|\.{3,}")
_PORT = re.compile(r"[0-9]+/")
_LINK_TARGET = re.compile(r"[`*]{0,3}\]\(<?([^\s()<>]{1,600})>?\)")
# Fences are read apart from lists, because people and models indent them carelessly there.
_FENCES = block_parser("fence", "blockquote")
_BULLET_BEFORE_FENCE = re.compile(r"(?m)^ *+[-*] (?=```|~~~)")
_INDENTED_CODE = block_parser("code", "fence", "blockquote", "list", "heading")
_MOST_BLANK_LINES = 3
_NEW_SENTENCE = re.compile(r"[.!?]\s+\w")
_PROPOSAL = re.compile(
    r"\b(?:should|could|instead|replace|rewrite|fix|change|becomes?|suggest\w*|consider|try|add|output|prints)\b", re.I
)
_LONGEST_LEAD_IN = 400


class KnownPaths(Protocol):
    def is_file(self, spelled: str) -> bool: ...

    def ends_a_path(self, spelled: str) -> bool: ...

    def follows_a_break(self, name: str) -> bool: ...


def citations_in(text: str, known: KnownPaths) -> Iterator[Mention]:
    """Find the citations, in order and without overlap. A Markdown link that names its place twice counts once."""
    previous: Mention | None = None
    for mention in mentions(text):
        if previous and mention.start < previous.end:
            continue
        if cited := _as_citation(mention, text, known):
            if previous and not _is_label_of(previous, cited, text):
                yield _with_link_target(previous, text, known)
            previous = cited
    if previous:
        yield _with_link_target(previous, text, known)


def _as_citation(mention: Mention, text: str, known: KnownPaths) -> Mention | None:
    if mention.form == "url" and not is_local_url(mention.path):
        # It may lead to any repository, so it counts only where this one has the file.
        return next((mention._replace(path=path) for path in hosted_paths(mention.path) if known.is_file(path)), None)
    if _PORT.match(mention.path) and text.endswith(":", 0, mention.start):
        return None
    if known.is_file(mention.path) and not (mention.form == "call" and "." not in mention.path):
        return mention
    if mention.form == "row":
        return mention if looks_like_file(mention.path) else None
    if not _has_extension(mention.path) and "/" not in mention.path and not looks_like_file(mention.path):
        return None
    for start in _other_starts(mention, text, known):
        path = text[start : mention.path_start + len(mention.path)]
        if known.ends_a_path(path):
            return mention._replace(start=min(start, mention.start), path=path)
    return mention if mention.form != "call" and looks_like_file(mention.path, mention.lines[0].first) else None


def _has_extension(path: str) -> bool:
    return "." in path and path.rpartition(".")[2][:1].isalpha()


def _other_starts(mention: Mention, text: str, known: KnownPaths) -> list[int]:
    """Where the path may really begin, the longest reading first: it can hold spaces and brackets."""
    start = mention.path_start
    if mention.form in ("traceback", "url"):
        return [start]
    name = mention.path.replace("\\", "/").partition("/")[0]
    earliest = max(start - _LONGEST_WIDENING, 0) if known.follows_a_break(name) else start
    wider = [found.start() for found in _NAME_START.finditer(text, earliest, start)]
    narrower = [start + found.end() for found in _RUN_IN.finditer(name)]
    return [*wider[-_MOST_WIDENINGS:], start, *narrower[-_MOST_WIDENINGS:]]


def _is_label_of(label: Mention, target: Mention, text: str) -> bool:
    link = _LINK_TARGET.match(text, label.end)
    return link is not None and target.start < link.end()


def _with_link_target(label: Mention, text: str, known: KnownPaths) -> Mention:
    """Take the path from a link's target, as in `[cart.py:12](src/cart.py)`, whose label has only the line."""
    link = _LINK_TARGET.match(text, label.end)
    return label._replace(path=link[1]) if link and known.is_file(link[1]) else label


@dataclass(frozen=True)
class CodeBlock:
    code: str
    end: int
    info: str = ""
    """What follows the opening fence."""


@dataclass(frozen=True)
class FollowingBlock:
    """The code block that comes after a citation."""

    block: CodeBlock
    certain: bool
    """Nothing suggests that it is a proposed fix or some output rather than a quote."""


class CodeBlocks:
    """The fenced and indented code of a Markdown text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = text.split("\n")
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    def following(self, position: int) -> FollowingBlock | None:
        """Find the block that comes after the line with this position, or that has this position on its fence."""
        line = bisect_right(self._line_starts, position) - 1
        lead_in = self._text[position : min(self._line_starts[line + 1] - 1, position + _LONGEST_LEAD_IN)]
        if len(lead_in) == _LONGEST_LEAD_IN:
            return None
        if own := self._fenced.get(line):
            return FollowingBlock(own, certain=not own.info.startswith("suggestion"))
        nearby = enumerate(self._lines[line + 1 : line + 2 + _MOST_BLANK_LINES], line + 1)
        start = next((number for number, text in nearby if text.strip(" \t>")), None)
        block = None if start is None else self._fenced.get(start) or self._indented.get(start)
        if block is None:
            return None
        is_proposal = block.info.startswith("suggestion") or _PROPOSAL.search(lead_in) or _NEW_SENTENCE.search(lead_in)
        return FollowingBlock(block, certain=not is_proposal)

    def under_frame(self, position: int) -> FollowingBlock | None:
        """The line that Python prints under a frame of a traceback. It may be of another version of the code."""
        line = bisect_right(self._line_starts, position)
        code = self._lines[line] if line < len(self._lines) else ""
        if not code.startswith(" ") or code.lstrip().startswith('File "'):
            return None
        return FollowingBlock(CodeBlock(code, self._line_starts[line + 1] - 1), certain=False)

    @cached_property
    def _fenced(self) -> dict[int, CodeBlock]:
        return self._by_first_line(_FENCES.parse(_BULLET_BEFORE_FENCE.sub("  ", self._text)), "fence")

    @cached_property
    def _indented(self) -> dict[int, CodeBlock]:
        return self._by_first_line(_INDENTED_CODE.parse(self._text), "code_block")

    def _by_first_line(self, tokens: Iterable[Token], kind: str) -> dict[int, CodeBlock]:
        return {
            token.map[0]: CodeBlock(token.content.rstrip("\n"), self._line_starts[token.map[1]] - 1, token.info.strip())
            for token in tokens
            if token.type == kind and token.map
        }
