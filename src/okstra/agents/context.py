"""What all the calls of a run share, and the recording of how each ends."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

from okstra.agents.capacity import Capacity
from okstra.agents.error_log import ErrorKind, LoggedError, error_log
from okstra.agents.journal import Begun, Ended, Journal, JournalEntry, digest_of, now
from okstra.agents.redaction import Redactor
from okstra.agents.runners import load_runner
from okstra.agents.runners.base import Runner
from okstra.model.calls import Call, Cause
from okstra.model.code import CommandResult
from okstra.model.events import EventSink, Notice
from okstra.model.roster import RunnerKind
from okstra.model.settings import Settings
from okstra.store.layout import RunFiles


@dataclass(frozen=True)
class CallContext:
    """A run's files, settings, journal and capacity, as its calls use them."""

    files: RunFiles
    settings: Settings
    events: EventSink
    deadline: float
    journal: Journal
    capacity: Capacity

    @cached_property
    def redact(self) -> Redactor:
        return Redactor(self.settings)

    @cached_property
    def runner(self) -> Callable[[RunnerKind], Runner]:
        return cache(partial(load_runner, settings=self.settings, files=self.files))

    def count_earlier_attempts(self) -> None:
        for history in self.journal.histories.values():
            for attempt in history.attempts:
                self.capacity.count_call()
                self.capacity.count_cost(attempt)

    def record_end(self, digest: str, begun: Begun, ended: Ended) -> None:
        self.journal.add(JournalEntry(digest=digest, ended=ended))
        self.capacity.count_cost(self.journal.histories[digest].attempts[-1])
        if (problem := ended.problem) and problem.cause is not Cause.HAND_OFF:
            worker, reply = begun.worker, ended.reply
            self._log(
                kind=ErrorKind.of(problem.cause),
                step=begun.step,
                message=problem.reason,
                cause=problem.cause,
                worker=worker.id,
                provider=worker.provider,
                model=worker.model,
                **reply.model_dump(by_alias=False, include={"command", "exit_code", "duration_ms", "stderr"}),
            )

    def record_violation(self, call: Call[Any], words: str) -> None:
        words, worker = self.redact(words), call.worker
        self.journal.add(JournalEntry(digest=digest_of(call), violation=words))
        who = {"worker": worker.id, "provider": worker.provider, "model": worker.model}
        self._log(kind=ErrorKind.CONTRACT_VIOLATION, step=call.step, message=words, **who)
        self.events(Notice(text=f"Contract violation: {words}"))

    def record_result(self, step: str, result: object) -> None:
        if isinstance(result, CommandResult) and result.problem:
            facts = {"command": result.command, "duration_ms": result.duration_ms, "stderr": result.output[-4000:]}
            self._log(kind=ErrorKind.TOOL_FAILURE, step=step, message=result.problem, **facts)

    def _log(self, **facts: Any) -> None:
        error_log(self.files).append(LoggedError(at=now(), **facts), sync=False)
