"""The code block that follows a citation in Markdown or plain text."""

import re
from dataclasses import dataclass

# It opens with the line break before it, which is much quicker to search for than `^`.
_FENCE = re.compile(r"\n(?P<lead>[ \t>]*+)(?:[-*] )?(?P<fence>`{3,}+|~{3,}+)(?P<info>[^`\n]*+)$", re.MULTILINE)
_BLANK_LINES = re.compile(r"\n(?:[ \t>]*+\n){0,3}")
_LIST_INDENT = re.compile(r"[ \t]*+(?:(?:[-*+]|[0-9]+[.)]) +)?")
_NEW_SENTENCE = re.compile(r"[.!?]\s+\w")
_PROPOSAL = re.compile(
    r"\b(?:should|could|instead|replace|rewrite|fix|change|becomes?|suggest\w*|consider|try|add|output|prints)\b", re.I
)
_LONGEST_LEAD_IN = 400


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
