"""Holding a stored state against what its own groups and votes lead to."""

from collections.abc import Sequence

from okstra.model.convergence import (
    Converged,
    GapResults,
    Groups,
    ReturnedVote,
    RoundResults,
    VotedGroup,
    WorkState,
)
from okstra.model.errors import Refused
from okstra.rules.convergence.reducer import apply_critic_gaps, apply_round, finalize, plan_round, seed
from okstra.rules.differences import differences


def round_zero(state: WorkState | Converged) -> WorkState:
    """The state as it was seeded."""
    groups = [finding for finding in state.findings if not finding.critic_gap]
    return seed(Groups(task_key=state.task_key, config=state.config, workers=state.workers, groups=list(groups)))


def replay_faults(stored: WorkState | Converged) -> list[str]:
    """One line for each value that a replay does not give; none if the state is sound."""
    try:
        replayed = finalize(_replay(stored)) if isinstance(stored, Converged) else _replay(stored)
    except Refused as refusal:
        return [f"Its rounds cannot be replayed. {refusal.problem}"]
    return list(differences(stored.model_dump(mode="json"), replayed.model_dump(mode="json")))


def _replay(stored: WorkState | Converged) -> WorkState:
    findings = [*stored.findings, *(stored.unsupported_gaps if isinstance(stored, Converged) else [])]
    state = round_zero(stored)
    for summary in stored.round_history:
        results = RoundResults(
            round=summary.round, dispatches=summary.dispatches, votes=_votes(findings, summary.round)
        )
        state = apply_round(state, plan_round(state), results)
    if summary_of_gaps := stored.critic_round:
        gaps = [finding for finding in findings if finding.critic_gap]
        votes = _votes(gaps, summary_of_gaps.round)
        state = apply_critic_gaps(
            state, GapResults(gaps=list(gaps), dispatches=summary_of_gaps.dispatches, votes=votes)
        )
    return state


def _votes(findings: Sequence[VotedGroup], number: int) -> list[ReturnedVote]:
    return [
        ReturnedVote(finding_id=finding.finding_id, **dict(vote))
        for finding in findings
        for vote in finding.votes
        if vote.round == number
    ]
