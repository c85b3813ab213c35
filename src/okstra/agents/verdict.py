"""Whether a reply is an answer, and if not, whether to try once more."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic

from okstra.agents.answers import InvalidAnswer, NoAnswer, OversizedAnswer, ParsedAnswer, read_answer
from okstra.agents.reasons import sentence
from okstra.agents.runners.base import ANSWER_BYTES, FINDINGS, Problem, Reply
from okstra.model.base import Answer
from okstra.model.calls import A, Access, Call, Cause
from okstra.model.words import folded
from okstra.text import one_line

_UNREAD = (Cause.BLOCKED, Cause.UNEXAMINED)
_RETRIED = (Cause.CRASH, Cause.NO_RESULT, Cause.INVALID_ANSWER, Cause.STALLED, Cause.INTERRUPTED)
_FAILED = ("error", "failed", "failure", "timeout", "blocked")
_FAILURE_FLAGS = {"is_error": True, "failed": True, "timed_out": True, "success": False, "ok": False}
_ORDINARY_CHARACTERS = 200_000
_TOO_LARGE = Problem(cause=Cause.OVER_LIMIT, detail=f"Its answer passed the limit of {ANSWER_BYTES // 1_000_000} MB.")
_TOO_MANY = Problem(
    cause=Cause.OVER_LIMIT, detail=f"Its answer passed the limit of {FINDINGS:,} findings.", fix="Narrow the task."
)


@dataclass(frozen=True)
class JudgedReply(Generic[A]):
    """What a reply was read as, and what is wrong with it. Only one with no problem is an answer."""

    reading: ParsedAnswer[A] | None = None
    problem: Problem | None = None

    @property
    def answer(self) -> A | None:
        return self.reading.answer if self.reading and not self.problem else None


class _Excuse(Answer):
    blocked: str | None = None


def judge(reply: Reply, call: Call[A]) -> JudgedReply[A]:
    """Read a reply as the call's answer, or say what is wrong with it."""
    verdict = _verdict(reply, call)
    if verdict.problem and reply.to_correct:
        return JudgedReply(problem=_to_be_corrected(verdict.problem, reply.to_correct))
    return verdict


def deserves_retry(problem: Problem, access: Access) -> bool:
    """Whether to try once more.

    A reader that was blocked may have met a passing fault; an executor that says so has found a real obstacle.
    """
    return problem.cause in _RETRIED or (problem.cause in _UNREAD and access is Access.READ)


def retry_prompt(prompt: str, problem: Problem, *, edits_undone: bool = False) -> str:
    """The prompt for a retry, with the faults of the rejected answer if it had any."""
    if not problem.faults:
        return prompt
    listed = "".join(f"- {fault}\n" for fault in problem.faults)
    redo = "The edits that came with it have been undone, so do the work in your directory again first. " * edits_undone
    return (
        f"{prompt.rstrip()}\n\n## An earlier answer was rejected\n\n"
        f"An earlier answer to this request could not be used. These are the validation errors:\n\n{listed}\n"
        f"{redo}Give the complete answer again, free of these errors, as one JSON object that fits the schema.\n"
    )


def _verdict(reply: Reply, call: Call[A]) -> JudgedReply[A]:
    # A program that rejected its model's answer is stricter than we are, and our own errors make the better retry.
    worth_reading = reply.text and reply.problem and reply.problem.cause is Cause.INVALID_ANSWER
    if problem := (None if worth_reading else reply.problem) or _plain_problem(reply, call):
        return JudgedReply(problem=problem)
    try:
        reading = _read(reply, call)
    except OversizedAnswer as error:
        return JudgedReply(
            problem=_TOO_LARGE if reply.overflowed else Problem(cause=Cause.OVER_LIMIT, detail=str(error))
        )
    except (NoAnswer, InvalidAnswer) as error:
        return JudgedReply(problem=_TOO_LARGE if reply.overflowed else _unreadable(reply.text, call.prompt, error))
    problem = _problem_with(reading, reply, call)
    return JudgedReply(None if problem and problem.cause is Cause.OVER_LIMIT else reading, problem)


def _read(reply: Reply, call: Call[A]) -> ParsedAnswer[A]:
    """Parse the answer.

    After a flood, an answer of ordinary size lies at the very end, and what precedes it need not be parsed.
    """
    if reply.overflowed:
        with suppress(NoAnswer, InvalidAnswer):
            reading = read_answer(
                reply.text[-_ORDINARY_CHARACTERS:].partition("\n")[2], call.answer_type, prompt=call.prompt
            )
            if not reading.repaired:
                return reading
    return read_answer(reply.text, call.answer_type, prompt=call.prompt)


def _to_be_corrected(problem: Problem, where: str) -> Problem:
    why = "".join(f"\n  - {fault}" for fault in problem.faults) or f" {problem.detail}"
    return Problem(cause=Cause.HAND_OFF, detail=f"Its answer was not accepted, and is yours to correct.{why}{where}")


def _plain_problem(reply: Reply, call: Call[A]) -> Problem | None:
    """The problem that shows without parsing, which for a flood of findings would take long."""
    if not reply.text or reply.text.isspace():
        return _TOO_LARGE if reply.overflowed else Problem(cause=Cause.NO_RESULT, detail="It ended with no answer.")
    flooded = "findings" in call.answer_type.model_fields and reply.text.count('"title"') > 10 * FINDINGS
    return _TOO_MANY if flooded and not reply.overflowed else None


def _unreadable(text: str, prompt: str, error: NoAnswer | InvalidAnswer) -> Problem:
    if isinstance(error, NoAnswer):
        return _invalid([str(error)])
    return _blocked(why) if (why := _excuse(text, prompt)) else _invalid(error.faults)


def _problem_with(reading: ParsedAnswer[A], reply: Reply, call: Call[A]) -> Problem | None:
    answer = reading.answer
    if reply.overflowed and reading.repaired:
        return _TOO_LARGE
    if len(getattr(answer, "findings", ())) > FINDINGS:
        return _TOO_MANY
    found_nothing = getattr(answer, "findings", None) == []
    if why := getattr(answer, "blocked", None) or (_error_in(reading.given) if found_nothing else None):
        return _blocked(why)
    if defects := call.check(answer) if call.check else []:
        return _invalid(InvalidAnswer(defects).faults)
    lack = call.check_reading(answer) if call.check_reading else None
    return _unexamined(lack, call.worker.provider) if lack else None


def _error_in(given: Mapping[str, object]) -> str | None:
    """The failure that a script around a model reports as an `error`, in a `status` or by a flag."""
    fields = {folded(key): value for key, value in given.items()}
    if flag := next((key for key, bad in _FAILURE_FLAGS.items() if fields.get(folded(key)) is bad), None):
        return f"its `{flag}` is {str(_FAILURE_FLAGS[flag]).lower()}"
    status = str(fields.get("status")).lower()
    error = _Excuse.model_validate({"blocked": fields.get("error") or fields.get("errors") or None}).blocked
    return error or (f"its status is {status}" if status in _FAILED else None)


def _excuse(text: str, prompt: str) -> str | None:
    with suppress(NoAnswer, InvalidAnswer):
        return read_answer(text, _Excuse, prompt=prompt).answer.blocked if '"blocked"' in text else None
    return None


def _blocked(why: str) -> Problem:
    return Problem(cause=Cause.BLOCKED, detail=sentence(f"It could not do the work: {one_line(why, 400)}"))


def _unexamined(lack: str, provider: str) -> Problem:
    return Problem(
        cause=Cause.UNEXAMINED,
        detail="It quoted no line beyond its prompt, so nothing shows that it read the code.",
        fix=f"See that it can open files, or set `reads-files = false` under [providers.{provider}] if it never does.",
        faults=[lack],
    )


def _invalid(faults: list[str]) -> Problem:
    shown = [one_line(fault, 500) for fault in faults]
    detail = sentence(f"Its answer was invalid: {one_line(' '.join(map(sentence, shown)), 300)}")
    return Problem(cause=Cause.INVALID_ANSWER, detail=detail, faults=shown)
