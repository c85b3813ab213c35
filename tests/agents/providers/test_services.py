"""The real agent programs, when their service is busy, slow or unwilling."""

import json
import time

import pytest

from tests.support.agents import KEY
from tests.support.agents.scripts import FOUND, by_prompt, filled, in_turn
from tests.support.standin import answer, error, read, refusal, thinking

pytestmark = pytest.mark.slow

OVERLOADED = error(529, "overloaded_error", "Overloaded")
THROTTLED = error(429, "rate_limit_error", "Rate limit reached. Please try again in 820ms.", {"retry-after": 1})


def after_a_burst(seconds, script):
    """429s and 529s in turn, for that long from the first request."""
    times = []

    def step(request):
        times.append(time.monotonic())
        return script(request) if times[-1] - times[0] > seconds else (OVERLOADED, THROTTLED)[len(times) % 2]

    return step


def finds_nothing(request):
    if not request.tool_results():
        return read("cart.py")
    return answer(filled(request.schema(), findings=[], examined=["cart.py"]))


def test_a_review_rides_out_a_burst_of_429s_and_529s(world, real_agent):
    world.commit({"cart.py": "total = 1\n"})
    world.write({"cart.py": "total = 2\n"})
    apis = [real_agent(name, after_a_burst(3, finds_nothing)) for name in ("claude", "codex")]

    done = world.okstra("review")

    assert all(len(api.requests) > 2 for api in apis)
    assert [f"{name} (analyse) waits" in done.stdout + done.stderr for name in ("claude", "codex")] == [True, True]


def test_claude_keeps_its_work_through_an_outage(real_agent, ask):
    api = real_agent("claude", [read("cart.py"), *[OVERLOADED] * 4, answer(FOUND)])
    report = ask("claude")
    assert (report.status, report.attempts) == ("completed", 1), report.reason
    assert "4711" in api.requests[-1].tool_results()[0]


def test_claude_passes_on_a_long_wait_and_does_not_wait_for_a_limit(real_agent, ask):
    failures = {
        "throttled": error(429, "rate_limit_error", "Rate limited", {"retry-after": 100}),
        "usage-limit": error(429, "rate_limit_error", "You're out of extra usage · resets 9am (America/Cordoba)"),
        "billing": error(429, "rate_limit_error", "You have reached your monthly spend limit."),
        "sign-in": error(403, "permission_error", "OAuth token has been revoked"),
    }
    real_agent("claude", by_prompt(failures))
    reports = ask.at_once("claude", [f"<{cause}>" for cause in failures])
    assert [report.cause for report in reports] == list(failures), reports
    assert (reports[0].resets_at - reports[0].started_at).total_seconds() >= 100
    assert reports[1].resets_at


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_a_refusal_is_named(name, real_agent, ask):
    real_agent(name, [refusal()])
    report = ask(name)
    assert (report.cause, "--replace" in report.reason) == ("refused", True), report.reason


def test_claude_may_turn_to_another_model_after_a_refusal_and_that_shows(real_agent, ask):
    api = real_agent("claude")
    api.script = lambda request: refusal() if request.model == api.requests[0].model else answer(FOUND)
    report = ask("claude")
    assert (report.status, report.model_served, report.model_differs) == ("completed", api.requests[-1].model, True)


@pytest.mark.parametrize("name", ["codex", "gemini"])
def test_thinking_is_no_stall(name, real_agent, ask):
    real_agent(name, in_turn([thinking(2, answer(FOUND))]))
    report = ask(name, stall_timeout=1)
    assert report.status == "completed", report.reason


def test_geminis_quotas_are_told_apart(real_agent, ask):
    def quota(name, limit):
        words = f"You exceeded your current quota.\n* Quota exceeded for metric: requests, limit: {limit}"
        details = [
            {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": name}]},
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "40s"},
        ]
        return error(429, "RESOURCE_EXHAUSTED", words, details=details)

    failures = {"throttled": quota("PerMinute", 5), "usage-limit": quota("PerDay", 20), "billing": quota("PerDay", 0)}
    real_agent("gemini", by_prompt(failures))
    reports = ask.at_once("gemini", [f"<{cause}>" for cause in failures])
    assert [report.cause for report in reports] == list(failures), reports
    assert (reports[0].resets_at - reports[0].started_at).total_seconds() >= 40


def test_gemini_uses_the_key_beside_a_personal_account(world, real_agent, ask):
    api = real_agent("gemini", [answer(FOUND)])
    path = world.home / ".gemini/settings.json"
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"security": {"auth": {"selectedType": "oauth-personal"}}})
    )
    assert ask("gemini").status == "completed"
    assert api.requests[0].headers["x-goog-api-key"] == KEY
