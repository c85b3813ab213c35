"""Checking citations, whether they come as fields or stand in a text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, pairwise

from okstra.crosscheck.citations.lookup import LONGEST_PATH, Claim, Lookup, external
from okstra.crosscheck.citations.places import (
    LineRange,
    Mention,
    document_name,
    lines_between,
    looks_like_file,
    mentions,
)
from okstra.crosscheck.citations.prose import CodeBlocks, FollowingBlock, citations_in
from okstra.crosscheck.citations.quotes import Quote, read_quote
from okstra.crosscheck.evidence import BRIEF, REPRO_OUTPUT, Citation, Evidence, EvidenceStatus, Place
from okstra.model.base import means_nothing
from okstra.model.code import Files
from okstra.text import one_line, printable

MOST_PLACES_FROM_PROSE = 20
_NO_QUOTE = read_quote("")
_WRAPPERS = " `'\"*"
_HARD_SPACE = re.compile("[\u00a0\u202f]")
_LINK = re.compile(r"\[[^\]]*\]\(<?([^<>]+?)>?\)")
_SYMBOL = re.compile(r"[`'\"*]*(?:[:#]|\s+[(–—-])")

Spelled = tuple[str, Sequence[LineRange]]


class Checker:
    """Checks citations against the files of `head`.

    `base` is the other side of a diff, `documents` the brief and the repro output by the names that cite them,
    and `roots` the absolute folders that count as the workspace; `*` stands for any part of a name.
    Without `excerpts`, evidence does not carry the real lines.
    """

    def __init__(
        self,
        head: Files,
        *,
        base: Files | None = None,
        documents: Mapping[str, str] = {},
        roots: Sequence[str] = (),
        excerpts: bool = True,
    ) -> None:
        self._lookup = Lookup(head, base, documents, roots, excerpts=excerpts)

    def check(self, citation: Citation) -> Evidence:
        """Check one citation. Of several places, it gives the first where the quote stands, or else the first."""
        evidence = self._check(citation)
        return next((each for each in evidence if each.status.checked), evidence[0])

    def check_all(self, citations: Sequence[Citation], prose: str = "") -> list[Evidence]:
        """Check every place that the citations name, then those that only the prose names."""
        given = (citation for citation in citations if citation.path or citation.quote or citation.external)
        evidence = [each for citation in given for each in self._check(citation)]
        for _, named in islice(self.check_text(prose, quotes_bind=False), MOST_PLACES_FROM_PROSE):
            if not any(_covers(each, named) for each in evidence):
                evidence.append(named)
        return evidence

    def check_text(self, text: str, *, quotes_bind: bool = True) -> Iterator[tuple[str, Evidence]]:
        """Check each citation in a text, and give it with its spelling. Its quote is the code block that follows it.

        Unless `quotes_bind`, a block that is not in the file is taken for a proposal rather than a wrong quote.
        """
        text = _HARD_SPACE.sub(" ", printable(text))
        blocks = CodeBlocks(text)
        quoted_until = 0
        for mention, following in pairwise(chain(citations_in(text, self._lookup), [None])):
            assert mention
            if mention.start < quoted_until:
                continue
            follower = blocks.following(mention.end) if _ends_its_line(mention, following, text) else None
            if mention.form == "traceback":
                follower = follower or blocks.under_frame(mention.end)
            evidence = self._check_mention(mention, follower, quotes_bind=quotes_bind)
            for each in evidence:
                if follower and each.status.checked:
                    quoted_until = follower.block.end  # places that the quoted code names are not the author's
                yield _spelling(mention, text), each

    def _check_mention(self, mention: Mention, follower: FollowingBlock | None, *, quotes_bind: bool) -> list[Evidence]:
        if follower:
            evidence = self._check_place(mention.path, mention.lines, read_quote(follower.block.code))
            if (quotes_bind and follower.certain) or any(each.status.checked for each in evidence):
                return evidence
        return self._check_place(mention.path, mention.lines, _NO_QUOTE)

    def _check(self, citation: Citation) -> list[Evidence]:
        spelled = "" if means_nothing(citation.path) else citation.path
        spelled = one_line(spelled or citation.external or "", LONGEST_PATH)
        quote = read_quote(citation.quote)
        places = [(path, _with_fields(lines, citation)) for path, lines in self._places(spelled, citation)]
        evidence = [each for path, lines in places for each in self._check_place(path, lines, quote)]
        if all(_is_outside_code(each, spelled, citation) for each in evidence):
            return [external(one_line(citation.external or spelled) or "no place given", quote)]
        return evidence

    def _places(self, spelled: str, citation: Citation) -> Sequence[Spelled]:
        """What a `path` field names. It may hold lines, a symbol, a link or a whole sentence."""
        if citation.external and means_nothing(citation.path):
            return [(spelled, ())] if document_name(spelled) else []
        path = spelled.strip(_WRAPPERS)
        if self._lookup.is_file(path):
            return [(path, ())]
        if cited := [(each.path, each.lines) for each in citations_in(spelled, self._lookup)]:
            return cited
        return [_with_lines(path) or (self._without_decoration(path), ())]

    def _without_decoration(self, path: str) -> str:
        """The file in `[cart](src/cart.py)`, `cart.py::total` or `cart.py (total)`."""
        link = _LINK.fullmatch(path)
        path = link[1] if link else path
        readings = (path, _SYMBOL.split(path, 1)[0])
        return next(filter(self._lookup.ends_a_path, readings), path)

    def _check_place(self, path: str, ranges: Sequence[LineRange], quote: Quote) -> list[Evidence]:
        """Check each range. A quote belongs to those where it stands, or else to all of them together."""
        if not ranges:
            return [self._lookup.judge(Claim(path, None, quote))]
        evidence = [self._lookup.judge(Claim(path, lines, quote)) for lines in ranges]
        if len(evidence) == 1 or quote.slight:
            return evidence
        holds = [_is_where_cited(each, lines) for each, lines in zip(evidence, ranges, strict=True)]
        if not any(holds):
            whole = LineRange(min(lines.first for lines in ranges), max(lines.end for lines in ranges))
            return [self._lookup.judge(Claim(path, whole, quote))]
        meant = evidence[holds.index(True)].path
        return [
            each if held else self._lookup.judge(Claim(meant, lines, _NO_QUOTE))
            for each, held, lines in zip(evidence, holds, ranges, strict=True)
        ]


def ungrounded(evidence: Sequence[Evidence]) -> bool:
    """Whether there are citations, and every one is wrong."""
    return bool(evidence) and all(each.status.wrong for each in evidence)


def _with_lines(spelled: str) -> Spelled | None:
    """Read a place that prose would not count, such as `ghost:3` or `the brief, line 3`, but not `at 12:30`."""
    for mention in mentions(spelled):
        name = spelled[: mention.path_start] + mention.path
        if mention.end == len(spelled) and mention.form == "plain" and (" " not in name or document_name(name)):
            return name, mention.lines
    return None


def _with_fields(spelled: Sequence[LineRange], citation: Citation) -> Sequence[LineRange]:
    """Choose the cited lines: `line` and `endLine` win over those in the path, unless they only repeat the first."""
    if citation.line is None or (spelled and citation.line == spelled[0].first and citation.end_line is None):
        return spelled
    return [lines_between(citation.line, citation.end_line)]


def _is_outside_code(evidence: Evidence, spelled: str, citation: Citation) -> bool:
    """Whether a citation is marked external, or has words such as `ran the tests` or a web address for a path."""
    if citation.external:
        return evidence.status.wrong and evidence.path not in (BRIEF, REPRO_OUTPUT)
    if evidence.status is not EvidenceStatus.MISSING or evidence.line is not None:
        return False
    is_sentence = " " in spelled and not looks_like_file(spelled) and not document_name(spelled)
    return not spelled or is_sentence or spelled.startswith(("http://", "https://"))


def _is_where_cited(evidence: Evidence, cited: LineRange) -> bool:
    return evidence.status.checked and (evidence.line, evidence.end_line) == cited


def _covers(known: Evidence, named: Evidence) -> bool:
    """Whether prose only repeats a citation, which must not make a wrong one look half right."""
    return known.path == named.path and any(_overlap(place, named) for place in (known, known.claimed) if place)


def _overlap(one: Place, other: Place) -> bool:
    if one.line is None or other.line is None:  # the whole file
        return True
    return LineRange(one.line, one.end_line).overlaps(LineRange(other.line, other.end_line))


def _ends_its_line(mention: Mention, following: Mention | None, text: str) -> bool:
    return following is None or text.find("\n", mention.end, following.start) >= 0


def _spelling(mention: Mention, text: str) -> str:
    """The citation as it is written, with the opening backtick of `` `a.py`:12 ``."""
    spelling = text[mention.start : mention.end]
    return "`" + spelling if spelling.count("`") == 1 and text.endswith("`", 0, mention.start) else spelling
