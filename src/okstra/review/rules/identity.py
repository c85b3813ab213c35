"""Which of a review's findings are ones that an earlier review raised, or that the user dismissed.

Code finds the candidates, by place, rule and severity, and decides those in the very same words. Whether other words
mean the same defect is the grouping call's to say.
"""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from okstra.crosscheck.evidence import Evidence, EvidenceStatus
from okstra.crosscheck.findings import Finding, Source, Standing
from okstra.crosscheck.rules import highest_severity
from okstra.model.base import replace
from okstra.review.records import Anchor, Dismissal, FindingState, KnownFinding, Tracked
from okstra.review.rules.anchors import (
    ChangedCode,
    Span,
    fingerprint,
    is_masked,
    masked,
    pieces_by_mark,
    quoted_in,
    unmasked,
    values_in,
    without_code,
)
from okstra.text import one_line

_LINES_IN_AN_IDENTITY = 12
_NOWHERE = Span("", deleted=False)

Repeats = Mapping[str, Collection[str]]
"""By `Source.ref`, the refs of the candidates that the grouping call took for the same defect."""


def worth_remembering(tracked: Sequence[Tracked]) -> list[KnownFinding]:
    """Pick the findings that the next review is told of: those neither gone nor refuted."""
    alive = [each for each in tracked if each.state is not FindingState.GONE and each.standing is not Standing.REFUTED]
    return [KnownFinding.model_validate(each.model_dump()) for each in alive]


def shareable(known: KnownFinding) -> KnownFinding:
    """Strip a finding of all code. If it cites none, its quotes cannot be told from its words, so both go."""
    known = _upgraded(known)
    return (
        masked(known) if known.anchors else replace(known, title="A finding that cites no code", detail="", quoted=[])
    )


@dataclass(frozen=True, eq=False)
class _Candidate:
    """An earlier or dismissed finding of which all the cited code is unchanged."""

    known: KnownFinding
    spans: list[Span]
    as_source: Source
    """As the grouping call gets it. Those that read alike share one."""

    @property
    def is_dismissal(self) -> bool:
        return isinstance(self.known, Dismissal)


class Memory:
    """Earlier findings and dismissals, looked up by where their code stands in this change."""

    def __init__(self, earlier: Sequence[KnownFinding], dismissals: Sequence[Dismissal], change: ChangedCode) -> None:
        self._change = change
        self._values = cache(lambda path, deleted: values_in(change.code(path, deleted).lines))
        self._pieces = cache(lambda path, deleted: pieces_by_mark(change.code(path, deleted).lines))
        self._earlier, dismissed = _relocated([*map(_upgraded, earlier)], [*map(_upgraded, dismissals)], change)
        self._earlier = [self._readable(known) for known in self._earlier]
        self._taken = {known.identity for known in (*earlier, *dismissals)}
        self._clashes: Counter[str] = Counter()
        self._sources: dict[tuple[object, ...], Source] = {}
        self._by_row: dict[Span, list[_Candidate]] = defaultdict(list)
        self._dismissed_by_row: dict[Span, list[_Candidate]] = defaultdict(list)
        self._by_wording: dict[tuple[str, Span], list[_Candidate]] = defaultdict(list)
        for known in (*self._earlier, *map(self._readable, dismissed)):
            if self._is_unchanged(known):
                self._index(known)

    def to_judge(self, sources: Sequence[Source]) -> tuple[list[Source], list[Source]]:
        """The sources that have a candidate on which code cannot decide, and those candidates."""
        same = {source.ref: self._same_words(source) for source in sources}
        raised_again = {each.known.identity for found in same.values() for each in found}
        undecided: list[Source] = []
        candidates: dict[str, Source] = {}
        for source in sources:
            if any(each.is_dismissal for each in same[source.ref]):
                continue
            in_question = [
                each
                for each in self._same_place(source, self._dismissed_by_row if same[source.ref] else self._by_row)
                if each.is_dismissal or each.known.identity not in raised_again
            ]
            undecided += [source] * bool(in_question)
            candidates |= {each.as_source.ref: each.as_source for each in in_question}
        return undecided, list(candidates.values())

    def track(self, findings: Sequence[Finding], repeats: Repeats) -> list[Tracked]:
        """Give each finding its identity and state, and add the earlier ones that were not raised again."""
        matches = {each.finding_id: [self._matches(source, repeats) for source in each.sources] for each in findings}
        inherited, earlier = self._inherited(findings, matches), {known.identity for known in self._earlier}
        tracked = []
        for finding in findings:
            known, identity = self._described(finding), inherited.get(finding.finding_id)
            dismissals = _covering(matches[finding.finding_id])
            tracked.append(
                Tracked(
                    **dict(replace(known, identity=identity or self._new_identity(finding))),
                    state=FindingState.OPEN if identity in earlier else FindingState.NEW,
                    finding_id=finding.finding_id,
                    dismissed=dismissals[0].why if dismissals else None,
                    dismissed_by=sorted({each.identity for each in dismissals}),
                )
            )
        raised_again = {each.known.identity for found in matches.values() for some in found for each in some}
        return tracked + [self._not_raised(known) for known in self._earlier if known.identity not in raised_again]

    def _is_unchanged(self, known: KnownFinding) -> bool:
        return not any(map(self._change.has_changed, known.anchors))

    def _index(self, known: KnownFinding) -> None:
        spans = [span for anchor in known.anchors if (span := self._change.find(anchor))]
        if known.anchors and not spans:  # it is about a deletion that is not part of this change
            return
        source = Source(worker="earlier", item_id=str(len(self._sources)), title=known.title, detail=known.detail)
        source = replace(source, evidence=[self._as_evidence(span) for span in spans])
        candidate = _Candidate(known, spans, self._sources.setdefault((known.title, known.detail, *spans), source))
        for row in _rows(spans):
            self._by_row[row].append(candidate)
            if candidate.is_dismissal:
                self._dismissed_by_row[row].append(candidate)
        for wording in known.wordings:
            for start in _starts(spans):
                self._by_wording[wording, start].append(candidate)

    def _matches(self, source: Source, repeats: Repeats) -> list[_Candidate]:
        judged = repeats.get(source.ref, ())
        nearby = self._same_place(source, self._by_row) if judged else []
        return [*self._same_words(source), *(each for each in nearby if each.as_source.ref in judged)]

    def _same_words(self, source: Source) -> list[_Candidate]:
        """The candidates in the source's very words, where all of the one's places are among the other's."""
        spans = self._change.cited(source.evidence)
        starts, wordings = _starts(spans), (_wording(source, spans), _wording_in_0_1(source))
        found = (
            each for said in wordings for start in sorted(starts) for each in self._by_wording.get((said, start), [])
        )
        return [
            each
            for each in dict.fromkeys(found)
            if (starts <= _starts(each.spans) or starts >= _starts(each.spans)) and self._may_cover(each, source, spans)
        ]

    def _same_place(self, source: Source, by_row: Mapping[Span, list[_Candidate]]) -> list[_Candidate]:
        spans = self._change.cited(source.evidence)
        found = dict.fromkeys(each for row in _rows(spans) for each in by_row.get(row, []))
        return [
            each for each in found if (source.rule or "") in each.known.rules and self._may_cover(each, source, spans)
        ]

    def _may_cover(self, candidate: _Candidate, source: Source, spans: Sequence[Span]) -> bool:
        """Whether the candidate can stand for the source.

        A dismissal covers nothing graver, and nothing that also cites a second copy of its code.
        """
        if not candidate.is_dismissal:
            return True
        elsewhere = [self._text(span) for span in spans if not any(map(span.overlaps, candidate.spans))]
        copied = any(self._text(span) in text for text in elsewhere for span in candidate.spans if span.length)
        return candidate.known.severity.at_least(source.severity) and not copied

    def _inherited(self, findings: Sequence[Finding], matches: Mapping[str, list[list[_Candidate]]]) -> dict[str, str]:
        """By finding id, the identity that it takes over. Each goes to one finding, by preference in the same words."""
        offers = [
            (each.is_dismissal, each.known.title != one_line(finding.title), finding.finding_id, each.known.identity)
            for finding in findings
            for of_a_source in matches[finding.finding_id]
            for each in of_a_source
        ]
        inherited: dict[str, str] = {}
        given = set()
        for *_, finding_id, identity in sorted(offers, key=lambda offer: offer[:2]):
            if finding_id not in inherited and identity not in given:
                inherited[finding_id] = identity
                given.add(identity)
        return inherited

    def _described(self, finding: Finding) -> KnownFinding:
        """Describe a finding by its words and anchors, as yet with no identity."""
        change = self._change
        spans, title, detail = change.cited(finding.evidence), one_line(finding.title), one_line(finding.detail)
        first, *more = [change.anchor(span) for span in spans] or [Anchor()]
        lines = [line for span in spans for line in change.lines(span)]
        return KnownFinding(
            identity="",
            title=title,
            detail=detail,
            # A dismissal must cover the same claim next time, even if the vote lowered it.
            severity=highest_severity([finding, *finding.sources]),
            standing=finding.standing,
            anchor=first,
            more_anchors=more,
            rules=sorted({source.rule or "" for source in finding.sources}),
            wordings=sorted({_wording(source, change.cited(source.evidence)) for source in finding.sources}),
            quoted=quoted_in(f"{title}\n{detail}", lines, [self._values(span.path, span.deleted) for span in spans]),
        )

    def _new_identity(self, finding: Finding) -> str:
        """Make an identity, from the code alone if possible, so that a machine with no history makes the same."""
        span = next(iter(self._change.cited(finding.evidence)), _NOWHERE)
        seed = "\n".join([span.path, *(self._change.lines(span)[:_LINES_IN_AN_IDENTITY] or [finding.title])])
        identity = f"R-{fingerprint(seed, size=8)}"
        seed += finding.title
        while identity in self._taken:
            identity = f"R-{fingerprint(seed + str(self._clashes[seed] or ''), size=8)}"
            self._clashes[seed] += 1
        self._taken.add(identity)
        return identity

    def _not_raised(self, known: KnownFinding) -> Tracked:
        return Tracked(
            **dict(known), state=FindingState.NOT_RAISED_AGAIN if self._is_unchanged(known) else FindingState.GONE
        )

    def _readable(self, known: KnownFinding) -> KnownFinding:
        if not is_masked(known):
            return known
        files = (self._pieces(anchor.path, deleted) for anchor in known.anchors for deleted in (False, True))
        return unmasked(known, ChainMap(*files))

    def _as_evidence(self, span: Span) -> Evidence:
        numbers = self._change.code(span.path, span.deleted).numbers
        line, end_line = (numbers[span.start], numbers[span.rows[-1]]) if span.length else (None, None)
        return Evidence(path=span.path, line=line, end_line=end_line, status=EvidenceStatus.UNQUOTED)

    def _text(self, span: Span) -> str:
        return "\n".join(["", *self._change.lines(span), ""])


def _covering(matches: Sequence[Sequence[_Candidate]]) -> list[Dismissal]:
    """The dismissals of a finding, given what each of its sources matches; none unless every source has one."""
    by_source = [[each.known for each in found if isinstance(each.known, Dismissal)] for found in matches]
    return [dismissal for found in by_source for dismissal in found] if all(by_source) else []


def _rows(spans: Sequence[Span]) -> Iterator[Span]:
    """Each cited line. A whole file is a place only where no line is cited."""
    return (Span(span.path, span.deleted, row) for span in _narrowest(spans) for row in span.rows)


def _starts(spans: Sequence[Span]) -> set[Span]:
    return {span._replace(length=0) for span in _narrowest(spans)} or {_NOWHERE}


def _narrowest(spans: Sequence[Span]) -> Sequence[Span]:
    return [span for span in spans if span.length] or spans


def _wording(source: Source, spans: Sequence[Span]) -> str:
    """A digest of what a source says. Where no citation holds, the places that it names are part of what it says."""
    named = [] if spans else [each.label for each in source.evidence]
    return fingerprint(source.rule or "", one_line(source.title), one_line(source.detail), *named)


def _wording_in_0_1(source: Source) -> str:
    """The digest of a source's words as version 0.1 made it.

    That version cut the words short and kept no rule. A tool's finding names it last, so nothing may be cut.
    """
    return fingerprint("0.1", one_line(source.title, 200), one_line(source.detail, None if source.rule else 300))


def _upgraded(known: KnownFinding) -> KnownFinding:
    """A finding as version 0.1 stored it, in today's form."""
    if known.wordings:
        return known
    return replace(
        known,
        anchor=without_code(known.anchor),
        wordings=[fingerprint("0.1", known.title, known.detail)],
        quoted=quoted_in(f"{known.title}\n{known.detail}", known.anchor.code),
    )


def _relocated(
    earlier: Sequence[KnownFinding], dismissals: Sequence[KnownFinding], change: ChangedCode
) -> tuple[list[KnownFinding], list[KnownFinding]]:
    """Give the findings their files' present names.

    Git knows of no rename if the old name was never committed. So a file that the last review saw, and that has
    vanished, is taken to be the one new file that holds its cited code.
    """
    by_path = defaultdict(list)
    for anchor in (anchor for known in earlier for anchor in known.anchors if anchor.length and not anchor.deleted):
        by_path[anchor.path].append(anchor)
    new_files = [path for path in change.added if path not in by_path]
    moved: dict[str, str] = {}
    for old, anchors in by_path.items():
        if not change.has(change.path_of(old)):
            holders = [new for new in new_files if any(change.code(new).count(anchor) for anchor in anchors)]
            moved |= {old: holders[0]} if len(holders) == 1 else {}

    def followed(findings: Iterable[KnownFinding]) -> Iterator[KnownFinding]:
        for known in findings:
            first, *more = (
                replace(each, path=moved.get(each.path) or change.path_of(each.path, each.deleted))
                for each in (known.anchor, *known.more_anchors)
            )
            yield replace(known, anchor=first, more_anchors=more)

    return list(followed(earlier)), list(followed(dismissals))
