"""A service that is throttled or failing is waited for, within every bound."""

import asyncio
from dataclasses import replace
from datetime import timedelta

import pytest

from okstra.agents import backoff
from okstra.agents.backoff import Backoff
from okstra.agents.journal import Journal, now
from okstra.agents.runners.base import Problem
from okstra.model.calls import Cause
from okstra.model.errors import Paused

BUSY = "sys.exit('unexpected status 529')"


@pytest.fixture
def brisk(monkeypatch):
    monkeypatch.setattr(backoff, "FIRST_WAIT_SECONDS", 0.02)


def trouble(told=None, **fields):
    return Problem(cause=Cause.THROTTLED, detail="Busy.", resets_at=told and now() + timedelta(seconds=told), **fields)


def test_waits_grow_vary_and_end_after_five_minutes(monkeypatch):
    clock, waits = [now()], []
    monkeypatch.setattr(backoff, "now", lambda: clock[0])
    patience = Backoff(trouble(), deadline=1800)
    while (wait := patience.next_wait(trouble())) is not None:
        waits.append(wait)
        clock[0] += timedelta(seconds=wait)
    assert waits[:4] == sorted(waits[:4]) and 2 <= waits[0] <= 4 and max(waits) <= 60
    assert sum(waits) == pytest.approx(300, abs=0.01)
    assert len({Backoff(trouble(), 1800).next_wait(trouble()) for _ in range(5)}) == 5


def test_the_wait_that_the_service_asks_for_is_kept_or_the_call_gives_up():
    assert 99 < Backoff(trouble(), deadline=1800).next_wait(trouble(told=100)) <= 102
    assert Backoff(trouble(), deadline=60).next_wait(trouble(told=100)) is None
    assert Backoff(trouble(waited_seconds=250), deadline=1800).next_wait(trouble(told=100)) is None


def test_a_burst_is_ridden_out_in_sight_and_leaves_the_one_retry(desk, brisk):
    program = f"""
if attempt == 1: sys.exit('Rate limit reached. Please try again in 820ms.')
if attempt in (2, 4): {BUSY}
answer() if attempt > 3 else print('{{"findings": 3}}')"""
    assert desk.ask(desk.call("a", program)).report.status == "completed"
    assert ["validation errors" in given["prompt"] for given in desk.received("a")] == [False] * 3 + [True] * 2
    [history] = Journal(desk.files).histories.values()
    first, second, *_ = history.attempts
    assert second.begun.started_at >= first.ended.problem.resets_at
    waits = [event.activity for event in desk.events if event.type == "call" and event.state == "waiting"]
    assert len(waits) == 3 and "throttling" in waits[0]
    assert len([event for event in desk.events if event.type == "notice" and "waits" in event.text]) == 1


def test_a_waiting_call_leaves_its_job_slot_to_others(desk, brisk):
    waits_for_b = desk.call("a", f"answer() if os.path.exists(f'{{notes}}/b') else {BUSY}")
    outcomes = desk.ask_all(waits_for_b, desk.call("b", "tell('b'); answer()"), jobs=1)
    assert [outcome.report.attempts for outcome in outcomes] == [2, 1]


def test_trouble_that_lasts_pauses_the_run_and_it_can_be_resumed(desk, monkeypatch):
    monkeypatch.setattr(backoff, "PATIENCE_SECONDS", 0.3)
    call = desk.call("a", f"answer() if os.path.exists(f'{{notes}}/over') else {BUSY}")
    with pytest.raises(Paused, match=r"a: The provider's service failed.*529.*gone on for.*okstra resume"):
        desk.ask(call)
    (desk.notes / "over").touch()
    assert desk.ask(call).report.status == "completed"


def test_a_wait_past_the_deadline_pauses_at_once_and_holds_the_provider_back(desk):
    call = desk.call("a", "sys.exit('Too many requests; retry after 200 s')")
    with pytest.raises(Paused, match="resume --wait") as paused:
        desk.ask_all(call, replace(call, step="second"), deadline=100, jobs=1)
    assert paused.value.until > now() and len(desk.received("a")) == 1


def test_each_attempt_counts_towards_the_cap(desk, brisk):
    with pytest.raises(Paused, match="cap of 3 calls"):
        desk.ask(desk.call("a", BUSY), max_calls=3)
    assert len(desk.received("a")) == 3


def test_the_wait_can_be_interrupted(desk):
    call = desk.call("a", "sys.exit('Too many requests; retry after 200 s')")

    async def interrupt():
        def watch(event):
            if event.type == "call" and event.state == "waiting":
                asking.cancel()

        asking = asyncio.create_task(desk.new_dispatcher(deadline=600, events=watch).ask(call))
        await asking

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(interrupt())
    assert len(desk.received("a")) == 1


@pytest.mark.parametrize(
    ("said", "advice"),
    [
        ("You hit your spend cap set in your workspace.", "spending limit"),
        ("Your access token could not be refreshed. Please log out and sign in again.", "Sign in to a."),
        ("This content was flagged for possible cybersecurity risk.", "okstra resume --replace"),
    ],
)
def test_what_waiting_cannot_mend_is_asked_once(desk, said, advice):
    report = desk.ask(desk.call("a", f"sys.exit({said!r})")).report
    assert (report.attempts, said in report.reason, advice in report.reason) == (1, True, True)
