from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okstra.agents.providers.failures import recognise, reported
from okstra.agents.providers.resets import reset_time

NOW = datetime(2026, 12, 25, 12, 0, tzinfo=timezone(timedelta(hours=1)))


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("You’ve hit your usage limit. Try again later.", "usage-limit"),
        ("You've hit your weekly limit · resets 3pm", "usage-limit"),
        ("exceeded retry limit, last status: 429", "usage-limit"),
        ("Quota exceeded for quota metric 'requests per day'", "usage-limit"),
        ("Error code: 429 - insufficient_quota", "billing"),
        ("Quota exceeded. Check your plan.", "billing"),
        ('  File "bot.py", line 3\n    ask()\nopenai.RateLimitError: slow down', "usage-limit"),
        ("Credit balance is too low", "billing"),
        ("starting\nError: Not logged in. Please run /login", "sign-in"),
        ("unexpected status 401", "sign-in"),
        ("The model `nope` does not exist", "unknown-model"),
        ("error: unknown option '--safe-mode'", "rejected-flag"),
        ("Codex ran out of room in the model's context window.", "prompt-too-long"),
        ("unexpected status 529", "server"),
    ],
)
def test_known_words_give_their_cause(said, cause):
    found = recognise(said)
    assert (found.cause, found.detail) == (cause, said.split("\n")[-1])


@pytest.mark.parametrize(
    "said",
    [
        *("", "boom", 'File "bot.py", line 429, in main\nKeyError: 401', "took 500 ms"),
        '  File "bot.py", line 3, in main\n    wait(rate_limit)\nKeyError: 4',
        "Cannot load lib/rate_limit.py",
        "TypeError: no length\n    at wait (rate-limit.js:3:1)",
    ],
)
def test_an_ordinary_crash_is_not_mistaken_for_one(said):
    assert recognise(said) is None


@pytest.mark.parametrize(("status", "cause"), [(401, "sign-in"), (429, "usage-limit"), (503, "server"), (400, "crash")])
def test_the_status_decides_when_the_words_do_not(status, cause):
    assert reported("no", status).cause == cause


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("resets at 2027-01-05T09:00:00Z", "2027-01-05 09:00"),
        ("Resets at 2027-01-05 09:00 UTC.", "2027-01-05 09:00"),
        ("limit until 2027-01-05T09:00", "2027-01-05 08:00"),
        ("usage limit reached|1798203600", "2026-12-25 13:00"),
        ("or try again at 3:45 PM.", "2026-12-25 14:45"),
        ("try again at 09:30", "2026-12-26 08:30"),
        ("Try again at Jan 5th, 2027 12:05 AM.", "2027-01-04 23:05"),
        ("resets Jan 5, 3pm (UTC)", "2027-01-05 15:00"),
        ("resets 3pm (No/Where)", "2026-12-25 14:00"),
        ("try again in 2 hours 5 minutes", "2026-12-25 13:05"),
        ("quota will reset after 1h30m0s", "2026-12-25 12:30"),
        ("Retry-After: 3600", "2026-12-25 12:00"),
        ("try again later", None),
        ("try again at 99:99", None),
    ],
)
def test_the_reset_time_is_read_from_the_words(said, expected):
    assert reset_time(said, NOW) == (expected and datetime.fromisoformat(expected).replace(tzinfo=UTC))


@given(st.text("0123456789 :-TZapmhd(/).|"))
def test_no_words_break_the_reading(tail):
    assert recognise(f"usage limit, try again at {tail}").cause == "usage-limit"
