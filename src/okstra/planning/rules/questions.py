"""The questions that a plan raises, and what the answers do: let a doubt stand, or call for another draft."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from okstra.model.base import replace
from okstra.model.brief import Hypothesis
from okstra.model.calls import CallReport, refused_workers
from okstra.model.questions import (
    OBJECTION,
    UNVERIFIED,
    Channel,
    Disposition,
    Option,
    Question,
    QuestionClass,
    QuestionState,
    is_as_assumed,
    is_put_off_doubt,
)
from okstra.planning.plan import DesignReadiness, PlanBody, Preparation, Requirement
from okstra.planning.records import PLANNING, CheckedItem, Effect, Plan, PlanItem, Tally, Verification
from okstra.planning.rules.gate import errors, has_critical_objection, objections, overruled
from okstra.planning.rules.stages import digest_of
from okstra.text import counted, one_line

_RESOLVING = (Disposition.SELECT, Disposition.ANSWER, Disposition.ACCEPT_RISK)
_AGAIN = "+"  # added to a question's key each time that it is asked anew
CONFIRM = Option(id="confirm", label="Yes, that is meant", effect="The plan stays.", disposition=Disposition.SELECT)
# The kinds of question whose answers are read in a way of their own.
ABORTED = "plan-aborted"
DIRECT_EDIT = "direct-edit"
REVISION = "revision"
HYPOTHESIS = "hypothesis"
PREPARATION = "design-preparation"


def resolves(question: Question) -> bool:
    """Whether the answer lets the doubt stand. That takes the user in person, except for a design input."""
    answer = question.answer
    if answer is None or answer.disposition not in _resolving(question):
        return False
    return answer.via is not Channel.RELAYED or question.kind == PREPARATION


def changes_plan(question: Question) -> bool:
    """Whether the writer has to see the answer. Whether anything depends on it is for the writer to say."""
    answer = question.answer
    if answer is None or answer.disposition is Disposition.ACCEPT_RISK or question.kind == ABORTED:
        return False
    if question.task_type == PLANNING and is_as_assumed(question):
        return False
    if question.kind == UNVERIFIED:
        return answer.disposition not in _resolving(question)
    return (question.kind, answer.option) != (HYPOTHESIS, CONFIRM.id)


def pending(questions: Iterable[Question]) -> list[Question]:
    """The answers that no finished run has taken in."""
    return [question for question in questions if question.state is QuestionState.ANSWERED]


def needs_writer(questions: Iterable[Question]) -> bool:
    """Whether an answer is pending that code cannot take in."""
    return any(changes_plan(question) and question.kind != DIRECT_EDIT for question in pending(questions))


def left_open(questions: Sequence[Question]) -> list[Question]:
    """The writer's open questions, unless the writer is called and so decides whether to ask them again."""
    asked = (each for each in questions if each.task_type == PLANNING and each.kind == "clarification")
    return [] if needs_writer(questions) else [each for each in asked if each.state is QuestionState.OPEN]


def not_taken_in(plan: PlanBody, ledger: Iterable[Question]) -> list[Question]:
    """Answers that might change the plan, and that came too late for its writer."""
    return [each for each in pending(ledger) if changes_plan(each) and each.id not in plan.answers_taken_in]


def asked_as(blocker: Question, ledger: Iterable[Question]) -> list[Question]:
    """Each time that the blocker was put to the user, oldest first."""
    return [question for question in ledger if question.key.rstrip(_AGAIN) == blocker.key]


def undecided(items: Iterable[CheckedItem], ledger: Sequence[Question]) -> list[CheckedItem]:
    """The items, without those that the lead or the user let stand in an earlier run against the same objections."""
    kept = {each.key.rstrip(_AGAIN) for each in ledger if resolves(each) and not changes_plan(each)}
    return [item for item in items if not overruled(item) and _about_objection(item).key not in kept]


def asked_again(blocker: Question, ledger: Iterable[Question], applied: Collection[str]) -> Question:
    """The blocker, under a new key if it outlived an answer meant to remove it. `applied` answers had their effect."""
    unresolving = {each.key for each in asked_as(blocker, ledger) if each.id in applied and not resolves(each)}
    while blocker.key in unresolving:
        blocker = replace(blocker, key=blocker.key + _AGAIN)
    return blocker


def closed_by_plan(ledger: Iterable[Question], plan: PlanBody, raised: Collection[str]) -> list[Question]:
    """The questions that a plan closes: answers that it took in, and what was asked only about earlier plans."""
    closed = []
    for question in ledger:
        if question.state is QuestionState.ANSWERED and question.id in plan.answers_taken_in:
            closed.append(replace(question, state=QuestionState.RESOLVED))
        elif question.state is QuestionState.OPEN and question.task_type == PLANNING and question.id not in raised:
            closed.append(replace(question, state=QuestionState.OBSOLETE))
    return closed


def blockers(plan: PlanBody, items: Sequence[CheckedItem]) -> list[Question]:
    """One question for each thing that keeps the gate shut."""
    blocking = [item for item in items if item.effect is Effect.BLOCKS]
    gaps = [_about_gap(row) for row in plan.requirement_coverage if row.status.unmet]
    return [*gaps, *_about_items(blocking, "To try again, leave this open and run `okstra resume`.")]


def before_stage(plan: Plan, number: int) -> list[Question]:
    """The questions that were put off until this stage is ready. They hold up no other stage."""
    deferred = [item for item in plan.verification.items if item.effect is Effect.DEFERRED and number in item.stages]
    missing = [each for each in plan.preparations if each.status is DesignReadiness.BLOCKED and number in each.stages]
    doubts = _about_items(deferred, f'To have them verified: okstra revise "Check stage {number} again"')
    return [replace(question, blocks_approval=False) for question in (*doubts, *map(_request, missing))]


def about_abort(verification: Verification, seq: int, fix: str) -> Question:
    """The question about a verification that brought no vote.

    It is new for each attempt, so that an answer to it never lets a later one through.
    """
    failed = "; ".join(verification.rounds[-1].failed_calls)
    idle = "every item was called unverifiable, or passed over."
    return Question(
        key=_key(ABORTED, seq),
        kind=ABORTED,
        statement=f"Verifying the plan brought no vote, so it cannot be approved: {failed or idle}",
        detail=f"No answer here can stand in for the votes. {fix}",
        options=[Option(id="retry", label="Try again", effect=fix, recommended=True)] if failed else [],
        origin=PLANNING,
        question_class=QuestionClass.CORRECTNESS_CRITICAL,
    )


def after_abort(verification: Verification, calls: Sequence[CallReport], name: str) -> str:
    """What to do about a verification that brought no vote. `name` is the task's."""
    if refused := refused_workers(calls):
        swaps = " ".join(f"--replace {worker}=PROVIDER:MODEL" for worker in refused)
        return (
            f"A call that a safety filter refused is not sent again. Name another model: okstra resume {name} {swaps}"
        )
    if verification.rounds[-1].failed_calls:
        return f"Mend the cause, and try the failed calls again: okstra resume {name}"
    # The voters answered and judged nothing, so resuming would only read the same answers again.
    return f"Plan anew, with other --workers if need be: okstra run --task-key {name} --task-type {PLANNING}"


def about_hypothesis(hypothesis: Hypothesis) -> Question:
    return Question(
        key=_key(HYPOTHESIS, hypothesis.text),
        kind=HYPOTHESIS,
        statement=f"Is this reading of the brief right? {one_line(hypothesis.text)}",
        detail="Nobody has confirmed it, and the plan rests on it. If it is wrong, say what is meant.",
        options=[CONFIRM],
        origin=PLANNING,
    )


def requests(plan: PlanBody) -> list[Question]:
    """A question for each design input that is not ready."""
    return [_request(each) for each in plan.preparations if each.status is not DesignReadiness.READY]


def revision(number: int) -> Question:
    """The question to which `okstra revise` gives the answer."""
    return Question(
        key=_key(REVISION, number),
        kind=REVISION,
        statement="What should change in the plan?",
        origin=PLANNING,
        task_type=PLANNING,
    )


def direct_edit(item: PlanItem, number: int) -> Question:
    """The question to which `okstra revise --set` gives the answer."""
    statement = f"What should {item.id}, {item.content['name']}, be?"
    return replace(revision(number), kind=DIRECT_EDIT, statement=statement, origin=item.id, stages=item.stages)


def taken_back(question: Question) -> Question:
    """The question without the change that its answer asked for: gone if it only carried that, or else open again."""
    if question.kind in (REVISION, DIRECT_EDIT):
        return replace(question, state=QuestionState.OBSOLETE)
    return replace(question, state=QuestionState.OPEN, answer=None)


def about_command(item: PlanItem, command: str, said: str) -> Question:
    return Question(
        key=_key("plan-command", command),
        kind="plan-command",
        statement=f"Should the plan be changed at {item.id}, “{item.title}”, which does not start?",
        detail=f"Tried in the sandbox: {said}",
        options=[_revise("Change the command"), _accept("Keep it; it will start when its stage runs")],
        origin=item.id,
        stages=item.stages,
    )


def _resolving(question: Question) -> tuple[Disposition, ...]:
    """The dispositions that resolve this question.

    Own words may mean yes or no. No approval follows a doubt that was put off, so that takes `accept`.
    """
    return (Disposition.ACCEPT_RISK,) if is_put_off_doubt(question) else _RESOLVING


def _revise(label: str) -> Option:
    effect = "The writer changes the plan, and what changed is verified."
    return Option(id="revise", label=label, effect=effect, disposition=Disposition.REQUEST_REVISION, recommended=True)


def _accept(label: str) -> Option:
    effect = "The plan stays as it is. The doubt is shown to those who carry it out."
    return Option(id="accept", label=label, effect=effect, disposition=Disposition.ACCEPT_RISK)


def _about_items(items: Sequence[CheckedItem], how_to_retry: str) -> Iterator[Question]:
    yield from (_about_objection(item) for item in items if item.tally is not Tally.FAILED)
    if failed := [item for item in items if item.tally is Tally.FAILED]:
        yield _about_failure(failed, how_to_retry)


def _about_objection(item: CheckedItem) -> Question:
    against = objections(item)
    critical = has_critical_objection(item)
    return Question(
        key=_key(OBJECTION, item.hash, sorted({str(vote.kind) for vote in against})),
        kind=OBJECTION,
        statement=f"Should the plan be changed at {item.id}, “{item.title}”?",
        detail="\n".join(f"Objection: {one_line(vote.explanation) or 'no reason given.'}" for vote in against),
        options=[_revise("Change the plan to meet the objection"), _accept("Keep it, and accept the risk")],
        origin=item.id,
        stages=item.stages,
        question_class=QuestionClass.CORRECTNESS_CRITICAL if critical else QuestionClass.NONCRITICAL_DISSENT,
    )


def _about_failure(items: Sequence[CheckedItem], how_to_retry: str) -> Question:
    """One question for all the items that failed calls left unverified."""
    workers = ", ".join(dict.fromkeys(vote.worker for item in items for vote in errors(item)))
    names = one_line(", ".join(item.id for item in items), 300)
    return Question(
        key=_key(UNVERIFIED, sorted(item.hash for item in items)),
        kind=UNVERIFIED,
        statement=f"Go on although the verification of {counted(len(items), 'item')} failed?",
        detail=f"No vote came from {workers} on {names}. {how_to_retry}",
        options=[_accept("Go on without those votes")],
        origin=items[0].id,
        stages=sorted({number for item in items for number in item.stages}),
        question_class=QuestionClass.CORRECTNESS_CRITICAL,
    )


def _about_gap(row: Requirement) -> Question:
    return Question(
        key=_key("plan-gap", row.statement, row.source),
        kind="plan-gap",
        statement=f"What should happen about {row.id}, “{one_line(row.statement)}”, which the plan does not meet?",
        detail=row.explanation,
        options=[_revise("Change the plan to meet it"), _accept("Go on without it")],
        origin=row.id,
        stages=row.stages,
        question_class=QuestionClass.CORRECTNESS_CRITICAL,
    )


def _request(preparation: Preparation) -> Question:
    held = f"Stage {', '.join(map(str, preparation.stages))} does not start without it."
    return Question(
        id=preparation.id,
        key=preparation.id,
        kind=PREPARATION,
        statement=preparation.request,
        origin=PLANNING,
        stages=preparation.stages,
        blocks_approval=False,
        assumption=held if preparation.status is DesignReadiness.BLOCKED else preparation.detail,
    )


def _key(kind: str, *about: object) -> str:
    return f"{kind}:{digest_of(*about)[:16]}"
