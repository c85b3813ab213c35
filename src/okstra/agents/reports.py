"""What is written of a call: its row in the record, and its readable result and audit files."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from okstra.agents.journal import Attempt, CallHistory
from okstra.agents.reasons import INTERRUPTED
from okstra.agents.runners.base import Problem, Reply
from okstra.model.base import Answer, replace
from okstra.model.calls import Call, CallReport, CallStatus, Cause, known_sum
from okstra.store.files import write_file
from okstra.store.layout import RunFiles
from okstra.text import printable

_LEFT_TO_THE_PROGRAM = ("default", "auto")
_RELEASE_WORD = re.compile(r"\d{8}|latest|preview|customtools")
_AUDIT_NOTE = "As the program's own events report it. An action that it does not report is not listed."


def report_of(digest: str, history: CallHistory) -> CallReport:
    """A call's row, with the last attempt's status and every attempt's usage.

    It comes from the journal alone, so that a replay makes the same one.
    """
    last = history.attempts[-1]
    begun, ended = last.begun, last.ended
    paid = [attempt for attempt in history.attempts if was_paid_for(attempt)]
    first = max((index for index, attempt in enumerate(history.attempts) if not attempt.begun.is_retry), default=0)
    latest = history.attempts[first:]
    report = CallReport(
        worker=begun.worker.id,
        call=begun.kind,
        step=begun.step,
        role=begun.role,
        provider=begun.worker.provider,
        status=CallStatus.COMPLETED,
        model=begun.worker.model,
        model_served=ended.reply.model_served if ended else None,
        model_differs=bool(ended and ended.model_differs),
        started_at=latest[0].begun.started_at,
        duration_ms=sum(attempt.ended.reply.duration_ms for attempt in latest if attempt.ended),
        attempts=len(paid),
        usage=known_sum([attempt.ended.reply.usage for attempt in paid if attempt.ended]),
        digest=digest,
        prompt_digest=begun.prompt_digest,
        repaired=bool(ended and ended.repaired),
        violations=history.violations,
        files_read=ended.reply.files_read if ended else [],
    )
    problem = ended.problem if ended else INTERRUPTED
    return _failed(report, problem, problem.cause.status) if problem else report


def report_of_unsent(call: Call[Any], digest: str, history: CallHistory, problem: Problem) -> CallReport:
    """The row of a call whose next attempt was never made. Earlier ones still count."""
    if history.attempts:
        return _failed(report_of(digest, history), problem, CallStatus.NOT_RUN)
    worker = call.worker
    who = {"worker": worker.id, "provider": worker.provider, "model": worker.model, "role": call.role}
    blank = CallReport.model_validate(who | {"call": call.kind, "step": call.step, "status": CallStatus.NOT_RUN})
    return _failed(replace(blank, digest=digest), problem, CallStatus.NOT_RUN)


def was_paid_for(attempt: Attempt) -> bool:
    """Whether the attempt reached a worker. Finding that a hand-off is still unanswered does not."""
    if not (ended := attempt.ended):
        return True
    return ended.reply.reached_worker and not (ended.problem and ended.problem.cause is Cause.HAND_OFF)


def is_another_model(asked: str, served: str | None) -> bool:
    """Whether the model served is not the one asked for.

    An alias such as `opus` stands for any model of that name, and a dated release is the model itself.
    """
    if not served or asked in _LEFT_TO_THE_PROGRAM:
        return False
    wanted, got = _name_parts(asked), _name_parts(served)
    is_alias = not any(map(str.isdigit, "".join(wanted)))
    return not (set(wanted) <= set(got) if is_alias else got[-len(wanted) :] == wanted)


def write_results(files: RunFiles, call: Call[Any], answer: Answer, reply: Reply) -> None:
    """Write a worker's answer, and the list of what it did, for people to read."""
    name, title = f"{call.worker.id}-{call.step}", f"{call.worker.id}: {call.step}"
    seen = _as_text({"files read": reply.files_read, "actions": reply.actions}) or "It reported none.\n"
    write_file(files.file("worker-results", name, ".md"), result_text(call, answer), sync=False)
    write_file(
        files.file("worker-results", f"{name}-audit", ".md"), f"# {title}, audit\n\n{_AUDIT_NOTE}\n\n{seen}", sync=False
    )


def result_text(call: Call[Any], answer: Answer) -> str:
    said = _as_text(answer.model_dump(mode="json", exclude_unset=True))
    return f"# {call.worker.id}: {call.step}\n\nThe worker's own words, before any check.\n\n{said}"


def _failed(report: CallReport, problem: Problem, status: CallStatus) -> CallReport:
    return replace(report, status=status, cause=problem.cause, reason=problem.reason, resets_at=problem.resets_at)


def _name_parts(model: str) -> list[str]:
    """The words of a model's name, without the route in front, and options or the release behind."""
    name = re.sub(r"\[.*\]|-\d{4}-\d\d-\d\d|-v\d+:\d+$", "", model.lower().rpartition("/")[2])
    return [part for part in re.findall(r"[a-z0-9]+", name) if not _RELEASE_WORD.fullmatch(part)]


def _as_text(fields: dict[str, Any]) -> str:
    """The fields as an indented code block, so that nothing that a worker wrote becomes markup."""
    return textwrap.indent(printable("".join(f"{line}\n" for line in _outline(fields))), "    ")


def _outline(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, part in value.items():
            lines = list(_outline(part))
            if len(lines) == 1 and not isinstance(part, dict | list):
                yield f"{key}: {lines[0]}"
            elif lines:
                yield from [f"{key}:", *(f"  {line}" for line in lines)]
    elif isinstance(value, list):
        for item in value:
            yield from (("  " if index else "- ") + line for index, line in enumerate(_outline(item)))
    elif value not in (None, ""):
        yield from str(value).split("\n")
