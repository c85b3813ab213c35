"""A finding as a prompt shows it: its claim, its checked evidence and the arguments so far, but no names."""

from collections.abc import Sequence

from okstra.lead.briefing import Briefing
from okstra.model.findings import Finding, Proof, Source, Vote
from okstra.rules.citations import ungrounded
from okstra.rules.findings import pooled_evidence
from okstra.rules.grouping import highest_severity


def claim(
    briefing: Briefing,
    finding_id: str,
    sources: Sequence[Source],
    proof: Proof | None,
    votes: Sequence[Vote],
    *labels: str,
) -> str:
    evidence = pooled_evidence(sources)
    return briefing.prompt(
        "claim",
        id=finding_id,
        labels=[*labels, highest_severity(sources), *sources[0].tickets],
        sources=sources,
        evidence=evidence,
        ungrounded=ungrounded(evidence),
        proof=proof,
        votes=votes,
    )


def settled_claim(briefing: Briefing, finding: Finding) -> str:
    return claim(briefing, finding.finding_id, finding.sources, finding.proof, finding.votes, finding.standing)
