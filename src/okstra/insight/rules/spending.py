"""Adding up the tokens, cost, time and failures of past runs.

The runs are cut down to what statistics count. Thousands are made at a time, so they are plain tuples.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from okstra.text import time_covered

T = TypeVar("T")
N = TypeVar("N", int, float)


class ProviderModel(NamedTuple):
    """The provider and model behind a worker's id."""

    provider: str
    model: str


class PastCall(NamedTuple):
    worker: str
    model_id: ProviderModel
    kind: str
    attempts: int
    started_at: datetime
    duration_ms: int
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    total_tokens: int | None
    cost_usd: float | None


class PastFinding(NamedTuple):
    raised_by: frozenset[str]
    opposed_by: frozenset[str]
    upheld: bool
    refuted: bool
    serious: bool


class Cited(NamedTuple):
    worker: str
    wrong: bool


class CrossChecked(NamedTuple):
    """What a record says of its findings. Workers are named by their ids."""

    models: dict[str, ProviderModel]
    vendors: dict[str, str]
    answered: frozenset[str]
    """The analysers that answered in full."""
    findings: list[PastFinding]
    citations: list[Cited]


class PastRun(NamedTuple):
    """One run, however many commands and sequence numbers it took."""

    task_key: str
    task_type: str
    outcome: str
    calls: list[PastCall]
    checked: CrossChecked | None
    """None without a record."""


class PastError(NamedTuple):
    task_key: str
    at: datetime
    cause: str
    provider: str | None
    message: str


@dataclass(frozen=True)
class Spend:
    """Tokens and cost, added up.

    A figure is None unless every call reported it. The `known` ones sum those that did: a lower bound.
    """

    calls: int
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    total_tokens: int | None
    cost_usd: float | None
    known_tokens: int | None
    known_cost_usd: float | None


@dataclass(frozen=True)
class Timed:
    calls: int
    duration_ms: int
    """Of all calls, end to end."""
    elapsed_ms: int
    """The time in which at least one of them was running."""
    longest_ms: int


@dataclass(frozen=True)
class Breakdown(Generic[T]):
    """A total, and the same by task, phase and worker. Each table has its largest first."""

    grand: T
    by_task: dict[str, T]
    by_phase: dict[str, T]
    by_worker: dict[str, T]


@dataclass(frozen=True)
class Failures:
    cause: str
    count: int
    tasks: int
    by_provider: dict[str, int]
    last_at: str
    last_task_key: str
    last_message: str


def token_usage(runs: Sequence[PastRun]) -> Breakdown[Spend]:
    return _broken_down(runs, total_spend, lambda each: (each.known_cost_usd or 0, each.known_tokens or 0, each.calls))


def time_report(runs: Sequence[PastRun]) -> Breakdown[Timed]:
    return _broken_down(runs, timed, lambda each: (each.elapsed_ms,))


def total_spend(calls: Sequence[PastCall]) -> Spend:
    tokens, costs = [call.total_tokens for call in calls], [call.cost_usd for call in calls]
    return Spend(
        calls=sum(call.attempts for call in calls),
        input_tokens=_sum_if_complete([call.input_tokens for call in calls]),
        cached_tokens=_sum_if_complete([call.cached_tokens for call in calls]),
        output_tokens=_sum_if_complete([call.output_tokens for call in calls]),
        total_tokens=_sum_if_complete(tokens),
        cost_usd=_sum_if_complete(costs),
        known_tokens=_sum_of_known(tokens),
        known_cost_usd=_sum_of_known(costs),
    )


def timed(calls: Sequence[PastCall]) -> Timed:
    durations = [call.duration_ms for call in calls]
    spans = ((round(call.started_at.timestamp() * 1000), call.duration_ms) for call in calls)
    return Timed(sum(call.attempts for call in calls), sum(durations), time_covered(spans), max(durations, default=0))


def by_cause(errors: Iterable[PastError]) -> list[Failures]:
    """Group failures by their cause, the commonest first."""
    causes = defaultdict(list)
    for error in errors:
        causes[error.cause].append(error)
    return sorted(map(_summed, causes.values()), key=lambda each: (-each.count, each.cause))


def _sum_if_complete(figures: Sequence[N | None]) -> N | None:
    return None if None in figures else _sum_of_known(figures)


def _sum_of_known(figures: Sequence[N | None]) -> N | None:
    given = [figure for figure in figures if figure is not None]
    return round(sum(given), 8) if given else None


def _broken_down(
    runs: Sequence[PastRun], add_up: Callable[[Sequence[PastCall]], T], size: Callable[[T], tuple[float, ...]]
) -> Breakdown[T]:
    tasks: dict[str, list[PastCall]] = defaultdict(list)
    phases: dict[str, list[PastCall]] = defaultdict(list)
    workers: dict[str, list[PastCall]] = defaultdict(list)
    for run in runs:
        for call in run.calls:
            tasks[run.task_key].append(call)
            phases[run.task_type].append(call)
            workers[call.worker].append(call)

    def table(groups: dict[str, list[PastCall]]) -> dict[str, T]:
        rows = ((name, add_up(calls)) for name, calls in groups.items())
        return dict(sorted(rows, key=lambda row: size(row[1]), reverse=True))

    return Breakdown(add_up([call for run in runs for call in run.calls]), table(tasks), table(phases), table(workers))


def _summed(errors: Sequence[PastError]) -> Failures:
    last = max(errors, key=lambda error: error.at)
    return Failures(
        cause=last.cause,
        count=len(errors),
        tasks=len({error.task_key for error in errors}),
        by_provider=dict(Counter(error.provider for error in errors if error.provider).most_common()),
        last_at=last.at.isoformat(),
        last_task_key=last.task_key,
        last_message=last.message,
    )
