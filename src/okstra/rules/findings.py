"""From classes to the findings that people read: in plain words, with their evidence, strongest first."""

from collections.abc import Iterable, Mapping, Sequence

from okstra.model.answers import Basis, CastVote, Verdict
from okstra.model.convergence import Classification, ClassifiedGroup, Converged, VoteVerdict
from okstra.model.evidence import Evidence, EvidenceStatus
from okstra.model.findings import Finding, Proof, Source, Standing, Vote
from okstra.rules.citations import ungrounded
from okstra.rules.convergence.tables import latest_usable
from okstra.rules.grouping import highest_severity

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


def effective_basis(vote: CastVote, evidence: Sequence[Evidence]) -> Basis | None:
    """What a disagreement rests on once its citations are checked."""
    if vote.verdict is not Verdict.DISAGREE:
        return None
    shown = vote.basis is Basis.COUNTER_EVIDENCE and _any_checked(evidence)
    return Basis.COUNTER_EVIDENCE if shown else Basis.BURDEN_NOT_MET


def settle(
    converged: Converged, sources: Mapping[str, Source], votes: Mapping[str, list[Vote]], proofs: Mapping[str, Proof]
) -> list[Finding]:
    """`sources` is by `Source.ref`, the others by finding id. Of `votes`, only the evidence is taken."""
    return _ranked(converged.findings, sources, votes, proofs)


def settle_unsupported_gaps(
    converged: Converged, sources: Mapping[str, Source], votes: Mapping[str, list[Vote]], proofs: Mapping[str, Proof]
) -> list[Finding]:
    return _ranked(converged.unsupported_gaps, sources, votes, proofs)


def pooled_evidence(sources: Sequence[Source]) -> list[Evidence]:
    """Of all sources, each place once, the best checked first."""
    cited = [evidence for source in sources for evidence in source.evidence]
    places: dict[tuple[str, str, str], Evidence] = {}
    for evidence in sorted(cited, key=lambda evidence: _BEST_FIRST.index(evidence.status)):
        places.setdefault((evidence.label, evidence.side, "" if evidence.line else evidence.quote), evidence)
    return list(places.values())


def _ranked(
    groups: Iterable[ClassifiedGroup],
    sources: Mapping[str, Source],
    votes: Mapping[str, list[Vote]],
    proofs: Mapping[str, Proof],
) -> list[Finding]:
    findings = [
        _finding(
            group,
            [sources[ref] for ref in group.source_items],
            _with_evidence(group, votes.get(group.finding_id, [])),
            proofs.get(group.finding_id),
        )
        for group in groups
    ]
    return sorted(findings, key=_weakness)


def _with_evidence(group: ClassifiedGroup, checked: Iterable[Vote]) -> list[Vote]:
    evidence = {(vote.round, vote.worker): vote.evidence for vote in checked}
    return [Vote(**dict(vote), evidence=evidence.get((vote.round, vote.worker), [])) for vote in group.votes]


def _finding(group: ClassifiedGroup, sources: list[Source], votes: list[Vote], proof: Proof | None) -> Finding:
    evidence = pooled_evidence(sources)
    return Finding(
        finding_id=group.finding_id,
        title=sources[0].title,
        detail=sources[0].detail,
        severity=highest_severity(sources),
        classification=group.classification,
        unverified=group.unverified,
        standing=_standing(group, votes),
        ungrounded=ungrounded(evidence),
        ticket_ids=group.ticket_ids,
        source_items=group.source_items,
        sources=sources,
        evidence=evidence,
        proof=proof,
        votes=votes,
    )


def _standing(group: ClassifiedGroup, votes: list[Vote]) -> Standing:
    if group.unverified:
        return Standing.UNVERIFIED
    if group.classification is Classification.WORKER_UNIQUE and _refute(latest_usable(votes)):
        return Standing.REFUTED
    return _PLAIN_WORDS[group.classification]


def _refute(against: list[Vote]) -> bool:
    shown = any(vote.basis is Basis.COUNTER_EVIDENCE and _any_checked(vote.evidence) for vote in against)
    return shown or len(against) > 1


def _any_checked(evidence: Iterable[Evidence]) -> bool:
    return any(each.status.checked for each in evidence)


def _weakness(finding: Finding) -> tuple[int, ...]:
    supporters = {vote.worker for vote in latest_usable(finding.votes) if vote.verdict is not VoteVerdict.DISAGREE}
    return (
        not (finding.standing.upheld and finding.reproduced),
        list(Standing).index(finding.standing),
        finding.severity.rank,
        -len(finding.raised_by),
        not _any_checked(finding.evidence),
        finding.ungrounded,
        -len(supporters.difference(finding.raised_by)),
    )
