from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okstra.agents.providers.failures import recognise, reported, sign_of
from okstra.agents.providers.resets import reset_time
from okstra.agents.providers.signs import SIGNS

NOW = datetime(2026, 12, 25, 12, 0, tzinfo=timezone(timedelta(hours=1)))


# What programs have said, with the parts that do not matter left out.
SAID = {
    "refused": [
        "API Error: Opus 5.6's safeguards flagged this message (https://www.anthropic.com/legal/aup).",
        "Claude Code is unable to respond to this request, which appears to violate our Usage Policy",
        "Invalid prompt: your prompt was flagged as potentially violating our usage policy.",
        "This content was flagged for possible cybersecurity risk.",
        "stream disconnected before completion: Incomplete response returned, reason: content_filter",
        "The model response was blocked due to safety settings.",
    ],
    "prompt-too-long": [
        "Prompt is too long",
        "Codex ran out of room in the model's context window.",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
    ],
    "billing": [
        "Credit balance is too low",
        "You're out of usage credits. Run /usage-credits",
        "You've hit your monthly spend limit",
        "You hit your spend cap set by the owner of your workspace. Ask an owner to increase your spend cap.",
        "Your API project has reached its spend limit.",
        "429 Your project has exceeded its monthly spending cap.",
        "(status 403): Your team has either used all available credits or reached its monthly spending limit.",
        "Your workspace is out of credits. Add credits to continue.",
        "To use Codex with your ChatGPT plan, upgrade to Plus",
        "Quota exceeded. Check your plan and billing details.",
        "Quota exceeded for metric: generate_content_free_tier_requests, limit: 0",
        "Quota exceeded for metric: generate_content_free_tier_requests, limit: 0. Please retry in 41.2s.",
        "Error code: 429 - insufficient_quota",
        "You exceeded your current quota, please check your plan and billing details.",
        "unexpected status 402 Payment Required",
    ],
    "usage-limit": [
        "You're out of extra usage · resets 9am (America/Cordoba)",
        "You've hit your monthly spend limit · your session limit resets 2:40pm (Asia/Jakarta)",
        "You’ve hit your usage limit. Try again later.",
        "403 You've reached your usage limit for this billing cycle.",
        "You've hit your weekly limit · resets 3pm",
        "You have exhausted your daily quota on this model.",
        "Quota exceeded for quota metric 'requests per day'",
        "TerminalQuotaError: Resource has been exhausted",
        "You have exhausted your capacity on this model. Your quota will reset after 8h44m7s.",
        "Rate limit reached. Try again in 2 hours.",
    ],
    "throttled": [
        "API Error: Server is temporarily limiting requests (not your usage limit) · Rate limited",
        "stream disconnected before completion: Rate limit reached on tokens per min. Please try again in 820ms.",
        "API Error: Request rejected (429) · This request would exceed your account's rate limit.",
        "exceeded retry limit, last status: 429",
        "You have exhausted your capacity on this model. Your quota will reset after 5s.",
        "You exceeded your current quota. Quota exceeded for metric: requests, limit: 5. Please retry in 3.2s.",
        '  File "bot.py", line 3\n    ask()\nopenai.RateLimitError: slow down',
    ],
    "sign-in": [
        "Failed to authenticate: OAuth token revoked. Log in again.",
        "Your organization has disabled API key authentication",
        "Your access token could not be refreshed because your refresh token has expired. Please log out and sign in.",
        "Error authenticating: IneligibleTierError: This client is no longer supported",
        "This account requires setting the GOOGLE_CLOUD_PROJECT or GOOGLE_CLOUD_PROJECT_ID env var.",
        "starting\nError: Not logged in. Please run /login",
        "authentication_error",
        "Incorrect API key provided",
        "API key not valid. Please pass a valid API key.",
        "unexpected status 401",
    ],
    "unknown-model": ["ProviderModelNotFoundError: local/nope", "The model `nope` does not exist"],
    "no-result": ["empty response from model"],
    "rejected-flag": ["error: unknown option '--safe-mode'", "error: unexpected argument '-a' found"],
    "server": [
        "No capacity available for model gemini-3-flash-preview on the server",
        "API Error: 529 Overloaded.",
        "Selected model is at capacity. Please try a different model.",
        "Connection failed",
        "unexpected status 529",
    ],
}
MESSAGES = [(said, cause) for cause, messages in SAID.items() for said in messages]
FIELDS = [
    ({"codes": ["refusal"]}, "refused"),
    ({"codes": [None, "usage_limit_reached"], "status": 429}, "usage-limit"),
    ({"codes": ["token_revoked"], "status": 403}, "sign-in"),
    ({"codes": ["request_timeout"]}, "server"),
    *(
        ({"status": status}, cause)
        for status, cause in {401: "sign-in", 404: "unknown-model", 429: "throttled"}.items()
    ),
    *(({"status": status}, cause) for status, cause in {503: "server", 400: "crash"}.items()),
]


@pytest.mark.parametrize(("said", "cause"), MESSAGES)
def test_known_words_give_their_cause(said, cause):
    found = recognise(said)
    assert (found.cause, found.detail) == (cause, said.split("\n")[-1])


@pytest.mark.parametrize(("fields", "cause"), FIELDS)
def test_a_code_or_status_decides_without_words(fields, cause):
    assert reported("no", **fields).cause == cause


def test_a_code_beats_words_and_words_beat_a_status():
    assert reported("Rate limited", codes=["usage_limit_reached"]).cause == "usage-limit"
    assert reported("You hit your spend cap", 429).cause == "billing"


def test_every_row_of_the_table_decides_one_of_these_cases():
    deciding = {sign_of(said) for said, _ in MESSAGES} | {sign_of("no", **fields) for fields, _ in FIELDS}
    assert [sign for sign in SIGNS if sign not in deciding] == []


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
        ("Please try again in 820ms.", "2026-12-25 11:00:00.820"),
        ("try again in 1m30.5s", "2026-12-25 11:01:30.500"),
        ("You're out of extra usage · resets 9am (America/Cordoba)", "2026-12-25 12:00"),
        ("your session limit resets 2:40pm (Asia/Jakarta)", "2026-12-26 07:40"),
        ("You will regain access on 2027-01-01 at 00:00 UTC.", "2027-01-01 00:00"),
        ("try again later", None),
        ("try again at 99:99", None),
    ],
)
def test_the_reset_time_is_read_from_the_words(said, expected):
    assert reset_time(said, NOW) == (expected and datetime.fromisoformat(expected).replace(tzinfo=UTC))


@given(st.text("0123456789 :-TZapmhd(/).|"))
def test_no_words_break_the_reading(tail):
    assert recognise(f"usage limit, try again at {tail}").cause == "usage-limit"
