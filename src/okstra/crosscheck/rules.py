"""The pure rules on either side of the vote: from a proposal to groups, and from classified groups to findings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from okstra.crosscheck.answers import Basis, CastVote, Verdict
from okstra.crosscheck.citations import ungrounded
from okstra.crosscheck.convergence.records import (
    Classification,
    ClassifiedGroup,
    Converged,
    Group,
    SourceItem,
    VoteVerdict,
)
from okstra.crosscheck.convergence.tables import latest_usable
from okstra.crosscheck.evidence import Evidence, EvidenceStatus
from okstra.crosscheck.findings import CrossVerification, Finding, Proof, Source, Standing, Vote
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


def make_groups(
    merged: list[list[Source]],
    vendors: Mapping[str, str],
    *,
    approximate: bool,
    fail_on: Severity | None,
    challenge_all: bool,
) -> list[Group]:
    """Number the groups, and mark those whose agreement must still face a vote.

    Sources are in roster order, and `vendors` is by analyser. `approximate` means that the local matcher merged.
    """
    return [
        replace(
            as_group(f"F-{number:03}", sources),
            challenge=approximate or challenge_all or _needs_a_vote(sources, vendors, fail_on),
        )
        for number, sources in enumerate(merged, 1)
    ]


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


def highest_severity(sources: Sequence[Source]) -> Severity:
    return min((source.severity for source in sources), key=lambda severity: severity.rank)


def effective_basis(vote: CastVote, evidence: Sequence[Evidence]) -> Basis | None:
    """What a disagreement rests on once its citations are checked."""
    if vote.verdict is not Verdict.DISAGREE:
        return None
    shown = vote.basis is Basis.COUNTER_EVIDENCE and _any_checked(evidence)
    return Basis.COUNTER_EVIDENCE if shown else Basis.BURDEN_NOT_MET


def ranked_findings(
    converged: Converged, sources: Mapping[str, Source], votes: Mapping[str, list[Vote]], proofs: Mapping[str, Proof]
) -> list[Finding]:
    """Build the record's findings, strongest first.

    `sources` is by `Source.ref`, the others by finding id. Of `votes`, only the evidence is taken.
    """
    return _ranked(converged.findings, sources, votes, proofs)


def ranked_gaps(
    converged: Converged, sources: Mapping[str, Source], votes: Mapping[str, list[Vote]], proofs: Mapping[str, Proof]
) -> list[Finding]:
    """Build findings from the critic's gaps that the analysers did not support, strongest first."""
    return _ranked(converged.unsupported_gaps, sources, votes, proofs)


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


def _needs_a_vote(sources: Sequence[Source], vendors: Mapping[str, str], fail_on: Severity | None) -> bool:
    checked = any(evidence.status.checked for source in sources for evidence in source.evidence)
    several_vendors = len({vendors[source.worker] for source in sources if source.worker in vendors}) > 1
    fails_the_gate = fail_on is not None and highest_severity(sources).at_least(fail_on)
    return not checked or not several_vendors or fails_the_gate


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
    """It takes a checked citation, since voters who could open no file would doubt every claim."""
    cited = [vote for vote in against if _any_checked(vote.evidence)]
    return any(vote.basis is Basis.COUNTER_EVIDENCE or len(against) > 1 for vote in cited)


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
