"""Telling failures apart: by a program's own error code where it gives one, and otherwise by its words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from okstra.agents.providers.resets import reset_time
from okstra.agents.providers.signs import SIGNS, Sign
from okstra.agents.runners.base import PATIENCE_SECONDS
from okstra.model.calls import Cause
from okstra.text import one_line

_READ_AT_MOST = 8_000
_DETAIL_WIDTH = 400
# A crash in `rate_limit.py` is a crash.
_STACK_FRAME = re.compile(r'^ +File ".*\n(?:    .*\n)*|^[ \t]+at .*\n?', re.MULTILINE)
_SOURCE_FILE = re.compile(r"[\w-]{1,80}(?=\.(?:py|[cm]?[jt]s|rb|go|rs|sh)\b)")


@dataclass(frozen=True)
class Failure:
    """The attempt failed, whatever the exit code. The last one counts."""

    cause: Cause
    detail: str
    resets_at: datetime | None = None
    stop: bool = False
    """The program would go on waiting or retrying to no purpose, so end it now."""
    retry_in: float | None = None
    """It has not failed yet: the program tries again by itself in so many seconds, or 0 if it does not say."""


def recognise(output: str) -> Failure | None:
    """The failure that the end of a program's output names, if it is a known one."""
    text = _STACK_FRAME.sub("", output[-_READ_AT_MOST:])
    if found := _named_in(text):
        sign, start = found
        return failure(sign.cause, text[text.rfind("\n", 0, start) + 1 :])
    return None


def reported(message: str, status: int | None = None, codes: Iterable[object] = ()) -> Failure:
    """An error that a program reported as such, with the HTTP status and the error codes that it gave."""
    sign = sign_of(message, status, codes)
    return failure(sign.cause if sign else Cause.CRASH, message)


def sign_of(message: str, status: int | None = None, codes: Iterable[object] = ()) -> Sign | None:
    """The known sign that fits an error: by its codes, else its words, else its status."""
    if coded := next((sign for code in codes for sign in SIGNS if code in sign.codes), None):
        return coded
    found = _named_in(_STACK_FRAME.sub("", message[-_READ_AT_MOST:]))
    return found[0] if found else next((sign for sign in SIGNS if status in sign.statuses), None)


def failure(cause: Cause, message: str, *, stop: bool = False) -> Failure:
    """A failure of that cause, with the time at which its words say that it ends."""
    message = message[:_READ_AT_MOST]
    # Google adds "retry in 40s" to a quota of nothing too, so only a limit that "resets" lifts a billing problem.
    can_end = cause.pauses or (cause is Cause.BILLING and "reset" in message.lower())
    resets_at = reset_time(message, datetime.now().astimezone()) if can_end else None
    return Failure(_given_its_end(cause, resets_at), one_line(message, _DETAIL_WIDTH), resets_at, stop)


def setback(trouble: Failure, seconds: float = 0) -> Failure:
    """Trouble after which the program means to try again by itself. If it is not of a passing kind, it may not."""
    resets_at = datetime.now(UTC) + timedelta(seconds=seconds) if seconds else trouble.resets_at
    cause = _given_its_end(trouble.cause, resets_at)
    return Failure(cause, trouble.detail, resets_at, stop=not cause.passes, retry_in=seconds if cause.passes else None)


def _named_in(text: str) -> tuple[Sign, int] | None:
    """The first sign whose words are in the text, and where they start."""
    words = _SOURCE_FILE.sub(lambda name: " " * len(name[0]), text)
    matches = ((sign, re.search(sign.words, words, re.IGNORECASE)) for sign in SIGNS if sign.words)
    return next(((sign, found.start()) for sign, found in matches if found), None)


def _given_its_end(cause: Cause, resets_at: datetime | None) -> Cause:
    """The cause, given when it ends: hours of throttling, or a spending limit that lifts, is a usage limit."""
    if resets_at is None:
        return cause
    lasts = (resets_at - datetime.now(UTC)).total_seconds() > PATIENCE_SECONDS
    return Cause.USAGE_LIMIT if cause is Cause.BILLING or (cause is Cause.THROTTLED and lasts) else cause
