"""The reducer's records: groups in, classes out. They are also the files of `okstra convergence`."""

from okstra.model.base import Model
from okstra.model.calls import CallStatus
from okstra.model.words import Word


class Classification(Word):
    FULL_CONSENSUS = "full-consensus"
    PARTIAL_CONSENSUS = "partial-consensus"
    CONTESTED = "contested"
    WORKER_UNIQUE = "worker-unique"


class FinalState(Word):
    CONVERGED = "converged"
    MAX_ROUNDS_REACHED = "max-rounds-reached"
    ABORTED_NON_RESULT = "aborted-non-result"


class VoteVerdict(Word):
    AGREE = "agree"
    SUPPLEMENT = "supplement"
    DISAGREE = "disagree"
    VERIFICATION_ERROR = "verification-error"


class DispatchResult(Model):
    worker: str
    status: CallStatus
    duration_ms: int | None = None


class SkippedWorker(Model):
    worker: str
    reason: str
    terminal_status: CallStatus | None = None


class RoundSummary(Model):
    round: int
    input_queue_size: int
    resolved_count: int
    carried_forward_count: int
    dispatches: list[DispatchResult] = []
    skipped_workers: list[SkippedWorker] = []


class ClassCounts(Model):
    full_consensus: int = 0
    partial_consensus: int = 0
    contested: int = 0
    worker_unique: int = 0
