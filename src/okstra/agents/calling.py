"""Seeing one call through: its attempts, its one retry, its waits, and telling watchers where it stands."""

import asyncio
import json
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, Generic, Literal

from okstra import text
from okstra.agents.answers import InvalidAnswer, NoAnswer, read_answer
from okstra.agents.backoff import Backoff
from okstra.agents.context import CallContext
from okstra.agents.guard import Guard
from okstra.agents.journal import Begun, CallHistory, Ended, JournalEntry, now
from okstra.agents.prices import list_price, model_meant
from okstra.agents.reasons import INTERRUPTED
from okstra.agents.reports import is_another_model, report_of, report_of_unsent, write_results
from okstra.agents.runners.base import Assignment, AttemptSite, Heartbeat, Problem, Reply
from okstra.agents.schema import strict_schema
from okstra.agents.verdict import JudgedReply, deserves_retry, judge, retry_prompt
from okstra.model.base import replace
from okstra.model.calls import A, Call, Cause
from okstra.model.events import Activity, CallState, EventSink, Notice
from okstra.model.roster import RunnerKind
from okstra.store.files import file_digest, write_file
from okstra.workspace.threads import in_thread

_REJECTED = (Cause.BLOCKED, Cause.UNEXAMINED, Cause.INVALID_ANSWER)


@dataclass(frozen=True)
class CallResult(Generic[A]):
    """How a call ended in this process. The rest of its report is in the journal."""

    digest: str
    answer: A | None = None
    reused: bool = False
    unsent: Problem | None = None
    """Why its next attempt was not made."""


class Calling(Generic[A]):
    """One call, answered from the journal or by asking its worker."""

    def __init__(self, call: Call[A], digest: str, context: CallContext, guard: Guard) -> None:
        self._call = call
        self._context = context
        self._guard = guard
        self._digest = digest
        self._history = context.journal.histories[self._digest]
        self._prompt = context.redact(call.prompt)
        self._status = CallStatusReporter(call, context.events)

    async def finish(self) -> CallResult[A]:
        """Reuse the journal's answer or refusal if it has one, and otherwise ask the worker."""
        await self._recover_open_attempt()
        if answer := journaled_answer(self._call, self._history):
            result = CallResult(self._digest, answer, reused=True)
        elif _was_refused(self._history):
            result = CallResult(self._digest, reused=True)
        else:
            self._status.queued()
            result = await self._ask()
        self._status.ended(self._history, reused=result.reused, unsent=result.unsent)
        return result

    async def _ask(self) -> CallResult[A]:
        """Ask until the service stops turning it away. It waits outside its job slot, which others can use."""
        provider, capacity = self._call.worker.provider, self._context.capacity
        backoff = None
        while True:
            async with capacity.slot(provider):
                ending = await self._ask_in_slot()
            if isinstance(ending, CallResult):
                return ending
            backoff = backoff or Backoff(ending, self._context.deadline)
            if (seconds := backoff.next_wait(ending)) is None:
                capacity.close(provider, reason := backoff.given_up(ending))
                return CallResult(self._digest, unsent=reason)
            if obstacle := capacity.obstacle(provider):
                return CallResult(self._digest, unsent=obstacle)
            self._status.waiting(ending, seconds)
            await asyncio.sleep(seconds)

    async def _ask_in_slot(self) -> CallResult[A] | Problem:
        """Make an attempt and its one retry. Passing trouble uses up neither, and is returned to be waited out."""
        provider, capacity = self._call.worker.provider, self._context.capacity
        first_failure = self._retry_owed()
        while not (obstacle := capacity.obstacle(provider)):
            capacity.count_call()
            verdict = await self._attempt(first_failure)
            if verdict.problem and verdict.problem.cause.passes:
                return verdict.problem
            if verdict.problem and verdict.problem.cause is Cause.USAGE_LIMIT:
                capacity.close(provider, verdict.problem)
            if first_failure or not (verdict.problem and deserves_retry(verdict.problem, self._call.access)):
                return CallResult(self._digest, verdict.answer)
            first_failure = verdict.problem
            self._status.retrying(first_failure)
        return CallResult(self._digest, unsent=obstacle)

    def _retry_owed(self) -> Problem | None:
        """The failure of a first attempt whose retry was cut short by a crash, a cap or a pause."""
        for attempt in reversed(self._history.attempts):
            problem = attempt.ended.problem if attempt.ended else INTERRUPTED
            if not (problem and (problem.cause is Cause.INTERRUPTED or problem.cause.pauses)):
                owed = problem and not attempt.begun.is_retry and deserves_retry(problem, self._call.access)
                return problem if owed else None
        return None

    async def _attempt(self, first_failure: Problem | None) -> JudgedReply[A]:
        # Once a call is handed off, what lies in the worktree is the work of whoever answers it.
        handed_off = self._call.worker.runner is RunnerKind.NATIVE_SESSION and self._history.attempts
        if reset := None if handed_off else self._call.before_attempt:
            await in_thread(reset)
        prompt = retry_prompt(self._prompt, first_failure, edits_undone=bool(reset)) if first_failure else self._prompt
        async with self._guard.folder_for(self._call) as workdir:
            begun = self._begin(prompt, is_retry=first_failure is not None)
            runner = self._context.runner(self._call.worker.runner)
            reply = await runner.run(self._assignment(begun, prompt), self._site(begun, workdir))
            return await self._end(begun, reply)

    async def _recover_open_attempt(self) -> None:
        """Close an attempt that an okstra which died left open. Its worker may well have finished."""
        if self._history.attempts and (last := self._history.attempts[-1]).ended is None:
            runner = self._context.runner(last.begun.worker.runner)
            site = self._site(last.begun, self._guard.worktree.path)
            reply = await runner.recover(self._assignment(last.begun, self._prompt), site)
            await self._end(last.begun, reply or Reply(problem=INTERRUPTED))

    def _begin(self, prompt: str, *, is_retry: bool) -> Begun:
        call, journal = self._call, self._context.journal
        name = f"{call.worker.id}-{call.step}" + ("" if prompt == self._prompt else "-retry")
        write_file(self._context.files.file("prompts", name, ".md"), prompt, sync=False)
        begun = Begun(
            name=journal.next_name(call),
            worker=call.worker,
            role=call.role,
            kind=call.kind,
            step=call.step,
            prompt_digest=text.digest(self._prompt.removesuffix(call.own_line)),
            prompt_characters=len(prompt),
            is_retry=is_retry,
            started_at=now(),
        )
        journal.add(JournalEntry(digest=self._digest, begun=begun))
        self._status.dispatched(begun)
        return begun

    async def _end(self, begun: Begun, reply: Reply) -> JudgedReply[A]:
        """Judge the reply and record it. Judging is done in a thread, since a call's check may ask git."""
        self._guard.note_discarded(self._call, reply.changed)
        judging = asyncio.ensure_future(asyncio.to_thread(judge, reply, self._call))
        try:
            await asyncio.shield(judging)
        finally:  # the reply is paid for, so it is recorded even if the run is being cancelled
            verdict = await judging
            self._record(begun, reply, verdict)
        return verdict

    def _record(self, begun: Begun, reply: Reply, verdict: JudgedReply[A]) -> None:
        reading = verdict.reading
        if verdict.answer:
            write_results(self._context.files, self._call, verdict.answer, reply)
        if reply.overflowed:  # the flood is in the log; the journal, which stays in memory, can do without
            reply = replace(reply, text=reading.answer.model_dump_json() if reading else "")
        ended = Ended(
            name=begun.name,
            reply=self._priced(reply),
            problem=verdict.problem,
            repaired=bool(reading and reading.repaired),
            model_differs=reply.fell_back or is_another_model(begun.worker.model, reply.model_served),
            log_digest=file_digest(self._log(begun)) if reading else None,
        )
        self._context.record_end(self._digest, begun, ended)

    def _priced(self, reply: Reply) -> Reply:
        """The reply with its cost at list prices, if its provider reported only tokens."""
        usage = reply.usage
        if usage.cost_usd is not None or usage.input_tokens is None:
            return reply
        model = reply.model_served or model_meant(self._call.worker, self._context.settings)
        return replace(reply, usage=replace(usage, cost_usd=list_price(usage, model)))

    def _assignment(self, begun: Begun, prompt: str) -> Assignment:
        call, settings = self._call, self._context.settings
        items = json.dumps({"items": [item.model_dump(mode="json") for item in call.items]}) if call.items else None
        return Assignment(
            digest=self._digest,
            name=begun.name,
            worker=begun.worker,
            kind=call.kind,
            phase=self._context.files.task_type,
            access=call.access,
            network=settings.allow_network,
            snapshot=call.snapshot,
            prompt=prompt,
            answer_schema=strict_schema(call.answer_type, call.unused_fields),
            base_files=dict(call.base_files),
            items=items and self._context.redact(items),
            seconds=self._context.deadline,
            stall_seconds=settings.stall_timeout,
        )

    def _site(self, begun: Begun, workdir: Path) -> AttemptSite:
        return AttemptSite(workdir, self._log(begun), self._status.heard)

    def _log(self, begun: Begun) -> Path:
        return self._context.files.file("logs", begun.name, ".log")


def journaled_answer(call: Call[A], history: CallHistory) -> A | None:
    """The accepted answer of the call's last attempt, if it has one."""
    ended = history.attempts[-1].ended if history.attempts else None
    return None if ended is None or ended.problem else _answer_in(ended, call)


def set_aside(call: Call[A], history: CallHistory) -> list[A]:
    """The answers that fit the schema and were rejected all the same, oldest first."""
    ends = (attempt.ended for attempt in history.attempts if attempt.ended)
    rejected = (ended for ended in ends if ended.problem and ended.problem.cause in _REJECTED)
    return [answer for ended in rejected if (answer := _answer_in(ended, call))]


class CallStatusReporter:
    """Turns the progress of one call into events."""

    def __init__(self, call: Call[Any], events: EventSink) -> None:
        self._call = call
        self._events = events
        self._who = f"{call.worker.id} ({call.step})"
        self._state = CallState(worker=call.worker.id, step=call.step, model=call.worker.model, state="queued")
        self._working: Literal["running", "retrying"] = "running"
        self._has_waited = False

    def queued(self) -> None:
        self._show(self._state)

    def dispatched(self, begun: Begun) -> None:
        again = " again" if begun.is_retry else ""
        self._events(Activity(kind="worker-dispatched", text=f"{self._who} was asked{again}"))
        self._working = "retrying" if begun.is_retry else "running"
        self._show(
            replace(self._state, state=self._working, activity="", started_at=begun.started_at, last_output_at=None)
        )

    def heard(self, progress: Heartbeat) -> None:
        if progress.waiting:
            self._announce_waiting(progress.activity)
        state = replace(
            self._state, activity=progress.activity, tokens=progress.tokens, stall_seconds=progress.stall_seconds
        )
        heard_at = None if progress.silent else now()
        self._show(replace(state, state="waiting" if progress.waiting else self._working, last_output_at=heard_at))

    def waiting(self, problem: Problem, seconds: float) -> None:
        self._announce_waiting(problem.detail)
        until = now() + timedelta(seconds=seconds)
        self._show(
            replace(
                self._state,
                state="waiting",
                activity=f"until {until:%H:%M:%S %Z}. {problem.detail}",
                stall_seconds=None,
            )
        )

    def retrying(self, problem: Problem) -> None:
        if problem.cause is Cause.STALLED:
            self._show(replace(self._state, state="stalled"))
        self._events(Notice(text=f"{self._who} failed, and gets one more try. {problem.detail}"))

    def ended(self, history: CallHistory, *, reused: bool, unsent: Problem | None) -> None:
        report = report_of_unsent(self._call, "", history, unsent) if unsent else report_of("", history)
        if not (reused or unsent):
            self._events(Activity(kind="worker-completed", text=f"{self._who}: {report.status}"))
        if report.model_differs:
            self._events(Notice(text=f"{self._who} was served {report.model_served}, not {report.model}."))
        state = replace(self._state, activity=report.reason or "", tokens=report.usage.total_tokens, reused=reused)
        self._show(replace(state, state=report.status, ended_at=now()))

    def _announce_waiting(self, why: str) -> None:
        if not self._has_waited:
            self._events(Notice(text=f"{self._who} waits, and tries again for a few minutes at most. {why}"))
        self._has_waited = True

    def _show(self, state: CallState) -> None:
        self._state = state
        self._events(state)


def _was_refused(history: CallHistory) -> bool:
    """Whether a safety filter refused the last attempt. Sending it again can count against the user's account."""
    ended = history.attempts[-1].ended if history.attempts else None
    return bool(ended and ended.problem and ended.problem.cause is Cause.REFUSED)


def _answer_in(ended: Ended, call: Call[A]) -> A | None:
    try:
        return read_answer(ended.reply.text, call.answer_type, prompt=call.prompt).answer
    except (NoAnswer, InvalidAnswer):
        return None
