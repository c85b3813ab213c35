"""What a runner is: it takes an assignment and brings back a reply, within fixed limits."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

from okstra.model.base import Model
from okstra.model.calls import Access, Cause, Usage
from okstra.model.roster import Worker

# A call that brings back more than these is not tried again.
FINDINGS = 2_000
ANSWER_BYTES = 16_000_000
OUTPUT_BYTES = 256_000_000
PATIENCE_SECONDS = 300
"""How long a call waits for a service that is throttled or failing."""


class Assignment(Model):
    """All that an attempt needs. It holds no path and no key, so it can travel."""

    digest: str
    name: str
    """Unique within the run, such as `claude-analyse-a1`."""
    worker: Worker
    kind: str
    phase: str = ""
    access: Access
    network: bool
    snapshot: str
    prompt: str
    answer_schema: str
    base_files: dict[str, str] = {}
    items: str | None
    seconds: float
    stall_seconds: float


class Problem(Model):
    """Why there is no answer."""

    cause: Cause
    detail: str
    fix: str = ""
    resets_at: datetime | None = None
    waited_seconds: float = 0
    """How long the agent had itself waited for the service by then."""
    faults: list[str] = []
    """What was wrong with an invalid answer, worded for the worker."""

    @property
    def reason(self) -> str:
        return f"{self.detail} {self.fix}".strip()


class Reply(Model):
    """What came back, before anyone has judged it."""

    text: str = ""
    """Where the answer should be."""
    overflowed: bool = False
    """There was more text than an answer may have, and this is only its end."""
    problem: Problem | None = None
    to_correct: str = ""
    """Where its author can still correct it, in words. If it is rejected, the call then waits rather than fail."""
    model_served: str | None = None
    fell_back: bool = False
    """The agent gave up the model asked for, and turned to `model_served`."""
    usage: Usage = Usage()
    actions: list[str] = []
    files_read: list[str] = []
    changed: list[str] = []
    """What it changed in a copy on another machine, where the client cannot look."""
    command: str = ""
    exit_code: int | None = None
    stderr: str = ""
    """The end of standard error."""
    duration_ms: int = 0
    reached_worker: bool = True
    """False when okstra died between writing the attempt down and starting it."""


@dataclass(frozen=True)
class Heartbeat:
    """A sign of life from an attempt under way."""

    activity: str = ""
    tokens: int | None = None
    stall_seconds: float | None = None
    silent: bool = False
    """Nothing has come from the worker yet."""
    waiting: bool = False
    """The agent is waiting for its service, and `activity` says why."""


@dataclass(frozen=True)
class AttemptSite:
    """Where an attempt happens, as this machine sees it."""

    workdir: Path
    log: Path
    """For the raw output. Other files of the attempt lie beside it, under other suffixes."""
    on_progress: Callable[[Heartbeat], None] = lambda _: None


class Runner(Protocol):
    """Carries out attempts: on this machine, on another, or by a hand-off."""

    async def run(self, assignment: Assignment, site: AttemptSite) -> Reply:
        """Make one attempt. A worker's failure is a reply with a problem. Cancelling it ends the worker."""

    async def recover(self, assignment: Assignment, site: AttemptSite) -> Reply | None:
        """The reply to an attempt that an okstra which died had begun; None if nothing came of it."""
