"""What each known failure looks like. This is the only place that holds the vendors' codes and words."""

from dataclasses import dataclass

from okstra.model.calls import Cause


@dataclass(frozen=True)
class Sign:
    """How one failure shows.

    A field's `codes` decide first, then `words`, then `statuses`: a 429 alone may be any of three things.
    """

    cause: Cause
    source: str
    """Where it was seen. A program's name stands for its tested version: its own text, or what it printed."""
    words: str = ""
    """A regular expression, in which case does not count."""
    codes: tuple[str, ...] = ()
    statuses: tuple[int, ...] = ()


def _status(codes: str) -> str:
    """An HTTP status as messages give it; a bare number may be a line of a stack trace."""
    return rf"\b(?:status|http|error|code)(?:[ _]?code)?\W{{1,3}}(?:{codes})\b"


# Among words the first match wins, so particular ones come before general ones.
SIGNS = (
    # Safety filters.
    Sign(Cause.REFUSED, "Claude Code; the Agent Client Protocol", codes=("refusal",)),
    Sign(Cause.REFUSED, "Claude Code", r"safeguards flagged"),
    Sign(Cause.REFUSED, "anthropics/claude-code#3028; Codex", r"violat\w+ our usage polic"),
    Sign(Cause.REFUSED, "Codex", r"flagged for (?:possible|potentially)|cyber_policy|misalignment policy violation"),
    Sign(Cause.REFUSED, "Codex", r"rejected by the content policy|content_filter|inference hook blocked"),
    Sign(Cause.REFUSED, "Gemini CLI", r"response was blocked due to"),
    # The prompt does not fit.
    Sign(Cause.PROMPT_TOO_LONG, "Claude Code", r"prompt is too long", codes=("prompt_too_long",)),
    Sign(Cause.PROMPT_TOO_LONG, "Codex", r"context[ _]length|(?:room in|exceeds) the (?:model's )?context window"),
    Sign(Cause.PROMPT_TOO_LONG, "Codex; Gemini API", r"(?:input exceeds the|exceeds the) maximum(?: length| number)"),
    # Money. With a reset time, these count as usage limits.
    Sign(Cause.BILLING, "Claude Code", r"credit balance|billing[ _](?:error|hard limit)|(?:usage is|credits) required"),
    Sign(Cause.BILLING, "Claude Code", r"out of (?:extra )?usage|seat type doesn.t include|usage allocation has been"),
    Sign(Cause.BILLING, "Claude Code; Codex; Gemini CLI; Grok Build", r"spend(?:ing)?[ _](?:limit|cap)"),
    Sign(Cause.BILLING, "Codex", r"out of credits|quota exceeded(?! for)|ChatGPT plan, upgrade"),
    Sign(Cause.BILLING, "Gemini CLI", r"quota exceeded for .*limit: 0(?!\.?\d)"),
    Sign(Cause.BILLING, "OpenAI API and its imitators", r"insufficient[ _](?:quota|credits?|balance|funds)"),
    # Limits and throttling, which both come as a 429.
    Sign(Cause.THROTTLED, "Claude Code", r"temporarily limiting requests(?!.*usage limit(?!\)))"),
    Sign(Cause.USAGE_LIMIT, "Claude Code", codes=("usage_limit_reached",)),
    Sign(Cause.USAGE_LIMIT, "Codex; Anthropic API; MoonshotAI/kimi-code#3014", r"usage[ _]limit"),
    Sign(Cause.USAGE_LIMIT, "Claude Code", r"(?:hit|reached) your (?!rate)(?:[\w-]+ )?limit|(?:hour|weekly) limit"),
    Sign(Cause.USAGE_LIMIT, "Gemini CLI; OpenAI API", r"daily (?:quota|limit)|per.day"),
    Sign(Cause.SERVER, "google-gemini/gemini-cli#25179", r"no capacity available|model_capacity_exhausted"),
    Sign(Cause.THROTTLED, "google-gemini/gemini-cli#22107", r"exhausted your capacity"),
    Sign(Cause.USAGE_LIMIT, "Gemini CLI", r"TerminalQuotaError|exhausted your .{0,20}quota"),
    Sign(Cause.THROTTLED, "Gemini CLI", r"RetryableQuotaError|quota exceeded for|resource(?:_| has been )exhausted"),
    Sign(Cause.BILLING, "OpenAI API", r"exceeded your current quota"),
    Sign(Cause.THROTTLED, "Claude Code; Codex", r"rate[ _-]?limit", codes=("rate_limit",)),
    # Credentials.
    Sign(Cause.SIGN_IN, "Claude Code", codes=("no_credential", "token_revoked")),
    Sign(Cause.SIGN_IN, "Claude Code", r"(?:login|oauth \w+) (?:has )?(?:been )?(?:expired|revoked)"),
    Sign(Cause.SIGN_IN, "Claude Code", r"account is on hold|organization has (?:been )?disabled|requires an api key"),
    Sign(Cause.SIGN_IN, "Codex", r"access token could not be refreshed"),
    Sign(Cause.SIGN_IN, "google-gemini/gemini-cli#28229, #18206", r"IneligibleTier|Code Assist for individuals"),
    Sign(Cause.SIGN_IN, "Gemini CLI", r"error authenticating|validation required|requires setting the GOOGLE_CLOUD"),
    Sign(Cause.SIGN_IN, "Claude Code; Codex", r"not (?:logged|signed) in|please (?:run \S*login|log ?in|sign in)"),
    Sign(Cause.SIGN_IN, "Claude Code; Kimi Code", r"not authenticated|authentication[ _](?:failed|error|required)"),
    Sign(Cause.SIGN_IN, "Anthropic API; OpenAI API", r"(?:invalid|incorrect|missing)[ _](?:x-)?api[ _-]key"),
    Sign(Cause.SIGN_IN, "Gemini API", r"api key (?:is )?(?:not valid|invalid|missing|expired)"),
    # The call itself is wrong.
    Sign(
        Cause.UNKNOWN_MODEL, "OpenCode; Grok Build", r"(?:unknown|invalid|unsupported|no such) model|model_?not_?found"
    ),
    Sign(
        Cause.UNKNOWN_MODEL,
        "OpenAI API; Kimi Code",
        r"\bmodels?\b.{0,80}?\b(?:not found|does not exist|is not (?:supported|configured))",
    ),
    Sign(Cause.NO_RESULT, "Gemini CLI; Grok Build", r"empty response"),
    Sign(Cause.REJECTED_FLAG, "Claude Code; Codex", r"unknown (?:option|argument|flag|feature|configuration field)"),
    Sign(Cause.REJECTED_FLAG, "Codex; argparse", r"unexpected argument|unrecognized (?:option|argument)"),
    # The service is down.
    Sign(Cause.SERVER, "Claude Code", r"overloaded|high load", codes=("overloaded", "server_error")),
    Sign(Cause.SERVER, "Claude Code", codes=("connection_failed", "request_timeout")),
    Sign(Cause.SERVER, "Codex", r"high demand|at capacity|capacity (?:is )?unavailable|stream disconnected"),
    Sign(Cause.SERVER, "Codex; Node.js", r"connection (?:failed|refused|error)|econn(?:refused|reset)|fetch failed"),
    # Statuses, for whatever says no more than that.
    Sign(Cause.BILLING, "HTTP", rf"payment required|{_status('402')}", statuses=(402,)),
    Sign(Cause.THROTTLED, "HTTP", rf"too many requests|{_status('429')}", statuses=(429,)),
    Sign(Cause.SIGN_IN, "HTTP", rf"unauthori[sz]ed|{_status('401')}", statuses=(401, 403)),
    Sign(Cause.UNKNOWN_MODEL, "HTTP", statuses=(404,)),
    Sign(
        Cause.SERVER,
        "HTTP",
        rf"internal server error|service unavailable|bad gateway|{_status('408|5[0-9][0-9]')}",
        statuses=(408, *range(500, 600)),
    ),
)
