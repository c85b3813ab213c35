"""What a run tells whoever watches it."""

from datetime import datetime
from typing import Literal, Protocol

from pydantic import Field

from okstra.model.base import Model
from okstra.model.calls import CallStatus


class Checkpoint(Model):
    type: Literal["checkpoint"] = "checkpoint"
    id: str
    words: str = ""


class Notice(Model):
    type: Literal["notice"] = "notice"
    text: str


class Activity(Model):
    """Something that happened; the event log numbers these."""

    type: Literal["activity"] = "activity"
    kind: Literal["worker-dispatched", "worker-completed", "round-completed", "self-fix", "user-decision"]
    text: str


class CallState(Model):
    """Where one call stands. A later one for the same worker and step replaces it."""

    type: Literal["call"] = "call"
    worker: str
    step: str
    model: str
    state: CallStatus | Literal["queued", "running", "waiting", "retrying", "stalled"]
    activity: str = ""
    started_at: datetime | None = None
    ended_at: datetime | None = None
    last_output_at: datetime | None = None
    stall_seconds: float | None = None
    """How long it may be silent; None for a provider that prints nothing until it is done."""
    tokens: int | None = None
    reused: bool = False


Event = Checkpoint | Notice | Activity | CallState


class LoggedEvent(Model):
    """A line of a run's event log."""

    at: datetime
    id: str | None = None
    """`A-001`, for an activity."""
    event: Event = Field(discriminator="type")


class EventSink(Protocol):
    def __call__(self, event: Event, /) -> None: ...
