"""Which of the things that are spelled like places are citations, and which file each one means."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from okstra.crosscheck.citations.places import Mention, hosted_paths, is_local_url, looks_like_file, mentions

_LONGEST_WIDENING = 160
_MOST_WIDENINGS = 12
_NAME_START = re.compile(r"""(?<![^\s`'"“‘*(\[<=:：，、])\S""")
# What can run into the front of a name: `在cart.py`, `_cart.py` in emphasis, `total@cart.js` in a stack frame.
_RUN_IN = re.compile(r"[^\x00-\x7f]|[_+@-]+|\.{3,}")
_PORT = re.compile(r"[0-9]+/")
_LINK_TARGET = re.compile(r"[`*]{0,3}\]\(<?([^\s()<>]{1,600})>?\)")
# It opens with the line break before it, which is much quicker to search for than `^`.
_FENCE = re.compile(r"\n(?P<lead>[ \t>]*+)(?:[-*] )?(?P<fence>`{3,}+|~{3,}+)(?P<info>[^`\n]*+)$", re.MULTILINE)
_BLANK_LINES = re.compile(r"\n(?:[ \t>]*+\n){0,3}")
_LIST_INDENT = re.compile(r"[ \t]*+(?:(?:[-*+]|[0-9]+[.)]) +)?")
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
    """In order and without overlap. A Markdown link that names its place twice counts once."""
    held: Mention | None = None
    for mention in mentions(text):
        if held and mention.start < held.end:
            continue
        if cited := _as_citation(mention, text, known):
            if held and not _is_label_of(held, cited, text):
                yield _with_link_target(held, text, known)
            held = cited
    if held:
        yield _with_link_target(held, text, known)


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
    """In `[cart.py:12](src/cart.py)` the label has the line and the target the whole path."""
    link = _LINK_TARGET.match(text, label.end)
    return label._replace(path=link[1]) if link and known.is_file(link[1]) else label


@dataclass(frozen=True)
class Block:
    code: str
    end: int
    info: str = ""
    """What follows the opening fence."""


@dataclass(frozen=True)
class Follower:
    block: Block
    certain: bool
    """Nothing suggests that it is a proposed fix or some output rather than a quote."""


class Blocks:
    def __init__(self, text: str) -> None:
        self._text = text
        self._fenced: dict[int, Block] = {}
        self._by_fence_line_end: dict[int, Block] = {}
        opening = None
        for fence in _FENCE.finditer("\n" + text):  # so in `text`, a fence runs from start() to end() - 1
            if opening is None:
                opening = fence
            elif fence["fence"].startswith(opening["fence"]) and not fence["info"].strip():
                self._add(opening, fence.start(), fence.end() - 1)
                opening = None
        if opening:
            self._add(opening, len(text), len(text))

    def following(self, position: int) -> Follower | None:
        """The block that begins where the line with this position ends, or that has this position on its fence."""
        line_end = self._text.find("\n", position, position + _LONGEST_LEAD_IN)
        if line_end < 0:
            return None
        if own := self._by_fence_line_end.get(line_end):
            return Follower(own, certain=not own.info.startswith("suggestion"))
        gap = _BLANK_LINES.match(self._text, line_end)
        assert gap
        block = self._fenced.get(gap.end()) or self._indented(line_end, gap.end())
        if block is None:
            return None
        lead_in = self._text[position:line_end]
        is_proposal = block.info.startswith("suggestion") or _PROPOSAL.search(lead_in) or _NEW_SENTENCE.search(lead_in)
        return Follower(block, certain=not is_proposal)

    def _add(self, opening: re.Match[str], code_end: int, end: int) -> None:
        code = self._text[opening.end() : code_end]
        if depth := opening["lead"].count(">"):
            code = re.sub(rf"(?m)^(?:[ \t]*+> ?){{1,{depth}}}", "", code)
        block = Block(code.rstrip("\n"), end, opening["info"].strip())
        self._fenced[opening.start()] = self._by_fence_line_end[opening.end() - 1] = block

    def _indented(self, line_end: int, start: int) -> Block | None:
        """After a blank line, and four columns deeper than the text before it."""
        if start == line_end + 1 or not self._text.startswith((" ", "\t"), start):
            return None
        indent = _LIST_INDENT.match(self._text, self._text.rfind("\n", 0, line_end) + 1)
        assert indent
        margin = " " * (len(indent[0].expandtabs(4)) + 4)
        end = start
        for line in re.compile(".+").finditer(self._text, start):
            if line[0].strip() and not line[0].expandtabs(4).startswith(margin):
                break
            end = line.end()
        return Block(self._text[start:end], end) if end > start else None
