"""Holding what came back from a round against what was asked."""

from collections import defaultdict

from okstra.model.answers import Basis
from okstra.model.calls import CallStatus
from okstra.model.convergence import DispatchResult, Results, ReturnedVote, RoundPlan, RoundVote, VoteVerdict
from okstra.model.errors import Refused
from okstra.rules.text import repeated

_MEND = "Correct the results, and apply them again."


def batch_endings(plan: RoundPlan, results: Results) -> list[DispatchResult]:
    """How each planned batch ended, in roster order. One that the results pass over was not run."""
    endings = {
        batch.worker: DispatchResult(worker=batch.worker, status=CallStatus.NOT_RUN) for batch in plan.dispatches
    }
    for worker in repeated(ending.worker for ending in results.dispatches):
        raise Refused(f"The results hold two dispatches for {worker}.", _MEND)
    for ending in results.dispatches:
        if ending.worker not in endings:
            raise Refused(f"The results hold a dispatch for {ending.worker}, who has no batch in this round.", _MEND)
        endings[ending.worker] = ending
    return list(endings.values())


def votes_by_finding(plan: RoundPlan, results: Results) -> dict[str, list[RoundVote]]:
    """One vote for each item of each batch, in roster order. Silence and failure are `verification-error`."""
    _check_votes(plan, results)
    completed = {ending.worker for ending in results.dispatches if ending.status is CallStatus.COMPLETED}
    returned = {(vote.worker, vote.finding_id): vote for vote in results.votes if vote.worker in completed}
    votes = defaultdict(list)
    for batch in plan.dispatches:
        no_vote = RoundVote(round=plan.round, worker=batch.worker, verdict=VoteVerdict.VERIFICATION_ERROR)
        for finding_id in batch.finding_ids:
            vote = returned.get((batch.worker, finding_id))
            votes[finding_id].append(_kept(vote, plan.round) if vote else no_vote)
    return dict(votes)


def _kept(vote: ReturnedVote, number: int) -> RoundVote:
    basis = (vote.basis or Basis.BURDEN_NOT_MET) if vote.verdict is VoteVerdict.DISAGREE else None
    return RoundVote(round=number, worker=vote.worker, verdict=vote.verdict, basis=basis, explanation=vote.explanation)


def _check_votes(plan: RoundPlan, results: Results) -> None:
    asked = {(batch.worker, finding_id) for batch in plan.dispatches for finding_id in batch.finding_ids}
    reported = {ending.worker for ending in results.dispatches}
    for vote in results.votes:
        if (vote.worker, vote.finding_id) not in asked:
            raise Refused(f"{vote.worker} voted on {vote.finding_id}, which is outside its batch.", _MEND)
        if vote.worker not in reported:
            raise Refused(f"{vote.worker} voted, but no dispatch says how its batch ended.", _MEND)
    for worker, finding_id in repeated((vote.worker, vote.finding_id) for vote in results.votes):
        raise Refused(f"{worker} voted twice on {finding_id}.", _MEND)
