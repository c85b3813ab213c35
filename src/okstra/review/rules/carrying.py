"""Carrying findings from one review into the next: what is handed on, what closes one, and how the rest are listed."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count
from pathlib import PurePosixPath

from okstra.crosscheck.answers import Basis, ProofScript
from okstra.crosscheck.citations import Checker
from okstra.crosscheck.controls import TEST_FILE, weakens
from okstra.crosscheck.convergence.records import ClassCounts, Classification, VoteVerdict
from okstra.crosscheck.evidence import BRIEF, Citation, Evidence, EvidenceStatus
from okstra.crosscheck.findings import CrossVerification, Finding, Source, Standing, Vote
from okstra.crosscheck.rules import highest_severity, weakness
from okstra.model.base import replace
from okstra.model.diff import FileChange, hunks_of
from okstra.report.record import Record
from okstra.review.records import Anchor, CodeReview, FindingState, Remembered, ReviewHistory, ReviewInputs
from okstra.review.rules.anchors import ChangedCode

VOTES_TO_CLOSE = 2
_CLASSES = {
    Standing.CONFIRMED: Classification.FULL_CONSENSUS,
    Standing.MOSTLY_CONFIRMED: Classification.PARTIAL_CONSENSUS,
    Standing.DISPUTED: Classification.CONTESTED,
}


class Rerun(Enum):
    """What came of running a finding's check again."""

    STILL_FAILS = auto()
    SHOWS_NOTHING = auto()
    """There is none, it was not run, or it fails in another way than before."""


@dataclass(frozen=True)
class Carried:
    """A finding of an earlier review, on its way through this one."""

    known: Remembered
    finding: Finding
    """With its citations as they stand in the present code."""
    is_unchanged: bool
    rerun: Rerun = Rerun.SHOWS_NOTHING
    closed: FindingState | None = None
    dismissed: bool = False
    raised_again: bool = False

    @property
    def in_doubt(self) -> bool:
        """Whether only voters can tell if it is still there."""
        return not (self.closed or self.dismissed or self.raised_again) and self.rerun is Rerun.SHOWS_NOTHING

    def accounts_for(self, sources: Sequence[Source]) -> bool:
        """Whether sources that repeat it need no vote, since they could add nothing to it."""
        stands = self.finding.standing.upheld and not self.closed
        is_no_graver = self.known.severity.at_least(highest_severity(sources))
        return stands and is_no_graver and (self.is_unchanged or self.rerun is Rerun.STILL_FAILS)

    def gives_way_to(self, again: Finding) -> bool:
        """Whether the finding that repeats it takes its place. A weaker one must not let it through the gate."""
        if again.standing is Standing.REFUTED:
            return not (self.closed or (self.finding.standing.upheld and self.rerun is Rerun.STILL_FAILS))
        if self.closed or self.dismissed or not self.finding.standing.upheld:
            return True
        return again.standing.upheld and again.severity.at_least(self.finding.severity)

    def cited_anew(self, evidence: Sequence[Evidence]) -> "Carried":
        """If its own lines were edited, give it the places where others have now seen it."""
        places = {each.label: each for each in evidence if each.status.checked}
        if self.is_unchanged or not places:
            return self
        places |= {each.label: each for each in self.finding.evidence if each.status.checked}
        return replace(self, finding=replace(self.finding, evidence=list(places.values())))


def history_after(record: Record) -> ReviewHistory:
    """What a review hands to the next: all but the findings that it closed."""
    review = record.deliverable(CodeReview)
    assert review
    in_full = {finding.finding_id: finding for finding in record.cross_verification.in_view}
    findings = [
        Remembered(**dict(each), finding=in_full.get(each.finding_id or ""))
        for each in review.history
        if each.state not in (FindingState.FIXED, FindingState.GONE)
    ]
    return ReviewHistory(
        round=review.round,
        findings=findings,
        seen=review.seen,
        whole=review.whole,
        judged_on=review.judged_on,
        summary=record.human_summary,
    )


def is_gone(votes: Sequence[Vote]) -> bool:
    return len(votes) >= VOTES_TO_CLOSE and not is_held_open(votes)


def is_held_open(votes: Sequence[Vote]) -> bool:
    """Whether a voter has not shown, in the present code, that it is gone. Doubt closes nothing."""

    def cites_the_code(vote: Vote) -> bool:
        return any(each.status.checked and each.side == "head" and each.path != BRIEF for each in vote.evidence)

    return not all(vote.basis is Basis.COUNTER_EVIDENCE and cites_the_code(vote) for vote in votes)


def sees_it_still(vote: Vote) -> bool:
    """Whether the voter found it. Once it is committed it is older than the change, and no less there."""
    return vote.verdict is not VoteVerdict.DISAGREE or vote.basis is Basis.PRE_EXISTING


def was_weakened(check: ProofScript, finding: Finding, given: ReviewInputs) -> bool:
    """Whether the check failed in one of the project's tests, which has since lost an assertion or is switched off."""
    named = " ".join([*check.command, finding.proof.output if finding.proof else ""])
    taken_back = given.news.taken_back if given.news else []
    tests = {each.path for each in (*given.new_changes, *taken_back) if TEST_FILE.search(each.path)}

    def lines(changes: Sequence[FileChange], path: str, sign: str) -> list[str]:
        hunks = (hunk for each in changes if each.path == path for hunk in hunks_of(each))
        return [line[1:] for hunk in hunks for line in hunk.text.splitlines() if line.startswith(sign)]

    return any(
        weakens(
            [*lines(given.new_changes, path, "-"), *lines(taken_back, path, "+")],
            [*lines(given.new_changes, path, "+"), *lines(taken_back, path, "-")],
        )
        for path in tests - {posixpath.normpath(file.path) for file in check.files}
        if re.search(rf"\b{re.escape(PurePosixPath(path).stem)}\b", named)
    )


def in_present_code(stored: Remembered, known: Remembered, change: ChangedCode, checker: Checker) -> Finding:
    """A remembered finding with its citations moved to where their code is now.

    `known` is `stored` with its files' present names.
    """
    finding = stored.finding or _from_its_anchors(known, stored.anchors)
    anchors = list(zip(stored.anchors, known.anchors, strict=True))

    def moved(place: Evidence) -> Evidence:
        anchor = next((now for then, now in anchors if _is_at(then, place)), None)
        if anchor is None or anchor.deleted:
            return place
        span = change.find(anchor)
        line, end_line = change.numbers(span) if span else (place.line, place.end_line)
        cited = Citation(path=anchor.path, line=line, end_line=end_line, quote=place.quote, external=None)
        tries = map(
            checker.check, (cited, replace(cited, quote=""), replace(cited, quote="", line=None, end_line=None))
        )
        missing = Evidence(path=anchor.path, status=EvidenceStatus.MISSING)
        return next((each for each in tries if not each.status.wrong), missing)

    sources = [replace(source, evidence=[*map(moved, source.evidence)]) for source in finding.sources]
    return replace(finding, identity=known.identity, sources=sources, evidence=[*map(moved, finding.evidence)])


def joined(verification: CrossVerification, carried: Sequence[Finding]) -> CrossVerification:
    """Add earlier findings to a review's own. Each keeps its id, and its sources theirs, unless those are taken."""
    own = [*verification.in_view, *verification.refuted_gaps]
    taken, refs = {each.finding_id for each in own}, {ref for each in own for ref in each.source_items}
    free = _free_ids(taken | {each.finding_id for each in carried})
    added = []
    for finding in carried:
        finding_id = finding.finding_id if finding.finding_id and finding.finding_id not in taken else next(free)
        sources = [apart(each, finding) if each.ref in refs else each for each in finding.sources]
        taken.add(finding_id)
        refs.update(each.ref for each in sources)
        added.append(replace(finding, finding_id=finding_id, sources=sources, source_items=[s.ref for s in sources]))
    findings = sorted([*verification.findings, *added], key=weakness)
    classes = Counter(finding.classification.name.lower() for finding in findings)
    return replace(
        verification,
        findings=findings,
        final_classification_counts=ClassCounts(**classes),
        carried=[finding.finding_id for finding in added],
    )


def apart(source: Source, finding: Finding) -> Source:
    """An earlier finding's source, under an id that none of this review has."""
    return replace(source, item_id=f"{source.item_id.partition('@R-')[0]}@{finding.identity}")


def _free_ids(taken: set[str]) -> Iterator[str]:
    return (name for name in (f"F-{number:03}" for number in count(1)) if name not in taken)


def _is_at(anchor: Anchor, place: Evidence) -> bool:
    if place.status.wrong or (anchor.path, anchor.deleted) != (place.path, place.side == "base"):
        return False
    if anchor.line is None or place.line is None:
        return anchor.line == place.line
    return place.line <= anchor.line <= (place.end_line or place.line)


def _from_its_anchors(known: Remembered, anchors: Sequence[Anchor]) -> Finding:
    """A finding of which only the summary is left, as in a pull request's comment."""
    evidence = [
        Evidence(
            path=each.path, line=each.line, status=EvidenceStatus.UNQUOTED, side="base" if each.deleted else "head"
        )
        for each in anchors
    ]
    source = Source(
        worker="earlier-review",
        item_id=known.identity,
        title=known.title,
        detail=known.detail,
        severity=known.severity,
        evidence=evidence,
        rule=min(known.rules, default="") or None,
    )
    return Finding(
        finding_id="",
        title=known.title,
        detail=known.detail,
        severity=known.graded or known.severity,
        classification=_CLASSES.get(known.standing, Classification.WORKER_UNIQUE),
        unverified=known.standing is Standing.UNVERIFIED,
        standing=known.standing,
        source_items=[source.ref],
        sources=[source],
        evidence=evidence,
    )
