"""Answering a task's questions outside a run."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from okstra.model.base import faults, replace
from okstra.model.errors import Refused
from okstra.model.questions import Channel, Question, QuestionState, Response, UserReply, answered, says_nothing_new
from okstra.model.words import folded
from okstra.store.catalog import short_name
from okstra.store.files import read_text
from okstra.store.layout import TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.workspace.git.provenance import untracked


def open_questions(task: TaskFiles) -> list[Question]:
    return [question for question in QuestionLedger(task).all() if question.state is QuestionState.OPEN]


def answer(task: TaskFiles, replies: Sequence[UserReply], via: Channel) -> None:
    """All of the replies are recorded, or none."""

    def replied(ledger: list[Question]) -> list[Question]:
        standing = {folded(question.id): question for question in ledger}
        for reply in replies:
            if folded(reply.id) not in standing:
                name = short_name(task)
                raise Refused(f"{name} has no question {reply.id}.", f"`okstra answer {name}` lists the open ones.")
            standing[folded(reply.id)] = answered(standing[folded(reply.id)], reply, via, datetime.now(UTC))
        return [standing[folded(reply.id)] for reply in replies]

    QuestionLedger(task).change(replied)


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
    if response.task_key not in (None, task.key):
        raise Refused(f"The response is for {response.task_key}, not for {task.key}.", "Name that task, or none.")
    answer(task, response.answers, via)


def take_files(task: TaskFiles, paths: Sequence[Path], *, also_stored: bool) -> None:
    """A file may be handed to several runs, so what it repeats is passed over. A stored one may be outdated too."""
    stored = sorted(task.folder.glob("runs/*/user-responses/*.json")) if also_stored else []
    if also_stored and not stored:
        raise Refused(
            f"There is no file under {task.folder}/runs/*/user-responses/.", "Save the report's export there."
        )
    for path in [*paths, *untracked(task.project, stored)]:
        response = read_response(path)
        closed = {folded(q.id): q for q in QuestionLedger(task).all() if q.state is not QuestionState.OPEN}
        fresh = [each for each in response.answers if not _spent(each, closed.get(folded(each.id)), path in paths)]
        take_answers(task, replace(response, answers=fresh), Channel.FILE)


def _spent(reply: UserReply, closed: Question | None, named: bool) -> bool:
    return closed is not None and (not named or says_nothing_new(closed, reply))
