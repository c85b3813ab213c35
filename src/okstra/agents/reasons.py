"""Why a worker's process failed, in words that say what to do about it."""

import signal
from datetime import datetime

from okstra.agents.providers.base import Failure, Provider
from okstra.agents.runners.base import OUTPUT_BYTES, Assignment, Problem
from okstra.agents.runners.transcript import Transcript
from okstra.model.base import replace
from okstra.model.calls import Cause
from okstra.text import clock, counted, one_line
from okstra.workspace.process import Exit

INTERRUPTED = Problem(cause=Cause.INTERRUPTED, detail="It was interrupted before it answered.")

_LEAD_INS = {
    Cause.SIGN_IN: "Not signed in",
    Cause.BILLING: "The account has a billing problem",
    Cause.USAGE_LIMIT: "Usage limit reached",
    Cause.THROTTLED: "The provider is throttling requests",
    Cause.REFUSED: "The provider's safety filter refused the request",
    Cause.UNKNOWN_MODEL: "Unknown model",
    Cause.REJECTED_FLAG: "The program rejected its command line",
    Cause.NOT_INSTALLED: "It could not be started",
    Cause.PROMPT_TOO_LONG: "The prompt is too long for the model",
    Cause.SERVER: "The provider's service failed",
    Cause.NO_RESULT: "It gave no answer",
}
_SHORTEN = "Shorten the brief or narrow the change, or choose another worker."


def why_it_failed(
    ended: Exit, transcript: Transcript, stderr: str, provider: Provider, assignment: Assignment
) -> Problem | None:
    """The problem with an attempt, from how its process ended and what the program's own events reported."""
    failure, model = transcript.failure, assignment.worker.model
    if ended.ending in ("deadline", "stalled") and (trouble := transcript.waiting_for):
        return replace(_in_words(trouble, provider, model), waited_seconds=ended.duration_ms / 1000)
    if problem := _limit_met(ended, assignment):
        return problem
    if ended.ending == "not-started":
        failure = Failure(Cause.NOT_INSTALLED, ended.detail)
    elif ended.ending == "watchdog-failed":
        failure = Failure(Cause.CRASH, f"It was lost, because {ended.detail}")
    elif ended.code and not failure:
        failure = provider.explain(ended.code, stderr) or _crash(ended.code, stderr)
    if failure and (failure.stop or ended.ending != "stopped"):
        return replace(_in_words(failure, provider, model), waited_seconds=transcript.waited_seconds)
    return INTERRUPTED if ended.ending == "stopped" else None


def too_long(characters: int, provider: Provider) -> Problem:
    detail = f"The prompt has {characters:,} characters, and {provider.name}'s limit is {provider.prompt_limit:,}."
    return Problem(cause=Cause.PROMPT_TOO_LONG, detail=detail, fix=_SHORTEN)


def described(failure: Failure) -> str:
    """A failure as one sentence for the user."""
    words = ": ".join(filter(None, [_LEAD_INS.get(failure.cause), one_line(failure.detail[:4000], 400)]))
    return sentence(words or "It failed")


def sentence(words: str) -> str:
    return words if words.endswith((".", "!", "?", "…")) else f"{words}."


def span(seconds: float) -> str:
    """A length of time in words, such as `5 minutes` or `90 s`."""
    return counted(int(seconds // 60), "minute") if seconds % 60 == 0 else f"{seconds:g} s"


def _limit_met(ended: Exit, assignment: Assignment) -> Problem | None:
    if ended.ending == "deadline":
        detail = f"It had not answered by its deadline of {span(assignment.seconds)}."
        return Problem(cause=Cause.DEADLINE, detail=detail, fix="Give it longer with --timeout SECONDS.")
    if ended.ending == "stalled":
        detail = f"It stalled: no output for {span(assignment.stall_seconds)}."
        return Problem(cause=Cause.STALLED, detail=detail, fix="Check the network, or raise `stall-timeout`.")
    if ended.ending == "output-cap":
        detail = f"Its output passed the limit of {OUTPUT_BYTES // 1_000_000} MB."
        return Problem(cause=Cause.OVER_LIMIT, detail=detail, fix="Its log shows what it kept printing.")
    return None


def _crash(code: int, stderr: str) -> Failure:
    how = f"It exited with code {code}" if code > 0 else f"It was ended by signal {-code} ({signal.strsignal(-code)})"
    last_words = stderr.rpartition("\n")[2]
    return Failure(Cause.CRASH, f"{how}: {last_words}" if last_words else how)


def _in_words(failure: Failure, provider: Provider, model: str) -> Problem:
    fix = _fix(failure, provider, model)
    return Problem(cause=failure.cause, detail=described(failure), fix=fix, resets_at=failure.resets_at)


def _fix(failure: Failure, provider: Provider, model: str) -> str:
    fixes = {
        Cause.SIGN_IN: provider.sign_in_hint or f"Sign in to {provider.name}.",
        Cause.BILLING: f"Check the credit, plan and spending limit of the account that {provider.name} uses.",
        Cause.USAGE_LIMIT: _when_it_resets(failure.resets_at),
        Cause.UNKNOWN_MODEL: f"Choose another than `{model}` with --workers {provider.name}:MODEL.",
        Cause.REJECTED_FLAG: f"Check its version with `okstra doctor`, and `args` under [providers.{provider.name}].",
        Cause.NOT_INSTALLED: provider.install_hint,
        Cause.PROMPT_TOO_LONG: _SHORTEN,
        Cause.REFUSED: "Go on with `okstra resume --replace WORKER=PROVIDER:MODEL` or `--without WORKER`.",
    }
    return fixes.get(failure.cause, "")


def _when_it_resets(moment: datetime | None) -> str:
    return f"It resets at {clock(moment)}." if moment else "It did not say when it resets."
