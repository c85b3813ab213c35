"""Which of a review's findings are ones that an earlier review raised, or that the user dismissed.

Code finds the candidates, by place, rule and severity, and decides those in the very same words. Whether other words
mean the same defect is the grouping call's to say.
"""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from okstra.crosscheck.evidence import Evidence, EvidenceStatus
from okstra.crosscheck.findings import Finding, Source
from okstra.crosscheck.rules import highest_severity
from okstra.model.base import replace
from okstra.review.records import Anchor, Dismissal, FindingState, FollowedFinding, KnownFinding, Remembered, Tracked
from okstra.review.rules.anchors import (
    ChangedCode,
    K,
    Span,
    fingerprint,
    is_masked,
    pieces_by_mark,
    quoted_in,
    unmasked,
    values_in,
)
from okstra.review.rules.stored import (
    check_to_keep,
    moved_files,
    under_present_names,
    upgraded,
    wording_in_0_1,
)
from okstra.text import one_line

_LINES_IN_AN_IDENTITY = 12
_NOWHERE = Span("", deleted=False)
Repeats = Mapping[str, Collection[str]]
"""By `Source.ref`, the refs of the candidates that the grouping call took for the same defect."""


@dataclass(frozen=True, eq=False)
class _Candidate:
    """An earlier or dismissed finding that a source may repeat."""

    known: KnownFinding
    spans: list[Span]
    """Where its code stands, as far as that is unchanged."""
    as_source: Source
    """As the grouping call gets it. Those that read alike share one."""

    @property
    def is_dismissal(self) -> bool:
        return isinstance(self.known, Dismissal)


class Memory:
    """Earlier findings and dismissals, looked up by where their code stands in this change."""

    def __init__(self, earlier: Sequence[Remembered], dismissals: Sequence[Dismissal], change: ChangedCode) -> None:
        self.change = change
        self._values = cache(lambda path, deleted: values_in(change.code(path, deleted).lines))
        self._pieces = cache(lambda path, deleted: pieces_by_mark(change.code(path, deleted).lines))
        moved = moved_files([*map(upgraded, earlier)], change)
        self.earlier = [self._readable(under_present_names(upgraded(known), moved, change)) for known in earlier]
        """Under their files' present names."""
        dismissed = (self._readable(under_present_names(upgraded(known), moved, change)) for known in dismissals)
        self.dismissals = [known for known in dismissed if self.is_unchanged(known)]
        """Those that still hold."""
        self._taken = {known.identity for known in (*earlier, *dismissals)}
        self._clashes: Counter[str] = Counter()
        self._sources: dict[tuple[object, ...], Source] = {}
        self._by_row: dict[Span, list[_Candidate]] = defaultdict(list)
        self._dismissed_by_row: dict[Span, list[_Candidate]] = defaultdict(list)
        self._by_wording: dict[tuple[str, Span], list[_Candidate]] = defaultdict(list)
        self._edited_in: dict[str, list[_Candidate]] = defaultdict(list)
        self._edited_by_wording: dict[tuple[str, str], list[_Candidate]] = defaultdict(list)
        self._resubmitted: dict[str, _Candidate] = {}
        self._dismissed_as: dict[str, list[Dismissal]] = defaultdict(list)
        self._of_earlier = {known.identity: self._index(known) for known in self.earlier}
        for dismissal in self.dismissals:
            self._index(dismissal)
            self._dismissed_as[dismissal.identity].append(dismissal)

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
                for each in (
                    self._same_place(source, self._dismissed_by_row) if same[source.ref] else self._near(source)
                )
                if each.is_dismissal or each.known.identity not in raised_again
            ]
            undecided += [source] * bool(in_question)
            candidates |= {each.as_source.ref: each.as_source for each in in_question}
        return undecided, list(candidates.values())

    def repeated_by(self, sources: Sequence[Source], repeats: Repeats) -> list[str]:
        """The identities of the earlier findings that merged sources repeat."""
        found = (each for source in sources for each in self._matches(source, repeats))
        return list(dict.fromkeys(each.known.identity for each in found if not each.is_dismissal))

    def cite_a_copy(self, sources: Sequence[Source], identity: str) -> bool:
        """Whether the sources also cite a second copy of that finding's code."""
        return any(self._is_copied(self._of_earlier[identity], self.change.cited(each.evidence)) for each in sources)

    def are_dismissed(self, sources: Sequence[Source], repeats: Repeats) -> bool:
        return bool(_covering([self._matches(source, repeats) for source in sources]))

    def resubmit(self, identity: str, sources: Sequence[Source]) -> None:
        """Note that these sources are that earlier finding's own, put to the vote again."""
        self._resubmitted |= {source.ref: self._of_earlier[identity] for source in sources}

    def dismissals_of(self, known: FollowedFinding, finding: Finding) -> list[Dismissal]:
        """The dismissals that cover an earlier finding: its own, those judged to before, and those in its words."""
        own = [each for each in self._dismissed_as.get(known.identity, []) if {*known.wordings} <= {*each.wordings}]
        judged = [each for identity in known.dismissed_by for each in self._dismissed_as.get(identity, [])]
        found = [each for each in (*own, *judged) if each.severity.at_least(known.severity)]
        return found or _covering([self._same_words(source) for source in finding.sources])

    def track(self, findings: Sequence[Finding], repeats: Repeats, base: str) -> list[Tracked]:
        """Give each finding that was raised against `base` its identity and state."""
        matches = {each.finding_id: [self._matches(source, repeats) for source in each.sources] for each in findings}
        inherited, earlier = self._inherited(findings, matches), {known.identity: known for known in self.earlier}
        tracked = []
        for finding in findings:
            identity = inherited.get(finding.finding_id) or self._new_identity(finding)
            known, before = replace(self._described(finding), identity=identity, base=base), earlier.get(identity)
            known = replace(known, base=before.base) if before else known
            state = FindingState.OPEN if before else FindingState.NEW
            tracked.append(_tracked(known, state, finding.finding_id, _covering(matches[finding.finding_id])))
        return tracked

    def carry(self, known: Remembered, finding: Finding) -> Tracked:
        """Keep an earlier finding open, anchored to the code that it cites now."""
        spans = self.change.cited(each for each in finding.evidence if each.side == "head")
        deleted = [each for each in known.anchors if each.deleted and not self.change.has_changed(each)]
        first, *more = [*map(self.change.anchor, spans), *deleted] or [Anchor()]
        now = replace(known, anchor=first, more_anchors=more)
        return _tracked(now, FindingState.OPEN, finding.finding_id, self.dismissals_of(known, finding))

    def is_unchanged(self, known: KnownFinding) -> bool:
        return not any(map(self.change.has_changed, known.anchors))

    def _index(self, known: KnownFinding) -> _Candidate:
        spans = [span for anchor in known.anchors if (span := self.change.find(anchor))]
        evidence = [self._as_evidence(span) for span in spans] or [
            Evidence(path=each.path, status=EvidenceStatus.UNQUOTED) for each in known.anchors
        ]
        source = Source(worker="earlier", item_id=str(len(self._sources)), title=known.title, detail=known.detail)
        key = (known.title, known.detail, *spans, *(each.path for each in evidence))
        candidate = _Candidate(known, spans, self._sources.setdefault(key, replace(source, evidence=evidence)))
        if not self.is_unchanged(known):  # an attempt to mend it may have failed anywhere in those files
            for path in dict.fromkeys(anchor.path for anchor in known.anchors):
                self._edited_in[path].append(candidate)
                for wording in known.wordings:
                    self._edited_by_wording[wording, path].append(candidate)
        elif spans or not known.anchors:  # otherwise it is about a deletion that is not part of this change
            for row in _rows(spans):
                self._by_row[row].append(candidate)
                if candidate.is_dismissal:
                    self._dismissed_by_row[row].append(candidate)
            for wording in known.wordings:
                for start in _starts(spans):
                    self._by_wording[wording, start].append(candidate)
        return candidate

    def _matches(self, source: Source, repeats: Repeats) -> list[_Candidate]:
        judged = repeats.get(source.ref, ())
        nearby = [each for each in self._near(source) if each.as_source.ref in judged] if judged else []
        return [*filter(None, [self._resubmitted.get(source.ref)]), *self._same_words(source), *nearby]

    def _near(self, source: Source) -> list[_Candidate]:
        """The candidates at the source's place, and the earlier findings in its files whose code was edited."""
        edited = dict.fromkeys(each for place in source.evidence for each in self._edited_in.get(place.path, []))
        return [*self._same_place(source, self._by_row), *(e for e in edited if (source.rule or "") in e.known.rules)]

    def _same_words(self, source: Source) -> list[_Candidate]:
        """The candidates in the source's very words, where all of the one's places are among the other's.

        Failing those, the earlier findings in those words and files whose code was edited.
        """
        spans = self.change.cited(source.evidence)
        starts, wordings = _starts(spans), (_wording(source, spans), wording_in_0_1(source))
        found = (
            each for said in wordings for start in sorted(starts) for each in self._by_wording.get((said, start), [])
        )
        return [
            each
            for each in dict.fromkeys(found)
            if (starts <= _starts(each.spans) or starts >= _starts(each.spans)) and self._may_cover(each, source, spans)
        ] or [
            each for said in wordings for span in spans for each in self._edited_by_wording.get((said, span.path), [])
        ]

    def _same_place(self, source: Source, by_row: Mapping[Span, list[_Candidate]]) -> list[_Candidate]:
        spans = self.change.cited(source.evidence)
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
        return candidate.known.severity.at_least(source.severity) and not self._is_copied(candidate, spans)

    def _is_copied(self, candidate: _Candidate, spans: Sequence[Span]) -> bool:
        elsewhere = [self._text(span) for span in spans if not any(map(span.overlaps, candidate.spans))]
        return any(self._text(span) in text for text in elsewhere for span in candidate.spans if span.length)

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

    def _described(self, finding: Finding) -> FollowedFinding:
        """Describe a finding by its words and anchors, as yet with no identity."""
        change = self.change
        spans, title, detail = change.cited(finding.evidence), one_line(finding.title), one_line(finding.detail)
        first, *more = [change.anchor(span) for span in spans] or [Anchor()]
        lines = [line for span in spans for line in change.lines(span)]
        return FollowedFinding(
            identity="",
            title=title,
            detail=detail,
            # A dismissal must cover the same claim next time, even if the vote lowered it.
            severity=highest_severity([finding, *finding.sources]),
            graded=finding.severity,
            standing=finding.standing,
            anchor=first,
            more_anchors=more,
            rules=sorted({source.rule or "" for source in finding.sources}),
            wordings=sorted({_wording(source, change.cited(source.evidence)) for source in finding.sources}),
            quoted=quoted_in(f"{title}\n{detail}", lines, [self._values(span.path, span.deleted) for span in spans]),
            check=check_to_keep(finding.proof, lines) if finding.proof and finding.reproduced else None,
        )

    def _new_identity(self, finding: Finding) -> str:
        """Make an identity, from the code alone if possible, so that a machine with no history makes the same."""
        span = next(iter(self.change.cited(finding.evidence)), _NOWHERE)
        seed = "\n".join([span.path, *(self.change.lines(span)[:_LINES_IN_AN_IDENTITY] or [finding.title])])
        identity = f"R-{fingerprint(seed, size=8)}"
        seed += finding.title
        while identity in self._taken:
            identity = f"R-{fingerprint(seed + str(self._clashes[seed] or ''), size=8)}"
            self._clashes[seed] += 1
        self._taken.add(identity)
        return identity

    def _readable(self, known: K) -> K:
        if not is_masked(known):
            return known
        files = (self._pieces(anchor.path, deleted) for anchor in known.anchors for deleted in (False, True))
        return unmasked(known, ChainMap(*files))

    def _as_evidence(self, span: Span) -> Evidence:
        line, end_line = self.change.numbers(span)
        return Evidence(path=span.path, line=line, end_line=end_line, status=EvidenceStatus.UNQUOTED)

    def _text(self, span: Span) -> str:
        return "\n".join(["", *self.change.lines(span), ""])


def _tracked(known: FollowedFinding, state: FindingState, finding_id: str, dismissals: Sequence[Dismissal]) -> Tracked:
    fields = dict(replace(known, dismissed_by=sorted({each.identity for each in dismissals})))
    return Tracked(**fields, state=state, finding_id=finding_id, dismissed=dismissals[0].why if dismissals else None)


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
