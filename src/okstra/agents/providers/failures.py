"""Telling failures apart. Few programs give an error code, so mostly this goes by their words."""

import re
from dataclasses import dataclass
from datetime import datetime

from okstra.agents.providers.resets import reset_time
from okstra.model.calls import Cause
from okstra.rules.text import one_line

_READ_AT_MOST = 8_000
_DETAIL_WIDTH = 400


@dataclass(frozen=True)
class Failure:
    """The attempt failed, whatever the exit code. The last one counts."""

    cause: Cause
    detail: str
    resets_at: datetime | None = None
    stop: bool = False
    """The program would go on waiting or retrying to no purpose, so end it now."""


def _status(codes: str) -> str:
    """An HTTP status as messages give it; a bare number may be a line of a stack trace."""
    return rf"\b(?:status|http|error|code)(?:[ _]?code)?\W{{1,3}}(?:{codes})\b"


# The first that matches wins: a message about credit or a long prompt often carries the status 429 too.
_SIGNS = {
    Cause.BILLING: r"credit balance|insufficient[ _](?:quota|credits?|balance|funds)|out of credits|payment required"
    rf"|quota exceeded(?! for)|billing[ _](?:error|hard limit)|{_status('402')}",
    Cause.PROMPT_TOO_LONG: r"prompt is too long|context[ _]length|(?:room in|exceeds) the (?:model's )?context window"
    r"|input exceeds the maximum|exceeds the maximum number of tokens",
    Cause.USAGE_LIMIT: r"usage[ _]limit|rate[ _-]?limit|(?:hit|reached) your (?:[\w-]+ )?limit|too many requests"
    rf"|(?:hour|daily|weekly) limit|resource_exhausted|quota exceeded for|{_status('429')}"
    r"|exhausted your .{0,20}quota",
    Cause.SIGN_IN: r"not (?:logged|signed) in|not authenticated|please (?:run \S*login|log ?in|sign in)|unauthori[sz]ed"
    r"|authentication[ _](?:failed|error|required)|(?:invalid|incorrect|missing)[ _](?:x-)?api[ _-]key"
    rf"|api key (?:is )?(?:not valid|invalid|missing)|{_status('401')}",
    Cause.UNKNOWN_MODEL: r"(?:unknown|invalid|unsupported|no such) model|model_?not_?found"
    r"|\bmodels?\b.{0,80}?\b(?:not found|does not exist|is not (?:supported|configured))",
    Cause.NO_RESULT: r"empty response",
    Cause.REJECTED_FLAG: r"unknown (?:option|argument|flag|feature|configuration field)|unexpected argument"
    r"|unrecognized (?:option|argument)",
    Cause.SERVER: r"overloaded|high demand|at capacity|internal server error|service unavailable|stream disconnected"
    rf"|connection (?:failed|refused|error)|econnrefused|{_status('5[0-9][0-9]')}",
}
# A crash in `rate_limit.py` is a crash.
_STACK_FRAME = re.compile(r'^ +File ".*\n(?:    .*\n)*|^[ \t]+at .*\n?', re.MULTILINE)
_SOURCE_FILE = re.compile(r"[\w-]{1,80}(?=\.(?:py|[cm]?[jt]s|rb|go|rs|sh)\b)")
_BY_STATUS = {401: Cause.SIGN_IN, 402: Cause.BILLING, 404: Cause.UNKNOWN_MODEL, 429: Cause.USAGE_LIMIT}


def recognise(output: str) -> Failure | None:
    """The failure that the end of a program's output names, if it is a known one."""
    text = _STACK_FRAME.sub("", output[-_READ_AT_MOST:])
    words = _SOURCE_FILE.sub(lambda name: " " * len(name[0]), text)
    for cause, sign in _SIGNS.items():
        if found := re.search(sign, words, re.IGNORECASE):
            return failure(cause, text[text.rfind("\n", 0, found.start()) + 1 :])
    return None


def reported(message: str, status: int | None = None) -> Failure:
    """An error that a program reported as such, with the HTTP status behind it if it gave one."""
    if known := recognise(message):
        return failure(known.cause, message)
    otherwise = Cause.SERVER if status and status >= 500 else Cause.CRASH
    return failure(_BY_STATUS.get(status or 0, otherwise), message)


def failure(cause: Cause, message: str, *, stop: bool = False) -> Failure:
    message = message[:_READ_AT_MOST]
    resets_at = reset_time(message, datetime.now().astimezone()) if cause is Cause.USAGE_LIMIT else None
    return Failure(cause, one_line(message, _DETAIL_WIDTH), resets_at, stop)
