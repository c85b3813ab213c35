"""The decisions, as tables. In each, the first row that applies wins."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from okstra.crosscheck.answers import Basis
from okstra.crosscheck.convergence.records import Classification, RoundVote, StopReason, VoteVerdict, WorkState
from okstra.model.calls import CallStatus

V = TypeVar("V", bound=RoundVote)


def usable(votes: Iterable[V]) -> list[V]:
    return [vote for vote in votes if vote.verdict is not VoteVerdict.VERIFICATION_ERROR]


def latest_usable(votes: Iterable[V]) -> list[V]:
    """Each voter's last word, given votes oldest first. So a failed call never erases an objection."""
    return list({vote.worker: vote for vote in usable(votes)}.values())


@dataclass(frozen=True)
class VoteCount:
    total: int
    agree: int
    disagree: int
    counter_evidence: int

    @classmethod
    def of(cls, votes: Sequence[RoundVote]) -> Self:
        verdicts = [vote.verdict for vote in votes]
        return cls(
            total=len(votes),
            agree=verdicts.count(VoteVerdict.AGREE),
            disagree=verdicts.count(VoteVerdict.DISAGREE),
            counter_evidence=sum(vote.basis is Basis.COUNTER_EVIDENCE for vote in votes),
        )

    @property
    def mostly_for(self) -> bool:
        return 2 * self.disagree < self.total

    @property
    def mostly_against(self) -> bool:
        return 2 * self.disagree > self.total


_STAYS_QUEUED = None
_Scoring = Sequence[tuple[Callable[[VoteCount], bool], Classification | None]]

_COLLABORATIVE: _Scoring = (
    (lambda votes: votes.total == 0, _STAYS_QUEUED),
    (lambda votes: votes.disagree == 0, Classification.FULL_CONSENSUS),
    (lambda votes: votes.mostly_for, Classification.PARTIAL_CONSENSUS),
    (lambda votes: votes.disagree == votes.total, Classification.WORKER_UNIQUE),
    (lambda votes: True, _STAYS_QUEUED),
)
_ADVERSARIAL: _Scoring = (
    (lambda votes: votes.total == 0, _STAYS_QUEUED),
    (lambda votes: votes.disagree == votes.total, Classification.WORKER_UNIQUE),
    (lambda votes: votes.agree == votes.total, Classification.FULL_CONSENSUS),
    (lambda votes: votes.counter_evidence > 0, _STAYS_QUEUED),
    (lambda votes: votes.mostly_against, _STAYS_QUEUED),
    (lambda votes: True, Classification.PARTIAL_CONSENSUS),
)


def score(votes: Sequence[RoundVote], *, adversarial: bool, raised_by_several: bool) -> Classification | None:
    """The class that the votes so far give, or None if the finding stays queued."""
    tally = VoteCount.of(latest_usable(votes))
    result = next(result for applies, result in (_ADVERSARIAL if adversarial else _COLLABORATIVE) if applies(tally))
    return Classification.CONTESTED if raised_by_several and result is Classification.WORKER_UNIQUE else result


def score_leftover(votes: Sequence[RoundVote], *, adversarial: bool) -> Classification:
    """The class of a finding that is still queued after the last round."""
    supported = not adversarial and VoteCount.of(usable(votes)).mostly_for
    return Classification.PARTIAL_CONSENSUS if supported else Classification.CONTESTED


def _last_round_failed(state: WorkState) -> bool:
    batches = state.round_history[-1].dispatches if state.round_history else []
    return bool(batches) and all(batch.status is not CallStatus.COMPLETED for batch in batches)


_STOPPING: Sequence[tuple[Callable[[WorkState], bool], StopReason]] = (
    (lambda state: not state.config.enabled, StopReason.AUTO_DISABLED),
    (_last_round_failed, StopReason.ALL_REVERIFY_NON_RESULT),
    (lambda state: state.config.effective_max_rounds == 1, StopReason.MAX_ROUNDS_1),
    (lambda state: len(state.round_history) < 2, StopReason.QUEUE_EMPTY),
    (lambda state: True, StopReason.NOT_SKIPPED),
)


def stop_reason(state: WorkState) -> StopReason:
    """The label of a loop that has ended."""
    return next(reason for applies, reason in _STOPPING if applies(state))


def can_vote(state: WorkState) -> bool:
    """Whether convergence is on, and the loop was not aborted."""
    return state.config.enabled and not _last_round_failed(state)


def has_ended(state: WorkState) -> bool:
    return not (can_vote(state) and state.queue and len(state.round_history) < state.config.effective_max_rounds)
