"""Which items hold a plan up, and the gate that follows."""

from collections.abc import Collection

from okstra.model.plan import PlanBody
from okstra.model.plan_record import Gate, Plan, Verification
from okstra.model.plan_votes import CheckedItem, Effect, PlanItem, Tally
from okstra.rules.plan.stages import ready
from okstra.rules.plan.surfaces import design_preparation
from okstra.rules.plan.tally import errors, has_critical_objection, overruled, tally

_TROUBLE = (Tally.MAJORITY_DISAGREE, Tally.TIE, Tally.FAILED)


def is_gating(plan: PlanBody) -> bool:
    """A single stage that touches no design surface is too small to be worth a rewrite."""
    return len(plan.stages) != 1 or design_preparation(plan).mode != "no-design-inputs"


def decides_work(item: PlanItem, finished: Collection[int]) -> bool:
    over = bool(item.stages) and all(number in finished for number in item.stages)
    return not item.record_keeping and not over


def effect(item: CheckedItem, *, gating: bool, finished: Collection[int], startable: Collection[int]) -> Effect:
    if tally(item) not in _TROUBLE:
        return Effect.NONE
    if not decides_work(item, finished):
        return Effect.SET_ASIDE
    if overruled(item):
        return Effect.OVERRULED
    if not gating:
        upheld = tally(item) is Tally.MAJORITY_DISAGREE
        return Effect.BLOCKS if upheld and has_critical_objection(item) else Effect.ADVISORY
    due = item.concerns_whole_plan or any(number in startable for number in item.stages)
    return Effect.BLOCKS if due else Effect.DEFERRED


def judged(plan: PlanBody, verification: Verification, finished: Collection[int]) -> Verification:
    """With each item's tally and effect filled in."""
    gating, startable = is_gating(plan), ready(plan.stages, finished)
    items = [
        item.but(tally=tally(item), effect=effect(item, gating=gating, finished=finished, startable=startable))
        for item in verification.items
    ]
    return verification.but(items=items)


def aborted(verification: Verification) -> bool:
    return any(each.items and not each.votes for each in verification.rounds)


def gate(plan: PlanBody, verification: Verification, finished: Collection[int]) -> Gate:
    items = judged(plan, verification, finished).items
    if aborted(verification):
        return Gate.ABORTED
    unmet = any(row.status.unmet for row in plan.requirement_coverage)
    if unmet or any(item.effect is Effect.BLOCKS for item in items):
        return Gate.BLOCKED
    # A vote that was lost might have been a dissent, so it never makes for the cleaner gate.
    if any(item.tally is not Tally.AGREED or errors(item) for item in items):
        return Gate.PASSED_WITH_DISSENT
    return Gate.PASSED


def dissent(plan: Plan) -> list[CheckedItem]:
    """Every item that someone objected to, or that could not be checked, whatever became of it."""
    items = plan.verification.items if plan.verification.enabled else []
    return [item for item in items if item.tally is not Tally.AGREED]
