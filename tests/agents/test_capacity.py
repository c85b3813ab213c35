import asyncio
from dataclasses import replace

import pytest

from okstra.agents.capacity import Capacity
from okstra.model.calls import Cause
from okstra.model.errors import Paused

# Fails if another worker is inside at the same time.
ALONE = "os.mkdir(f'{notes}/inside'); time.sleep(.1); os.rmdir(f'{notes}/inside'); answer()"


def statuses(desk):
    return [report.status for report in desk.dispatcher.reports()]


def test_a_cap_lets_calls_in_flight_finish_and_then_pauses(desk):
    calls = [desk.call(name) for name in "abc"]
    with pytest.raises(Paused, match=r"cap of 2 calls.*--max-calls"):
        desk.ask_all(*calls, max_calls=2)
    assert statuses(desk) == ["completed", "completed", "not-run"]
    with pytest.raises(Paused):
        desk.ask_all(*calls, max_calls=2)
    desk.ask_all(*calls, max_calls=3)
    assert [len(desk.received(name)) for name in "abc"] == [1, 1, 1]


def test_a_retry_counts_and_one_that_the_cap_stopped_is_made_on_resume(desk):
    call = desk.call("a", "answer() if attempt > 1 else print('{\"findings\": 3}')")
    with pytest.raises(Paused):
        desk.ask(call, max_calls=1)
    assert desk.ask(call, max_calls=2).report.attempts == 2
    assert "validation errors" in desk.received("a")[1]["prompt"]


def test_a_cost_cap_holds_even_for_a_worker_that_reports_no_usage(desk):
    first = desk.call("a", model="gpt-5", prompt="word " * 100_000)
    assert desk.ask(first, max_cost=0.1).report.usage.cost_usd is None
    with pytest.raises(Paused, match=r"\$0.1 is reached.*--max-cost"):
        desk.ask(replace(first, step="vote"), max_cost=0.1)
    assert len(desk.received("a")) == 1


def test_jobs_bounds_the_calls_at_once(desk):
    outcomes = desk.ask_all(*(desk.call(name, ALONE) for name in "abc"), jobs=1)
    assert [outcome.report.attempts for outcome in outcomes] == [1, 1, 1]


def test_a_providers_own_jobs_holds_up_no_other_provider(desk):
    first = desk.call("a", f"wait_for('go'); {ALONE}", provider={"jobs": 1})
    outcomes = desk.ask_all(first, replace(first, step="second"), desk.call("b", "tell('go'); answer()"), jobs=2)
    assert [outcome.report.attempts for outcome in outcomes] == [1, 1, 1]


def test_a_usage_limit_stops_that_provider_alone_and_says_until_when(desk):
    limited = desk.call("a", "sys.exit('You have hit your usage limit. Try again in 2 hours.')")
    with pytest.raises(Paused, match=r"(?s)a: Usage limit.*resets at \d{4}-.*resume --wait") as paused:
        desk.ask_all(limited, replace(limited, step="second"), desk.call("b"), jobs=1)
    assert statuses(desk) == ["error", "not-run", "completed"]
    assert desk.dispatcher.reports()[1].cause is Cause.USAGE_LIMIT
    assert paused.value.until == desk.dispatcher.reports()[0].resets_at is not None
    assert len(desk.received("a")) == 1


def test_runs_can_share_one_cap(desk):
    call = desk.call("a")
    shared = Capacity(desk.settings(max_calls=1))

    async def two_runs():
        await desk.new_dispatcher(capacity=shared).ask(call)
        desk.files = replace(desk.files, seq=2)
        await desk.new_dispatcher(capacity=shared).ask(call)

    with pytest.raises(Paused):
        asyncio.run(two_runs())
    assert len(desk.received("a")) == 1
