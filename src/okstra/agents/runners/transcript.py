"""What a provider's events add up to, kept in bounded memory however much it prints."""

import json
from collections import deque
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from okstra.agents.providers.base import Failure, ProviderEvent, Said, Served, Spent, Structured, ToolUse
from okstra.agents.runners.base import ANSWER_BYTES, PATIENCE_SECONDS
from okstra.model.calls import Usage, known_sum
from okstra.text import one_line

_MOST_ACTIONS = 5_000
_BLOCK_CHARACTERS = 1 << 16
_IDLE_PATIENCE_SECONDS = 10


class Tail:
    """The last `ANSWER_BYTES` of a text that arrives in pieces."""

    def __init__(self) -> None:
        self._blocks: deque[bytes] = deque()
        self._size = 0
        self._pieces: list[str] = []
        self._loose = 0
        self.overflowed = False

    def add(self, piece: str) -> None:
        self._pieces.append(piece)
        self._loose += len(piece)
        if self._loose > _BLOCK_CHARACTERS:
            self._pack()

    def _pack(self) -> None:
        """Join the loose pieces into a block, since a million short strings take far more room than their text."""
        self._blocks.append("".join(self._pieces).encode(errors="replace"))
        self._size += len(self._blocks[-1])
        self._pieces, self._loose = [], 0
        while self._size > ANSWER_BYTES + 1:  # a last line feed is not part of the answer
            self._size -= len(self._blocks.popleft())
            self.overflowed = True

    def text(self) -> str:
        self._pack()
        return b"".join(self._blocks).decode()


class Transcript:
    """The answer, actions, usage and failure that an attempt's events have shown so far."""

    def __init__(self, workdir: Path) -> None:
        self._inside = f"{workdir}/"
        self._said = Tail()
        self._structured: Tail | None = None
        self.actions: list[str] = []
        self.files_read: dict[str, None] = {}
        self.activity = ""
        self.served: str | None = None
        self.fell_back = False
        self.usage = Usage()
        self.failure: Failure | None = None
        self.setback: Failure | None = None
        """The latest trouble that the agent meant to wait out, if it has done nothing since."""
        self.waited_seconds = 0.0

    @property
    def answer(self) -> Tail:
        return self._structured or self._said

    @property
    def waiting_for(self) -> Failure | None:
        """The setback, until the time at which the agent meant to try again."""
        until = self.setback and self.setback.resets_at
        return None if until and until < datetime.now(UTC) else self.setback

    def add(self, event: ProviderEvent) -> None:
        if not isinstance(event, Failure | Spent):
            self.setback, self.waited_seconds = None, 0
        match event:
            case Said(text, continues):
                self._said = self._said if continues else Tail()
                self._said.add(text)
            case Structured(value):
                self._structured = Tail()
                self._structured.add(json.dumps(value, ensure_ascii=False))
            case ToolUse():
                self._said = Tail()
                self._note(event)
            case Served(model, is_fallback):
                self.fell_back |= is_fallback
                self.served = one_line(model, 100)
            case Spent(usage):
                self.usage = known_sum([self.usage, usage])
            case Failure(retry_in=None):
                known = self.failure and self.failure.cause is event.cause and self.failure.resets_at
                self.failure = replace(event, resets_at=known or event.resets_at)
            case Failure() if not self.failure:
                self._wait_out(event)

    def _wait_out(self, setback: Failure) -> None:
        """Let an agent that has work to lose wait by itself. One that has none is ended, which frees its job slot."""
        self.waited_seconds += (self.setback and self.setback.retry_in) or 0
        self.setback = setback
        patience = PATIENCE_SECONDS if self.actions else _IDLE_PATIENCE_SECONDS
        if self.waited_seconds + (setback.retry_in or 0) > patience:
            self.failure = replace(setback, stop=True)

    def _note(self, use: ToolUse) -> None:
        self.activity = self._short(use.summary)
        if len(self.actions) < _MOST_ACTIONS:
            self.actions.append(self.activity)
        if use.path_read and len(self.files_read) < _MOST_ACTIONS:
            self.files_read[self._short(use.path_read)] = None

    def _short(self, text: str) -> str:
        return one_line(text[:2000].replace(self._inside, ""), 300)
