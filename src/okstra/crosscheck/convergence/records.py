"""The reducer's records: groups in, classes out. They are also the files of `okstra convergence`."""

import math
from typing import Any

from pydantic import AliasChoices, ConfigDict, Field, field_validator

from okstra.crosscheck.answers import Basis
from okstra.model.base import Answer, Model
from okstra.model.calls import CallStatus
from okstra.model.words import Word


class Classification(Word):
    FULL_CONSENSUS = "full-consensus"
    PARTIAL_CONSENSUS = "partial-consensus"
    CONTESTED = "contested"
    WORKER_UNIQUE = "worker-unique"

    @property
    def upheld(self) -> bool:
        return self in (Classification.FULL_CONSENSUS, Classification.PARTIAL_CONSENSUS)


class FinalState(Word):
    CONVERGED = "converged"
    MAX_ROUNDS_REACHED = "max-rounds-reached"
    ABORTED_NON_RESULT = "aborted-non-result"


class StopReason(Word):
    AUTO_DISABLED = "auto-disabled"
    ALL_REVERIFY_NON_RESULT = "all-reverify-non-result"
    MAX_ROUNDS_1 = "max-rounds-1"
    QUEUE_EMPTY = "queue-empty"
    NOT_SKIPPED = "not-skipped"


class VoteVerdict(Word):
    AGREE = "agree"
    SUPPLEMENT = "supplement"
    DISAGREE = "disagree"
    VERIFICATION_ERROR = "verification-error"


class VerificationMode(Word):
    LIGHTWEIGHT = "lightweight"
    FULL_REANALYSIS = "full-reanalysis"


class Audience(Word):
    """A participant's part in the run. Only `analysis` votes, and only its findings count as independent support."""

    ANALYSIS = "analysis"
    REPORT_WRITER = "report-writer"
    LEAD = "lead"
    CRITIC = "critic"
    OUTSIDE = "outside"


class Action(Word):
    DISPATCH = "dispatch"
    FINALIZE = "finalize"


class ConvergenceConfig(Model):
    enabled: bool = True
    adversarial: bool = False
    effective_max_rounds: int = Field(
        default=2, ge=1, le=3, validation_alias=AliasChoices("effectiveMaxRounds", "maxRounds")
    )
    verification_mode: VerificationMode = VerificationMode.LIGHTWEIGHT


class Participant(Model):
    worker_id: str = Field(min_length=1)
    audience: Audience = Audience.ANALYSIS


class SourceItem(Model):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    item_id: str = ""


class Group(Model):
    """One problem, with everyone who raised it."""

    finding_id: str = Field(min_length=1)
    summary: str = ""
    ticket_ids: list[str] = []
    origin_worker: str = ""
    origin_evidence: str | None = None
    discovered_by: dict[str, SourceItem] = {}
    source_items: list[str] = []
    challenge: bool = False
    """It is voted on however many raised it."""
    skip_vote: bool = Field(default=False, exclude_if=lambda skip: not skip)
    """It is never queued: if it needed a vote, it stays unverified."""

    @property
    def raised_by(self) -> set[str]:
        """Every worker that one of the three fields names."""
        named = {self.origin_worker, *self.discovered_by} - {""}
        prefixes = tuple(f"{worker}:" for worker in named)
        return named | {item.partition(":")[0] for item in self.source_items if not item.startswith(prefixes)}


class _Setup(Model):
    task_key: str = ""
    config: ConvergenceConfig = ConvergenceConfig()
    workers: list[Participant]
    """In roster order. An analyser that did not answer is left out."""

    @property
    def analysers(self) -> list[str]:
        return [worker.worker_id for worker in self.workers if worker.audience is Audience.ANALYSIS]


class Groups(_Setup):
    groups: list[Group]


class UngroupedFinding(Answer):
    worker: str = Field(min_length=1)
    id: str = Field(min_length=1)
    title: str
    detail: str = ""
    path: str | None = None
    line: int | None = None
    tickets: list[str] = []


class Ungrouped(Model):
    findings: list[UngroupedFinding]


class VoteBatch(Model):
    worker: str
    finding_ids: list[str]


class SkippedWorker(Model):
    worker: str
    reason: str
    terminal_status: CallStatus | None = Field(default=None, exclude_if=lambda status: status is None)


class RoundPlan(Model):
    action: Action
    round: int
    dispatches: list[VoteBatch] = []
    skipped_workers: list[SkippedWorker] = []


class DispatchResult(Model):
    worker: str
    status: CallStatus
    duration_ms: int | None = None

    @field_validator("duration_ms", mode="before")
    @classmethod
    def _whole(cls, given: Any) -> Any:
        """Round the duration, since most clocks give fractions."""
        return round(given) if isinstance(given, float) and math.isfinite(given) else given


class _Judgement(Model):
    worker: str
    verdict: VoteVerdict
    basis: Basis | None = None
    explanation: str = ""


class ReturnedVote(_Judgement):
    """A vote as a round brings it in."""

    finding_id: str


class RoundVote(_Judgement):
    """A vote as its finding keeps it."""

    round: int


class Results(Model):
    dispatches: list[DispatchResult] = []
    votes: list[ReturnedVote] = []


class RoundResults(Results):
    round: int


class GapResults(Results):
    """What the critic found missing, and the analysers' votes on it."""

    gaps: list[Group]


class RoundSummary(Model):
    round: int
    input_queue_size: int
    resolved_count: int
    carried_forward_count: int
    dispatches: list[DispatchResult] = []
    skipped_workers: list[SkippedWorker] = []


class VotedGroup(Group):
    critic_gap: bool = False
    votes: list[RoundVote] = []
    classification: Classification | None = None
    """None while no table has decided it."""


class ClassifiedGroup(VotedGroup):
    classification: Classification
    unverified: bool


class WorkState(_Setup):
    """The reducer's state between rounds."""

    findings: list[VotedGroup]
    round_history: list[RoundSummary]
    critic_round: RoundSummary | None = None

    @property
    def queue(self) -> list[VotedGroup]:
        undecided = (finding for finding in self.findings if finding.classification is None)
        return [finding for finding in undecided if not (finding.critic_gap or finding.skip_vote)]


class ClassCounts(Model):
    full_consensus: int = 0
    partial_consensus: int = 0
    contested: int = 0
    worker_unique: int = 0


class Converged(_Setup):
    """The reducer's final state, with every finding classified."""

    findings: list[ClassifiedGroup]
    """In input order, then the critic's gaps that the analysers supported."""
    unsupported_gaps: list[ClassifiedGroup] = []
    """The critic's other gaps: refuted, contested or never voted on."""
    round_history: list[RoundSummary]
    critic_round: RoundSummary | None = None
    total_rounds: int
    round2_skipped_reason: StopReason
    final_state: FinalState
    final_classification_counts: ClassCounts
