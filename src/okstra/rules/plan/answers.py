"""What the user's answers do: which let a doubt stand, and which call for another draft."""

from collections.abc import Collection, Iterable, Sequence

from okstra.model.plan import PlanBody
from okstra.model.plan_record import PLANNING
from okstra.model.plan_votes import CheckedItem
from okstra.model.questions import Channel, Disposition, Question, QuestionState
from okstra.rules.plan.questions import (
    ABORTED,
    CONFIRM,
    HYPOTHESIS,
    OBJECTION,
    PREPARATION,
    UNVERIFIED,
    about_objection,
)
from okstra.rules.plan.tally import overruled

_SETTLING = (Disposition.SELECT, Disposition.ANSWER, Disposition.ACCEPT_RISK)
_AGAIN = "+"  # added to a question's key each time that it is asked anew


def settles(question: Question) -> bool:
    """Only the user in person can let a doubt stand. A design input may be relayed."""
    answer = question.answer
    if answer is None or answer.disposition not in _settling(question):
        return False
    return answer.via is not Channel.RELAYED or question.kind == PREPARATION


def _settling(question: Question) -> tuple[Disposition, ...]:
    """Own words may mean yes or no. No approval follows a doubt that was put off, so it takes `accept` to settle it."""
    was_put_off = question.kind in (OBJECTION, UNVERIFIED) and not question.blocks_approval
    return (Disposition.ACCEPT_RISK,) if was_put_off else _SETTLING


def changes_plan(question: Question) -> bool:
    """Whether the writer has to see the answer. Whether anything depends on it is for the writer to say."""
    answer = question.answer
    if answer is None or answer.disposition is Disposition.ACCEPT_RISK or question.kind == ABORTED:
        return False
    if question.kind == UNVERIFIED:
        return answer.disposition not in _settling(question)
    return (question.kind, answer.option) != (HYPOTHESIS, CONFIRM.id)


def pending(questions: Iterable[Question]) -> list[Question]:
    """The answers that no finished run has taken in."""
    return [question for question in questions if question.state is QuestionState.ANSWERED]


def not_taken_in(plan: PlanBody, ledger: Iterable[Question]) -> list[Question]:
    """Answers that might change the plan, and that came too late for its writer."""
    return [each for each in pending(ledger) if changes_plan(each) and each.id not in plan.answers_taken_in]


def asked_as(blocker: Question, ledger: Iterable[Question]) -> list[Question]:
    """Each time that it was put to the user, oldest first."""
    return [question for question in ledger if question.key.rstrip(_AGAIN) == blocker.key]


def undecided(items: Iterable[CheckedItem], ledger: Sequence[Question]) -> list[CheckedItem]:
    """Without those that the lead or the user has let stand in an earlier run, against the same objections."""
    kept = {each.key.rstrip(_AGAIN) for each in ledger if settles(each) and not changes_plan(each)}
    return [item for item in items if not overruled(item) and about_objection(item).key not in kept]


def afresh(blocker: Question, ledger: Iterable[Question], spent: Collection[str]) -> Question:
    """A blocker that outlived the answer meant to remove it is asked again. `spent` answers have had their effect."""
    unsettling = {each.key for each in asked_as(blocker, ledger) if each.id in spent and not settles(each)}
    while blocker.key in unsettling:
        blocker = blocker.but(key=blocker.key + _AGAIN)
    return blocker


def closed_by_plan(ledger: Iterable[Question], plan: PlanBody, raised: Collection[str]) -> list[Question]:
    """The answers that a plan took in are resolved, and what was asked only about earlier plans is gone."""
    closed = []
    for question in ledger:
        if question.state is QuestionState.ANSWERED and question.id in plan.answers_taken_in:
            closed.append(question.but(state=QuestionState.RESOLVED))
        elif question.state is QuestionState.OPEN and question.task_type == PLANNING and question.id not in raised:
            closed.append(question.but(state=QuestionState.OBSOLETE))
    return closed
