"""Having a model read another tool's text: the parts that it gets, and which of its findings the text bears out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from okstra.model.evidence import Citation
from okstra.model.outside import ExtractedFinding, OutsideFinding
from okstra.rules.citations.quotes import read_quote
from okstra.rules.text import split_by_size

# The answer repeats most of the text, so it is the model's limit on output that counts.
CHARACTERS_A_PART = 40_000
_MARGIN = 8_000
_LINE_OR_PIECE = re.compile(r"[^\n]{1,1000}\n?|\n")
# A model may wrap a passage differently, or undo the escapes of one that stands in JSON.
_GAP = r"(?:\s|\\[nrt]?)+"


class Part(NamedTuple):
    """A stretch of the text. What stands on either side may hold a finding's heading, or its end."""

    before: str
    text: str
    after: str


def parts_of(text: str) -> Iterator[Part]:
    start = 0
    for lines in split_by_size(_LINE_OR_PIECE.findall(text), len, CHARACTERS_A_PART):
        end = start + sum(map(len, lines))
        yield Part(text[max(start - _MARGIN, 0) : start], text[start:end], text[end : end + _MARGIN])
        start = end


def passage(quote: str, text: str) -> str | None:
    """The quote as the text has it; None if it is not there, or is too slight to be a finding."""
    if read_quote(quote).slight:
        return None
    if quote in text:
        return quote
    pieces = filter(None, re.split(f'{_GAP}|(?=")', quote))
    found = re.search(f"(?:{_GAP})?".join(map(re.escape, pieces)), text)
    return found[0] if found else None


def borne_out(answers: Iterable[list[ExtractedFinding]], text: str) -> list[OutsideFinding]:
    """Those whose quote is in the text, each with that passage as its detail.

    Two attempts, or two neighbouring parts, may give the same finding. The first answer that has it counts.
    """
    kept: list[OutsideFinding] = []
    passages: dict[tuple[str | None, int | None], list[str]] = defaultdict(list)
    for answer in answers:
        quoted = [(each, said) for each in answer if (said := passage(each.quote, text))]
        new = [(each, said) for each, said in quoted if not any(said in old for old in passages[each.path, each.line])]
        for each, said in new:
            passages[each.path, each.line].append(said)
            kept.append(_finding(each, said))
    return kept


def _finding(read: ExtractedFinding, said: str) -> OutsideFinding:
    place = Citation(path=read.path or "", line=read.line, end_line=read.end_line, quote="", external=None)
    return OutsideFinding(title=read.title, detail=said, severity=read.severity, evidence=[place] if read.path else [])
