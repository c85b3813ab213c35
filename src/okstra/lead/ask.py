"""Putting questions to the user between steps."""

from collections.abc import Sequence
from datetime import UTC, datetime

from okstra.lead.run import Run
from okstra.model.events import Activity
from okstra.model.questions import Asking, Channel, Question, QuestionState, User
from okstra.rules.questions import answer_in_words, answered
from okstra.rules.text import one_line
from okstra.store.questions import QuestionLedger


def ask(run: Run, questions: Sequence[Question]) -> list[Question]:
    """The questions as they stand afterwards: answered now, answered earlier, or left open."""
    entered = mention(run, questions)
    standing = [_put(run, question) if question.state is QuestionState.OPEN else question for question in entered]
    run.raised.update({question.id: question for question in standing})
    return standing


def mention(run: Run, questions: Sequence[Question]) -> list[Question]:
    """Enter questions in the ledger and the record without asking them now."""
    entered = run.questions.enter([question.but(task_type=run.profile.name) for question in questions])
    run.raised.update({question.id: question for question in entered})
    return entered


def put(questions: QuestionLedger, question: Question, user: User | None) -> Question:
    """Ask one open question of the ledger, and give it as it stands afterwards."""
    after = _at_the_terminal(user, question) if user else question.but(asking=Asking.DEFERRED)
    # It may have been answered from elsewhere while the user was thinking; that answer stands.
    questions.change(lambda ledger: [after] if question in ledger and after != question else [])
    return next(stored for stored in questions.all() if stored.id == question.id)


def _put(run: Run, question: Question) -> Question:
    run.progress.checkpoint("user-confirm", question.id, one_line(question.statement, 100))
    after = put(run.questions, question, run.user)
    if after.answer:
        run.progress(Activity(kind="user-decision", text=f"{after.id}: {answer_in_words(after)}"))
    return after


def _at_the_terminal(user: User, question: Question) -> Question:
    reply = user.ask(question)
    if reply is None:
        return question.but(asking=Asking.ASKED_AWAITING)
    return answered(question, reply, Channel.TERMINAL, datetime.now(UTC)).but(asking=Asking.ASKED_AND_ANSWERED)
