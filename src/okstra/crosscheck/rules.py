"""The pure rules on either side of the vote: from a proposal to groups, and from classified groups to findings."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from okstra.crosscheck.answers import Basis, CastVote, Verdict
from okstra.crosscheck.citations import ungrounded
from okstra.crosscheck.convergence.records import (
    Classification,
    ClassifiedGroup,
    Group,
    SourceItem,
    VoteVerdict,
)
from okstra.crosscheck.convergence.reducer import voters
from okstra.crosscheck.convergence.tables import latest_usable
from okstra.crosscheck.evidence import Evidence, EvidenceStatus
from okstra.crosscheck.findings import CrossVerification, Finding, Fix, Proof, ProofStatus, Source, Standing, Vote
from okstra.model.base import replace
from okstra.model.words import Severity
from okstra.text import counted

_PLAIN_WORDS = {
    Classification.FULL_CONSENSUS: Standing.CONFIRMED,
    Classification.PARTIAL_CONSENSUS: Standing.MOSTLY_CONFIRMED,
    Classification.CONTESTED: Standing.DISPUTED,
    Classification.WORKER_UNIQUE: Standing.NOT_CONFIRMED,
}
_BEST_FIRST = (
    EvidenceStatus.VERIFIED,
    EvidenceStatus.RELOCATED,
    EvidenceStatus.UNQUOTED,
    EvidenceStatus.EXTERNAL,
    EvidenceStatus.MISMATCH,
    EvidenceStatus.MISSING,
)


@dataclass
class Claims:
    """What is known of each finding while it is being judged, by its id."""

    sources: dict[str, list[Source]] = field(default_factory=dict)
    proofs: dict[str, Proof] = field(default_factory=dict)
    fixes: dict[str, Fix] = field(default_factory=dict)
    votes: dict[str, list[Vote]] = field(default_factory=lambda: defaultdict(list))


def repair(proposal: list[list[str]], sources: Mapping[str, Source]) -> list[list[Source]]:
    """Make valid groups of a proposal: each source in exactly one, with one ticket set a group, in the given order.

    An item that the proposal names twice stays where it is named first, and one that it forgets stands alone.
    """
    proposed: dict[str, int] = {}
    for number, items in enumerate(proposal):
        for item in items:
            proposed.setdefault(item.strip().lower(), number)
    merged = defaultdict(list)
    for item, source in sources.items():
        merged[proposed.get(item, item), frozenset(source.tickets)].append(source)
    return list(merged.values())


def could_merge(sources: Sequence[Source], analysers: Collection[str]) -> bool:
    """Whether two sources might state one problem. An analyser is taken not to repeat itself; outside reports may."""
    voices = defaultdict(set)
    for source in sources:
        voices[frozenset(source.tickets)].add(source.worker if source.worker in analysers else source.ref)
    return len(analysers) > 1 and any(len(each) > 1 for each in voices.values())


def numbered(merged: Iterable[list[Source]], first: int = 1) -> dict[str, list[Source]]:
    """Give each set of sources its finding id."""
    return {f"F-{number:03}": sources for number, sources in enumerate(merged, first)}


@dataclass(frozen=True, kw_only=True)
class VotingPolicy:
    """Which findings are worth a vote."""

    vendors: Mapping[str, str]
    """By analyser."""
    gate: Severity | None = None
    """The mildest severity that decides the result."""
    approximate: bool = False
    """The local matcher merged."""
    challenge_all: bool = False
    spares_minor: bool = False
    """The phase builds nothing on a low or info finding."""

    def groups(self, merged: Mapping[str, Sequence[Source]], proofs: Mapping[str, Proof]) -> list[Group]:
        """Make the groups, and mark the agreements that still face a vote and the lone findings that get none."""
        groups = [
            replace(as_group(name, sources), challenge=self._in_doubt(sources, proofs.get(name)))
            for name, sources in merged.items()
        ]
        ballots = {each.finding_id: voters(each, list(self.vendors)) for each in groups if each.challenge}
        weighty = [name for name in ballots if not self._is_minor(merged[name], proofs.get(name))]
        called = {worker for name in weighty or list(ballots)[:1] for worker in ballots[name]}
        skipped = {name for name, asked in ballots.items() if called and asked.isdisjoint(called)}
        return [replace(each, skip_vote=each.finding_id in skipped) for each in groups]

    def _in_doubt(self, sources: Sequence[Source], proof: Proof | None) -> bool:
        authors = {source.worker for source in sources if source.worker in self.vendors}
        evidence, status = pooled_evidence(sources), proof.status if proof else None
        return (
            self.challenge_all
            or self.approximate
            or len({self.vendors[author] for author in authors}) < 2
            or ungrounded(evidence)
            or not (_any_checked(evidence) or status is ProofStatus.REPRODUCED)
            or status in (ProofStatus.NOT_REPRODUCED, ProofStatus.INCONCLUSIVE)
            or (self._at_the_gate(sources) and len(authors) < len(self.vendors))
        )

    def _is_minor(self, sources: Sequence[Source], proof: Proof | None) -> bool:
        """Whether it was seen to happen, and is too slight to change the result."""
        slight = not (highest_severity(sources).at_least(Severity.MEDIUM) or self._at_the_gate(sources))
        reproduced = proof is not None and proof.status is ProofStatus.REPRODUCED
        return self.spares_minor and not self.challenge_all and slight and reproduced

    def _at_the_gate(self, sources: Sequence[Source]) -> bool:
        return self.gate is not None and highest_severity(sources).at_least(self.gate)


def as_group(finding_id: str, sources: Sequence[Source]) -> Group:
    origin = sources[0]
    discovered: dict[str, SourceItem] = {}
    for source in sources:
        discovered.setdefault(source.worker, SourceItem(item_id=source.item_id))
    return Group(
        finding_id=finding_id,
        summary=origin.title,
        ticket_ids=sorted(set(origin.tickets)),
        origin_worker=origin.worker,
        origin_evidence=next((evidence.label for evidence in origin.evidence if evidence.path), None),
        discovered_by=discovered,
        source_items=[source.ref for source in sources],
    )


def highest_severity(graded: Sequence[Source | Finding]) -> Severity:
    return min((each.severity for each in graded), key=lambda severity: severity.rank)


def severity_after(votes: Sequence[Vote], claimed: Severity, gates: Iterable[Severity]) -> Severity:
    """The middle of the voters' grades, or the graver of two. One voter alone cannot take it below a gate.

    A voter who names no grade, or who rejects the finding, leaves it as claimed.
    """
    grades = [
        vote.severity if vote.severity and vote.verdict is not VoteVerdict.DISAGREE else claimed
        for vote in latest_usable(votes)
    ]
    if len(grades) < 2:
        return min([*(grades or [claimed]), *filter(claimed.at_least, gates)], key=lambda grade: grade.rank)
    return sorted(grades, key=lambda grade: grade.rank)[(len(grades) - 1) // 2]


def effective_basis(vote: CastVote, evidence: Sequence[Evidence]) -> Basis | None:
    """What a disagreement rests on once its citations are checked."""
    if vote.verdict is not Verdict.DISAGREE:
        return None
    if vote.basis is Basis.COUNTER_EVIDENCE and not _any_checked(evidence):
        return Basis.BURDEN_NOT_MET
    return vote.basis or Basis.BURDEN_NOT_MET


def ranked_findings(groups: Iterable[ClassifiedGroup], claims: Claims, gates: Sequence[Severity] = ()) -> list[Finding]:
    """Build the record's findings: what is upheld first, by severity and then by proof."""
    return sorted((_finding(group, claims, gates) for group in groups), key=weakness)


def pooled_evidence(sources: Sequence[Source]) -> list[Evidence]:
    """Collect the evidence of all sources, each place once, the best checked first."""
    cited = [evidence for source in sources for evidence in source.evidence]
    places: dict[tuple[str, str, str], Evidence] = {}
    for evidence in sorted(cited, key=lambda evidence: _BEST_FIRST.index(evidence.status)):
        places.setdefault((evidence.label, evidence.side, "" if evidence.line else evidence.quote), evidence)
    return list(places.values())


def tally(verification: CrossVerification) -> str:
    """Count the findings in words, as in `3 findings: 2 confirmed, 1 refuted`."""
    findings, self_checked = verification.in_view, verification.self_checked
    counts = Counter(finding.standing for finding in findings)
    parts = [f"{counts[standing]} {standing.shown_as(self_checked)}" for standing in Standing if counts[standing]]
    return f"{counted(len(findings), 'finding')}: {', '.join(parts)}" if findings else "No findings"


def _counted_votes(group: ClassifiedGroup, cast: Iterable[Vote]) -> list[Vote]:
    """The votes as the reducer counted them, each with what else its voter gave."""
    given = {(vote.round, vote.worker): dict(vote) for vote in cast}
    return [Vote(**given.get((vote.round, vote.worker), {}) | dict(vote)) for vote in group.votes]


def _finding(group: ClassifiedGroup, claims: Claims, gates: Sequence[Severity]) -> Finding:
    sources, votes = claims.sources[group.finding_id], _counted_votes(group, claims.votes.get(group.finding_id, []))
    evidence = pooled_evidence(sources)
    return Finding(
        finding_id=group.finding_id,
        title=sources[0].title,
        detail=sources[0].detail,
        severity=severity_after(votes, highest_severity(sources), gates),
        classification=group.classification,
        unverified=group.unverified,
        standing=_standing(group, votes),
        ungrounded=ungrounded(evidence),
        ticket_ids=group.ticket_ids,
        source_items=group.source_items,
        sources=sources,
        evidence=evidence,
        proof=claims.proofs.get(group.finding_id),
        fix=claims.fixes.get(group.finding_id),
        votes=votes,
    )


def _standing(group: ClassifiedGroup, votes: list[Vote]) -> Standing:
    if group.unverified:
        return Standing.UNVERIFIED
    if group.classification is Classification.WORKER_UNIQUE and _refute(latest_usable(votes)):
        return Standing.REFUTED
    return _PLAIN_WORDS[group.classification]


def _refute(against: list[Vote]) -> bool:
    """Whether these votes refute it. One needs a checked citation: voters who open no file doubt every claim."""
    cited = [vote for vote in against if _any_checked(vote.evidence)]
    return any(vote.basis is Basis.COUNTER_EVIDENCE or len(against) > 1 for vote in cited)


def _any_checked(evidence: Iterable[Evidence]) -> bool:
    return any(each.status.checked for each in evidence)


def weakness(finding: Finding) -> tuple[int, ...]:
    """The key by which findings are listed."""
    standing = list(Standing).index(finding.standing)
    supporters = {vote.worker for vote in latest_usable(finding.votes) if vote.verdict is not VoteVerdict.DISAGREE}
    return (
        0 if finding.standing.upheld else standing,
        finding.severity.rank,
        not finding.reproduced,
        not (finding.fix and finding.fix.verified),
        standing,
        -len(finding.raised_by),
        not _any_checked(finding.evidence),
        finding.ungrounded,
        -len(supporters.difference(finding.raised_by)),
    )
