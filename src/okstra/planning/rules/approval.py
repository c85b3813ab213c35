"""Whether a plan may be approved or carried out, and why not."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from okstra.model.errors import Refused
from okstra.model.questions import Question, QuestionState, blocks_approval, wants_revision
from okstra.planning.plan import PlanOption
from okstra.planning.records import PLANNING, Approval, Gate, Plan
from okstra.planning.rules.questions import after_abort, asked_as, blockers, resolves
from okstra.planning.rules.stages import plan_digest, ready
from okstra.report.record import Record, deliverable_key
from okstra.text import named


class Obstacle(NamedTuple):
    problem: str
    fix: str


def is_intact(record: Record) -> bool:
    """Whether the stored plan still matches its digest."""
    stored = (record.model_extra or {})[deliverable_key(PLANNING)]
    return bool(stored.get("digest") == plan_digest(stored))


def obstacles(record: Record, plan: Plan, ledger: Sequence[Question], name: str) -> list[Obstacle]:
    """What stands between a plan and its approval, or takes an approval's force away. `name` is the task's."""
    if not is_intact(record):
        fix = f'Undo the edit, and ask for changes with: okstra revise {name} "what to change"'
        return [Obstacle("The plan was edited after it was published, so it is unverified and not approved.", fix)]
    if plan.invalidated:
        return [Obstacle("The plan says that the chosen direction cannot work.", f"Pick another: okstra next {name}")]
    if plan.gate is Gate.ABORTED:
        problem = f"The gate is {Gate.ABORTED}: verifying the plan brought no vote."
        return [Obstacle(problem, after_abort(plan.verification, record.execution_status, name))]
    questions = list({question.id: question for question in (*record.clarification_items, *ledger)}.values())
    return list(_unanswered(plan, questions, name)) or list(_unresolved(plan, questions, name))


def stands_for(approval: Approval | None, record: Record, plan: Plan) -> bool:
    """Whether the approval was given for exactly this plan, and the plan is unedited."""
    signed = approval and (approval.action, approval.task_key, approval.seq, approval.plan_digest)
    return signed == ("approved", record.header.task_key, record.header.seq, plan.digest) and is_intact(record)


def phase_after(plan: Plan, settled_since: Collection[int] = ()) -> str:
    """The phase that follows the plan.

    A revised plan may leave nothing to implement, as when it only drops a stage or mends a script.
    """
    if plan.invalidated:
        return "implementation-option-selection"
    return "implementation" if ready(plan.stages, [*plan.finished_stages, *settled_since]) else "final-verification"


def picked_option(plan: Plan, wanted: str | None) -> PlanOption | None:
    """The option called `wanted`, or else the plan's default. A plan for a chosen direction has none."""
    if wanted is None:
        return plan.default_option
    names = [*((each.id, each) for each in plan.options), *((each.title, each) for each in plan.options)]
    if option := named(wanted, names):
        return option
    choices = ", ".join(f"{option.id} ({option.title})" for option in plan.options)
    fix = (
        f"Pick one of: {choices}."
        if choices
        else "Its direction was chosen earlier; leave out --implementation-option."
    )
    raise Refused(f"The plan has no option “{wanted}”.", fix)


def _unanswered(plan: Plan, questions: Sequence[Question], name: str) -> Iterator[Obstacle]:
    blocking = [each for each in questions if blocks_approval(each) and each.id not in plan.answers_taken_in]
    if waiting := [question.id for question in blocking if question.state is QuestionState.OPEN]:
        yield Obstacle(f"The plan waits for your answer to {', '.join(waiting)}.", f"Give it: okstra answer {name}")
    if changes := [question.id for question in blocking if wants_revision(question)]:
        problem = f"The plan does not yet have the change that you asked for in {', '.join(changes)}."
        yield Obstacle(problem, f"Take it back with `okstra revise --undo`, or have it taken in: okstra revise {name}")


def _unresolved(plan: Plan, questions: Sequence[Question], name: str) -> Iterator[Obstacle]:
    for blocker in blockers(plan, plan.verification.items):
        if not any(map(resolves, asked_as(blocker, questions))):
            problem = (
                f"{blocker.origin} blocks the plan, and you have not settled it yourself; a relayed answer cannot."
            )
            yield Obstacle(problem, f"Have the answers taken in: okstra revise {name}")
