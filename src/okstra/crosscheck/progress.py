"""A run's events: written to its log, and passed on to whoever watches."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from okstra.model.base import Model
from okstra.model.calls import CallStatus
from okstra.model.events import Activity, CallState, Checkpoint, Event, EventSink, LoggedEvent
from okstra.store.files import write_model
from okstra.store.layout import RunFiles
from okstra.store.ledger import Ledger

_POLL_SECONDS = 20


class Progress:
    """The sink of a run's events."""

    def __init__(self, files: RunFiles, watcher: EventSink) -> None:
        self._files = files
        self._log = Ledger(files.events, LoggedEvent)
        self._watcher = watcher
        self.listeners: list[EventSink] = []
        """They get each event first, so what they do about it comes before it in the log."""
        self._activities = sum(1 for entry in self._log if entry.id)
        self._ended: dict[tuple[str, str], bool] = {}
        self.is_complete = False

    def __call__(self, event: Event) -> None:
        for listener in self.listeners:
            listener(event)
        self._log_event(event)
        self._watcher(event)
        if isinstance(event, CallState):
            self._track_call(event)

    def checkpoint(self, name: str, *words: str, **values: object) -> None:
        self(Checkpoint(id=name, words=" ".join([*words, *(f"{key}={value}" for key, value in values.items())])))

    def complete(self) -> None:
        """Announce the finished report.

        The watcher gets a path that it can open; the log gets one that survives moving the project.
        """
        report = self._files.report(".html")
        self._log_event(Checkpoint(id="complete", words=f"final-report={self._files.task.project.relative(report)}"))
        self.is_complete = True
        self._watcher(Checkpoint(id="complete", words=f"final-report={report}"))

    def keep(self, name: str, state: Model) -> None:
        write_model(self._files.state(name), state, sync=False)

    def poll(self, *, about_to_start: int = 0) -> None:
        done = sum(self._ended.values())
        self.checkpoint("phase-5-poll", pending=len(self._ended) - done + about_to_start, done=done)

    @asynccontextmanager
    async def signs_of_life(self) -> AsyncIterator[None]:
        """Report at intervals how many calls are pending, for as long as the block runs."""
        polling = asyncio.create_task(self._poll_regularly())
        try:
            yield
        finally:
            polling.cancel()

    async def _poll_regularly(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            self.poll()

    def _track_call(self, call: CallState) -> None:
        key, ended = (call.worker, call.step), isinstance(call.state, CallStatus)
        if ended and not self._ended.get(key):
            self.checkpoint("phase-5-collect", worker=call.worker, status=call.state, step=call.step)
        self._ended[key] = ended

    def _log_event(self, event: Event) -> None:
        self._log.append(LoggedEvent(at=datetime.now(UTC), id=self._activity_id(event), event=event), sync=False)

    def _activity_id(self, event: Event) -> str | None:
        if not isinstance(event, Activity):
            return None
        self._activities += 1
        return f"A-{self._activities:03}"
