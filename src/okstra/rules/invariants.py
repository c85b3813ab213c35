"""What must hold of every record. A breach names the owner of the input that is wrong."""

from collections.abc import Iterator

from okstra.model.calls import CallStatus
from okstra.model.convergence import VoteVerdict
from okstra.model.record import Record
from okstra.rules.text import repeated


def breaches(record: Record) -> Iterator[str]:
    verification = record.cross_verification
    answered = {(call.worker, call.call) for call in record.execution_status if call.status is CallStatus.COMPLETED}
    for finding in verification.findings:
        for vote in finding.votes:
            if vote.verdict is not VoteVerdict.VERIFICATION_ERROR and (vote.worker, "vote") not in answered:
                yield f"{vote.worker} has a vote on {finding.finding_id} without a completed call."
        if finding.unverified and finding.standing.upheld:
            yield f"The reducer shows {finding.finding_id} as {finding.standing} although nobody verified it."
    sources = (ref for finding in verification.findings for ref in finding.source_items)
    yield from (f"The reducer put {ref} in several findings." for ref in repeated(sources))
    if sum(verification.final_classification_counts.model_dump().values()) != len(verification.findings):
        yield "The reducer's counts do not add up to the findings."
