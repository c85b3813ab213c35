"""Telling whoever watches the run where one call stands."""

from datetime import timedelta
from typing import Any

from okstra.agents.journal import Begun, History, now
from okstra.agents.reports import report_of, report_of_unsent
from okstra.agents.runners.base import Problem, Progress
from okstra.model.calls import Call, Cause
from okstra.model.events import Activity, CallState, EventSink, Notice


class Ticker:
    def __init__(self, call: Call[Any], events: EventSink) -> None:
        self._call = call
        self._events = events
        self._who = f"{call.worker.id} ({call.step})"
        self._state = CallState(worker=call.worker.id, step=call.step, model=call.worker.model, state="queued")
        self._working = "running"
        self._has_waited = False

    def queued(self) -> None:
        self._show()

    def dispatched(self, begun: Begun) -> None:
        again = " again" if begun.is_retry else ""
        self._events(Activity(kind="worker-dispatched", text=f"{self._who} was asked{again}"))
        self._working = "retrying" if begun.is_retry else "running"
        self._show(state=self._working, activity="", started_at=begun.started_at, last_output_at=None)

    def heard(self, progress: Progress) -> None:
        facts = {"activity": progress.activity, "tokens": progress.tokens, "stall_seconds": progress.stall_seconds}
        if progress.waiting:
            self._announce_waiting(progress.activity)
        state = "waiting" if progress.waiting else self._working
        self._show(state=state, last_output_at=None if progress.silent else now(), **facts)

    def waiting(self, problem: Problem, seconds: float) -> None:
        self._announce_waiting(problem.detail)
        until = (now() + timedelta(seconds=seconds)).astimezone()
        self._show(state="waiting", activity=f"until {until:%H:%M:%S}. {problem.detail}", stall_seconds=None)

    def retrying(self, problem: Problem) -> None:
        if problem.cause is Cause.STALLED:
            self._show(state="stalled")
        self._events(Notice(text=f"{self._who} failed, and gets one more try. {problem.detail}"))

    def ended(self, history: History, *, reused: bool, unsent: Problem | None) -> None:
        report = report_of_unsent(self._call, "", history, unsent) if unsent else report_of("", history)
        if not (reused or unsent):
            self._events(Activity(kind="worker-completed", text=f"{self._who}: {report.status}"))
        if report.model_differs:
            self._events(Notice(text=f"{self._who} was served {report.model_served}, not {report.model}."))
        facts = {"activity": report.reason or "", "tokens": report.usage.total_tokens, "reused": reused}
        self._show(state=report.status, ended_at=now(), **facts)

    def _announce_waiting(self, why: str) -> None:
        if not self._has_waited:
            self._events(Notice(text=f"{self._who} waits, and tries again for a few minutes at most. {why}"))
        self._has_waited = True

    def _show(self, **changes: object) -> None:
        self._state = self._state.but(**changes)
        self._events(self._state)
