"""Answering a task's questions outside a run."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from okstra.model.base import faults
from okstra.model.errors import Refused
from okstra.model.questions import Channel, Question, QuestionState, Response, UserReply, answered, says_nothing_new
from okstra.model.words import folded
from okstra.store.catalog import short_name
from okstra.store.files import read_text
from okstra.store.layout import TaskFiles
from okstra.store.questions import AsIfAnswered, QuestionLedger
from okstra.workspace.git.provenance import untracked


def open_questions(task: TaskFiles) -> list[Question]:
    return [question for question in QuestionLedger(task).all() if question.state is QuestionState.OPEN]


def answer(task: TaskFiles, replies: Sequence[UserReply], via: Channel) -> None:
    """Record the replies: all of them, or none."""
    QuestionLedger(task).change(lambda ledger: _replied(task, ledger, replies, via))


def as_if_answered(task: TaskFiles, replies: Sequence[UserReply]) -> TaskFiles:
    """The task as these replies from a file would leave it. They are checked, and nothing is recorded."""
    if not replies:
        return task
    questions = _replied(task, QuestionLedger(task).all(), replies, Channel.FILE)
    return AsIfAnswered(task.project, task.group, task.id, tuple(questions))


def _replied(task: TaskFiles, ledger: Sequence[Question], replies: Sequence[UserReply], via: Channel) -> list[Question]:
    by_id = {folded(question.id): question for question in ledger}
    for reply in replies:
        if folded(reply.id) not in by_id:
            name = short_name(task)
            raise Refused(f"{name} has no question {reply.id}.", f"`okstra answer {name}` lists the open ones.")
        by_id[folded(reply.id)] = answered(by_id[folded(reply.id)], reply, via, datetime.now(UTC))
    return [by_id[folded(reply.id)] for reply in replies]


def read_response(path: Path) -> Response:
    return parse_response(read_text(path, "the response file"), str(path))


def parse_response(text: str | bytes, source: str) -> Response:
    fix = 'Export it from the report, or write: {"answers": [{"id": "C-001", "text": "…"}]}'
    try:
        response = Response.model_validate_json(text)
    except ValidationError as error:
        raise Refused(f"{source} is not a response file ({faults(error)[0]}).", fix) from error
    if not response.answers and not response.approval:
        raise Refused(f"{source} holds no answer.", fix)
    return response


def take_answers(task: TaskFiles, response: Response, via: Channel) -> None:
    """Record a response's answers, refusing one that is meant for another task."""
    _refuse_other_task(task, response)
    answer(task, response.answers, via)


def _refuse_other_task(task: TaskFiles, response: Response) -> None:
    if response.task_key not in (None, task.key):
        raise Refused(f"The response is for {response.task_key}, not for {task.key}.", "Name that task, or none.")


def replies_in(task: TaskFiles, paths: Sequence[Path], *, also_stored: bool) -> list[UserReply]:
    """Read the new replies in response files.

    A file may be handed to several runs, so what it repeats is passed over. A stored one may be outdated too.
    """
    stored = sorted(task.folder.glob("runs/*/user-responses/*.json")) if also_stored else []
    if also_stored and not stored:
        raise Refused(
            f"There is no file under {task.folder}/runs/*/user-responses/.", "Save the report's export there."
        )
    replies: list[UserReply] = []
    for path in [*paths, *untracked(task.project, stored)]:
        response = read_response(path)
        _refuse_other_task(task, response)
        ledger = QuestionLedger(as_if_answered(task, replies)).all()
        closed = {folded(each.id): each for each in ledger if each.state is not QuestionState.OPEN}
        replies += [
            each for each in response.answers if not _is_stale(each, closed.get(folded(each.id)), path in paths)
        ]
    return replies


def _is_stale(reply: UserReply, closed: Question | None, named: bool) -> bool:
    return closed is not None and (not named or says_nothing_new(closed, reply))
