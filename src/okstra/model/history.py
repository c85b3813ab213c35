"""Past runs, cut down to what statistics count. Thousands are made at a time, so they are plain tuples."""

from datetime import datetime
from typing import NamedTuple


class Seat(NamedTuple):
    """Who stood behind a worker's id."""

    provider: str
    model: str


class PastCall(NamedTuple):
    worker: str
    seat: Seat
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

    seats: dict[str, Seat]
    vendors: dict[str, str]
    answered: frozenset[str]
    """The analysers that answered in full."""
    findings: list[PastFinding]
    citations: list[Cited]


class PastRun(NamedTuple):
    """One run, however many sittings and sequence numbers it took."""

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
