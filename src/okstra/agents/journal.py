"""What a run has asked and been told, so that running it again pays for nothing twice."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from pydantic import Field

from okstra.agents.runners.base import Problem, Reply
from okstra.agents.schema import strict_schema
from okstra.model.base import Model
from okstra.model.calls import A, Call, Role
from okstra.model.roster import Worker
from okstra.store.layout import RunFiles
from okstra.store.ledger import Ledger
from okstra.text import digest

_DIGEST_VERSION = 1


def now() -> datetime:
    return datetime.now(UTC)


class Begun(Model):
    """An attempt, written down before it starts: it may cost money even if nothing comes back."""

    name: str
    worker: Worker
    role: Role
    kind: str
    step: str
    prompt_digest: str
    prompt_characters: int
    is_retry: bool = False
    started_at: datetime


class Ended(Model):
    """How an attempt ended."""

    name: str
    reply: Reply
    problem: Problem | None = None
    """None when the reply was accepted."""
    repaired: bool = False
    model_differs: bool = False
    log_digest: str | None = None
    """Of the raw output from which an accepted answer was read."""


class JournalEntry(Model):
    """A line of the journal, with exactly one of `begun`, `ended`, `violation` and `result`."""

    digest: str
    at: datetime = Field(default_factory=now)
    begun: Begun | None = None
    ended: Ended | None = None
    violation: str | None = None
    result: str | None = None
    """The JSON of a step that was no call."""


@dataclass
class Attempt:
    begun: Begun
    ended: Ended | None = None


@dataclass
class CallHistory:
    """All that is known of one digest."""

    attempts: list[Attempt] = field(default_factory=list)
    violations: list[str] = field(default_factory=list)
    result: str | None = None


def digest_of(call: Call[A]) -> str:
    """The call's identity: a digest of all that can change its answer.

    Deadlines and caps are no part of it, and a question put again in a later step is new.
    """
    worker = call.worker
    who = (worker.id, worker.provider, worker.model, worker.effort, call.role)
    schema = strict_schema(call.answer_type, call.unused_fields)
    return digest(json.dumps([_DIGEST_VERSION, *who, call.step, call.snapshot, schema, call.prompt]))


class Journal:
    """A run's journal on disk, and the history of each digest in it up to `until`."""

    def __init__(self, files: RunFiles, until: datetime | None = None) -> None:
        self._ledger = Ledger(files.state("journal", ".jsonl"), JournalEntry)
        self._names: Counter[str] = Counter()
        self.histories: dict[str, CallHistory] = defaultdict(CallHistory)
        for entry in self._ledger:
            if until is None or entry.at <= until:
                self._apply(entry)

    def add(self, entry: JournalEntry) -> None:
        # A beginning that a power cut loses had no answer yet, so only the rest is worth a sync.
        self._ledger.append(entry, sync=entry.begun is None)
        self._apply(entry)

    def next_name(self, call: Call[Any]) -> str:
        """A name for the call's next attempt that no earlier one has, even across resumes and changes of prompt."""
        stem = f"{call.worker.id}-{call.step}"
        return f"{stem}-a{self._names[stem] + 1}"

    def _apply(self, entry: JournalEntry) -> None:
        history = self.histories[entry.digest]
        if entry.begun:
            history.attempts.append(Attempt(entry.begun))
            stem, _, number = entry.begun.name.rpartition("-a")
            self._names[stem] = int(number)
        for attempt in history.attempts:
            if entry.ended and entry.ended.name == attempt.begun.name:
                attempt.ended = entry.ended
        if entry.violation:
            history.violations.append(entry.violation)
        if entry.result:
            history.result = entry.result
