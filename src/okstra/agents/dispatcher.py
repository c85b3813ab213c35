"""Answering a run's calls: by dispatching them to workers, or by replaying the journal."""

import asyncio
import copy
import json
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self, TypeVar

from okstra import text
from okstra.agents.calling import Calling, CallResult, journaled_answer, set_aside
from okstra.agents.capacity import Capacity
from okstra.agents.context import CallContext
from okstra.agents.guard import Guard
from okstra.agents.journal import Journal, JournalEntry, digest_of
from okstra.agents.reports import report_of, report_of_unsent
from okstra.agents.runners.base import Problem
from okstra.model.base import Model, replace
from okstra.model.calls import ROUTE, A, Call, CallReport, CallStatus, Cause, Outcome
from okstra.model.errors import Failed, Paused
from okstra.model.events import EventSink
from okstra.model.settings import Settings
from okstra.store.layout import RunFiles

if TYPE_CHECKING:
    from okstra.workspace.worktrees import Worktree

M = TypeVar("M", bound=Model)

_NOT_IN_JOURNAL = Problem(cause=Cause.NO_RESULT, detail="The journal has no readable answer to this call.")


async def together(*work: Awaitable[Any]) -> list[Any]:
    """Await all, and give the results in order. If one part fails, the others finish before it is raised."""
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results


class Answerer(ABC):
    """What a run asks its calls of. It keeps track of them, and reports on them from the journal."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._asked: dict[str, tuple[Call[Any], CallResult[Any] | None]] = {}
        self._steps: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @abstractmethod
    def within(self, worktree: "Worktree") -> Self:
        """The same journal, caps and slots in another worktree."""

    async def ask(self, call: Call[A]) -> Outcome[A]:
        return (await self.ask_all([call]))[0]

    async def ask_all(
        self, calls: Iterable[Call[A]], then: Callable[[Outcome[A]], Awaitable[object]] | None = None
    ) -> list[Outcome[A]]:
        """Ask all at once. At a cap, limit, outage or hand-off, those in flight finish; then `Paused` is raised.

        `then` gets each outcome as soon as its call has ended, while others may still be under way.
        """

        async def resolve(digest: str, call: Call[A]) -> None:
            self._asked[digest] = (call, await self._resolve(digest, call))
            if then and (outcome := self._outcome(digest)):
                await then(outcome)

        batch = [(digest_of(call), call) for call in calls]
        self._asked |= {digest: (call, None) for digest, call in batch}
        await together(*(resolve(digest, call) for digest, call in dict(batch).items()))
        await self._end_batch()
        outcomes = [outcome for digest, _ in batch if (outcome := self._outcome(digest))]
        if waiting := [outcome.report for outcome in outcomes if outcome.report.cause and outcome.report.cause.pauses]:
            raise _pause(waiting)
        return outcomes

    async def once(self, key: Sequence[str], kind: type[M], work: Callable[[], Awaitable[M]]) -> M:
        """Journal a step that is no call, but is costly or would not come out the same again."""
        digest = text.digest(json.dumps(["once", *key]))
        async with self._steps[digest]:  # whoever asks for the same step meanwhile gets the same result
            stored = self._journal.histories[digest].result
            return kind.model_validate_json(stored or await self._do(digest, key[0], work))

    def outcomes(self) -> list[Outcome[Any]]:
        """The outcomes of the calls that have ended so far, in the order asked."""
        return list(filter(None, map(self._outcome, self._asked)))

    def reports(self) -> list[CallReport]:
        """Report the call that chose the phase, this process's calls in order, then earlier ones of no more use."""
        made = {digest: history for digest, history in self._journal.histories.items() if history.attempts}
        current = []
        for digest in self._asked:
            if outcome := self._outcome(digest):
                current.append(outcome.report)
            elif digest in made:
                current.append(report_of(digest, made[digest]))
        earlier = [report_of(digest, history) for digest, history in made.items() if digest not in self._asked]
        unused = [replace(report, superseded=True) for report in earlier if report.call != ROUTE]
        return [*(report for report in earlier if report.call == ROUTE), *current, *unused]

    @abstractmethod
    async def _resolve(self, digest: str, call: Call[Any]) -> CallResult[Any]:
        """Give the result of one call."""

    @abstractmethod
    async def _end_batch(self) -> None:
        """Put right what the calls of a batch have left behind."""

    @abstractmethod
    async def _do(self, digest: str, step: str, work: Callable[[], Awaitable[M]]) -> str:
        """Give, as JSON, the result of a step that the journal lacks."""

    def _outcome(self, digest: str) -> Outcome[Any] | None:
        call, result = self._asked[digest]
        if result is None:
            return None
        history = self._journal.histories[digest]
        if result.unsent:
            report = report_of_unsent(call, digest, history, result.unsent)
        else:
            report = replace(report_of(digest, history), reused=result.reused)
        return Outcome(call, report, result.answer, set_aside(call, history))


class Dispatcher(Answerer):
    """Makes the calls that the journal cannot answer.

    `files` is the run that owns the journal. Runs that pass the same `capacity` share their slots and caps.
    """

    def __init__(
        self,
        files: RunFiles,
        settings: Settings,
        worktree: "Worktree",
        events: EventSink,
        *,
        deadline: float,
        capacity: Capacity | None = None,
    ) -> None:
        super().__init__(Journal(files))
        self._context = CallContext(files, settings, events, deadline, self._journal, capacity or Capacity(settings))
        if capacity is None:  # a shared cap is the command's, and knows no past
            self._context.count_earlier_attempts()
        self._guard = Guard(worktree, self._context.record_violation)

    def within(self, worktree: "Worktree") -> Self:
        twin = copy.copy(self)
        twin._guard = Guard(worktree, self._context.record_violation)
        return twin

    async def _resolve(self, digest: str, call: Call[Any]) -> CallResult[Any]:
        return await Calling(call, digest, self._context, self._guard).finish()

    async def _end_batch(self) -> None:
        await self._guard.inspect()

    async def _do(self, digest: str, step: str, work: Callable[[], Awaitable[M]]) -> str:
        result = self._context.redact.model(await work())
        stored = result.model_dump_json()
        self._journal.add(JournalEntry(digest=digest, result=stored))
        self._context.record_result(step, result)
        return stored


class Replay(Answerer):
    """Answers from the journal as it stood at `until`. It starts nothing and writes nothing.

    A call that a cap or a limit held back left no trace in the journal, so `reported` has to tell of it.
    """

    def __init__(self, files: RunFiles, *, until: datetime | None = None, reported: Iterable[CallReport] = ()) -> None:
        super().__init__(Journal(files, until))
        self._held_back = {
            call.digest: Problem(cause=call.cause, detail=str(call.reason), resets_at=call.resets_at)
            for call in reported
            if call.status is CallStatus.NOT_RUN and call.cause and call.cause.pauses
        }

    def unknown(self) -> list[Call[Any]]:
        """The calls that were asked for, and that the journal cannot answer."""
        return [call for call, result in self._asked.values() if result and result.unsent is _NOT_IN_JOURNAL]

    def within(self, worktree: "Worktree") -> Self:
        return self

    async def _resolve(self, digest: str, call: Call[Any]) -> CallResult[Any]:
        history = self._journal.histories[digest]
        answer = journaled_answer(call, history)
        failed = bool(history.attempts and report_of(digest, history).cause)
        unsent = None if answer else self._held_back.get(digest, None if failed else _NOT_IN_JOURNAL)
        return CallResult(digest, answer, reused=answer is not None, unsent=unsent)

    async def _end_batch(self) -> None:
        return

    async def _do(self, digest: str, step: str, work: Callable[[], Awaitable[M]]) -> str:
        raise Failed(f"The journal has no result for the step `{step}`.")


def _pause(waiting: Sequence[CallReport]) -> Paused:
    """Say why the run pauses and how to go on. A cap concerns the run, and anything else one worker."""
    reasons = (
        str(report.reason) if report.cause is Cause.CAP else f"{report.worker}: {report.reason}" for report in waiting
    )
    until = max((report.resets_at for report in waiting if report.resets_at), default=None)
    go_on = (
        f"Run `okstra resume{' --wait' if until else ''}` to go on; no answer is lost."
        " Or change the roster, with `okstra resume --replace WORKER=PROVIDER` or `--without WORKER`."
    )
    fixes = {
        **dict.fromkeys((Cause.USAGE_LIMIT, Cause.THROTTLED, Cause.SERVER), go_on),
        Cause.HAND_OFF: "Have each prompt followed and its answer file written, then run `okstra resume`.",
    }
    fitting = (words for cause, words in fixes.items() if any(report.cause is cause for report in waiting))
    return Paused("\n".join(dict.fromkeys(reasons)), " ".join(dict.fromkeys(fitting)), until)
