"""One question to one worker, and what came of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

from okstra.model.base import Answer, Model
from okstra.model.roster import Worker
from okstra.model.words import Word

A = TypeVar("A", bound=Answer)
ROUTE = "route"
"""The kind of the call that chooses a task's first phase. That phase's run bears its cost."""


class Role(Word):
    ANALYSER = "analyser"
    DESIGNER = "designer"
    PLANNER = "planner"
    CRITIC = "critic"
    IMPLEMENTER = "implementer"
    VERIFIER = "verifier"
    REPORT_WRITER = "report-writer"
    TRANSLATOR = "translator"
    LEADER = "leader"


class Access(Word):
    READ = "read"
    WRITE = "write"
    """May edit its folder, and gets a shell only where the provider's own sandbox confines it."""
    WRITE_UNSANDBOXED = "write-unsandboxed"
    """As WRITE, on a machine with no sandbox, by the user's consent."""


class CallStatus(Word):
    COMPLETED = "completed"
    TIMEOUT = "timeout"
    ERROR = "error"
    NOT_RUN = "not-run"


class Cause(Word):
    """Why a call brought no answer."""

    CRASH = "crash"
    NO_RESULT = "no-result"
    INVALID_ANSWER = "invalid-answer"
    STALLED = "stalled"
    SERVER = "server"
    THROTTLED = "throttled"
    REFUSED = "refused"
    BLOCKED = "blocked"
    UNEXAMINED = "unexamined"
    DEADLINE = "deadline"
    SIGN_IN = "sign-in"
    BILLING = "billing"
    UNKNOWN_MODEL = "unknown-model"
    REJECTED_FLAG = "rejected-flag"
    NOT_INSTALLED = "not-installed"
    PROMPT_TOO_LONG = "prompt-too-long"
    OVER_LIMIT = "over-limit"
    INTERRUPTED = "interrupted"
    USAGE_LIMIT = "usage-limit"
    CAP = "cap"
    HAND_OFF = "hand-off"

    @property
    def status(self) -> CallStatus:
        if self in (Cause.DEADLINE, Cause.STALLED):
            return CallStatus.TIMEOUT
        return CallStatus.NOT_RUN if self in (Cause.CAP, Cause.HAND_OFF) else CallStatus.ERROR

    @property
    def passes(self) -> bool:
        """Whether the trouble is the service's and usually over in minutes, so the call waits and asks again."""
        return self in (Cause.THROTTLED, Cause.SERVER)

    @property
    def pauses(self) -> bool:
        """Whether the answer can still come, so the run waits for it rather than go on without."""
        return self.passes or self in (Cause.USAGE_LIMIT, Cause.CAP, Cause.HAND_OFF)


class Usage(Model):
    """Tokens and cost. What a provider did not report is None, never 0."""

    input_tokens: int | None = None
    """Cached tokens included."""
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None
    """Reasoning included."""
    total_tokens: int | None = None
    cost_usd: float | None = None


@dataclass(frozen=True, kw_only=True)
class Call(Generic[A]):
    """A prompt for one worker, and the type of answer that it must give."""

    worker: Worker
    role: Role
    kind: str
    """What is asked for: `analyse`, `group`, `vote`, `write`, …"""
    step: str
    """Tells this worker's calls apart within a run, and names their files: `analyse`, `vote-r2`."""
    prompt: str
    answer_type: type[A]
    snapshot: str
    """The commit that the worker sees."""
    base_files: Mapping[str, str] = field(default_factory=dict)
    """The text of changed files before the change, by path. The worker finds them in `BASE_FOLDER`."""
    unused_fields: frozenset[str] = frozenset()
    """The fields that its schema leaves out, such as `findings.proof`. An answer that has them is read all the same."""
    own_line: str = ""
    """The last line of the prompt, if it is meant to differ between analysers. `prompt_digest` leaves it out."""
    access: Access = Access.READ
    items: Sequence[Model] = ()
    """The list in the prompt, for programs that would rather not parse it."""
    check: Callable[[A], list[str]] | None = None
    """Defects beyond the schema's. An answer that has any is invalid, and goes back once."""
    check_reading: Callable[[A], str | None] | None = None
    """Why an answer does not show that its worker read the code, worded for the worker. It too goes back once."""
    before_attempt: Callable[[], None] | None = None
    """Puts the worktree back as the call must find it. An answer that is reused or salvaged does not run it."""


class CallReport(Model):
    """A row of the record's `executionStatus`."""

    worker: str
    call: str
    step: str
    role: Role
    provider: str
    status: CallStatus
    cause: Cause | None = None
    reason: str | None = None
    resets_at: datetime | None = None
    model: str
    model_served: str | None = None
    model_differs: bool = False
    """The model served is not the one asked for, nor what its alias stands for."""
    started_at: datetime | None = None
    duration_ms: int = 0
    attempts: int = 0
    usage: Usage = Usage()
    digest: str = ""
    prompt_digest: str = ""
    reused: bool = False
    """Answered from the journal in this command."""
    superseded: bool = False
    """Paid for by an earlier command, and no longer part of the result."""
    repaired: bool = False
    """The answer had to be taken out of a wrapper, such as `{"result": ...}`."""
    violations: list[str] = []
    files_read: list[str] = []

    @property
    def failed(self) -> bool:
        """Whether the result lacks this call's answer. A translation or the choice of a phase is no part of it."""
        is_part = not self.superseded and self.role is not Role.TRANSLATOR and self.call != ROUTE
        return is_part and self.status is not CallStatus.COMPLETED


@dataclass(frozen=True)
class Outcome(Generic[A]):
    """A call with its report and its answer."""

    call: Call[A]
    report: CallReport
    answer: A | None
    """None unless the call completed."""
    set_aside: Sequence[A] = ()
    """The answers of any attempt that fit the schema and were rejected. They clear nothing, but may name a defect."""


class TokenUsage(Model):
    grand: Usage = Usage()
    """A figure is None unless every call reported it."""
    known: Usage = Usage()
    """The sum over the calls that did report: a lower bound."""
    by_worker: dict[str, Usage] = {}


def refused_workers(reports: Iterable[CallReport]) -> list[str]:
    """The workers whose call a safety filter refused, and that nobody has stood in for yet."""
    return list(dict.fromkeys(report.worker for report in reports if report.failed and report.cause is Cause.REFUSED))


def known_sum(parts: Sequence[Usage]) -> Usage:
    """The sum of each figure over the parts that have it: a lower bound."""
    return _sum(parts, strict=False)


def total_usage(reports: Iterable[CallReport]) -> TokenUsage:
    """The usage of a run's calls, in all and by worker."""
    by_worker = defaultdict(list)
    for report in reports:
        if report.attempts:
            by_worker[report.worker].append(report.usage)
    everything = [usage for own in by_worker.values() for usage in own]
    return TokenUsage(
        grand=_sum(everything, strict=True),
        known=known_sum(everything),
        by_worker={worker: _sum(own, strict=True) for worker, own in by_worker.items()},
    )


def _sum(parts: Sequence[Usage], *, strict: bool) -> Usage:
    totals = {}
    for name in Usage.model_fields:
        figures = [figure for part in parts if (figure := getattr(part, name)) is not None]
        if figures and not (strict and len(figures) < len(parts)):
            totals[name] = round(sum(figures), 8)
    return Usage(**totals)
