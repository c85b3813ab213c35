"""What the votes come to: each item's tally and effect, the plan's gate, and the words for them."""

from collections.abc import Collection, Sequence

from okstra.model.base import replace
from okstra.planning.plan import PlanBody
from okstra.planning.records import (
    CheckedItem,
    Effect,
    Fixability,
    Gate,
    ItemVerdict,
    ItemVote,
    NoVerdict,
    Plan,
    PlanItem,
    Tally,
    Verification,
)
from okstra.planning.rules.stages import digest_of, ready
from okstra.planning.rules.surfaces import design_preparation
from okstra.report.blocks import Tone

_VOTES = (ItemVerdict.AGREE, ItemVerdict.SUPPLEMENT, ItemVerdict.DISAGREE)
_TROUBLE = (Tally.MAJORITY_DISAGREE, Tally.TIE, Tally.FAILED)
GATE_TONES: dict[Gate, Tone] = {
    Gate.ABORTED: "bad",
    Gate.BLOCKED: "bad",
    Gate.PASSED_WITH_DISSENT: "warn",
    Gate.PASSED: "good",
}
_GATES = {
    Gate.ABORTED: "A round of verification brought no vote, so the plan cannot be approved.",
    Gate.BLOCKED: "To approve it, you must first answer for each thing that blocks it.",
    Gate.PASSED_WITH_DISSENT: "Nothing blocks it, but something was objected to or not fully checked.",
    Gate.PASSED: "Every item that could be wrong was attacked, and no objection stands.",
}
TALLIES = {
    Tally.AGREED: "agreed",
    Tally.MINORITY_DISSENT: "a minority objects",
    Tally.TIE: "voters are split",
    Tally.MAJORITY_DISAGREE: "a majority objects",
    Tally.FAILED: "verification failed",
    Tally.UNVERIFIED: "unverified",
}
EFFECTS = {
    Effect.NONE: "",
    Effect.BLOCKS: "blocking",
    Effect.DEFERRED: "asked when its stage is ready",
    Effect.SET_ASIDE: "set aside",
    Effect.ADVISORY: "advice only",
    Effect.OVERRULED: "overruled by the lead",
}
_VERDICTS = {
    ItemVerdict.AGREE: "agrees",
    ItemVerdict.SUPPLEMENT: "agrees, with a caveat",
    ItemVerdict.UNVERIFIABLE: "could not verify it",
    ItemVerdict.DISAGREE: "objects",
    NoVerdict.ERROR: "gave no vote",
}


def gate(plan: PlanBody, verification: Verification, finished: Collection[int]) -> Gate:
    """Decide whether the plan passes, passes with dissent, or is held up."""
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


def judged(plan: PlanBody, verification: Verification, finished: Collection[int]) -> Verification:
    """The verification with each item's tally and effect filled in."""
    gating, startable = is_gating(plan), ready(plan.stages, finished)
    items = [
        replace(item, tally=tally(item), effect=_effect(item, gating=gating, finished=finished, startable=startable))
        for item in verification.items
    ]
    return replace(verification, items=items)


def tally(item: CheckedItem) -> Tally:
    """Count an item's votes. Verification has failed where the votes that were lost could have made a tie, or worse."""
    cast, against, lost = sum(map(is_vote, standing_votes(item))), len(objections(item)), len(errors(item))
    if against * 2 > cast:
        return Tally.MAJORITY_DISAGREE
    if against and against * 2 == cast:
        return Tally.TIE
    if lost and (against + lost) * 2 >= cast + lost:
        return Tally.FAILED
    if not cast:
        return Tally.UNVERIFIED
    return Tally.MINORITY_DISSENT if against else Tally.AGREED


def is_vote(vote: ItemVote) -> bool:
    return vote.verdict in _VOTES


def standing_votes(item: CheckedItem) -> list[ItemVote]:
    """Each worker's last word on the item."""
    return list({vote.worker: vote for vote in item.votes}.values())


def objections(item: CheckedItem) -> list[ItemVote]:
    return [vote for vote in standing_votes(item) if vote.verdict is ItemVerdict.DISAGREE]


def has_critical_objection(item: CheckedItem) -> bool:
    """Whether an objection is of a critical kind, or names no kind and so may be."""
    return any(vote.kind is None or vote.kind.critical for vote in objections(item))


def errors(item: CheckedItem) -> list[ItemVote]:
    """The analysers' failures. Where the critic fails, the tie just stands."""
    return [vote for vote in standing_votes(item) if vote.verdict is NoVerdict.ERROR and not vote.by_critic]


def contested(item: CheckedItem) -> bool:
    return tally(item) in (Tally.MAJORITY_DISAGREE, Tally.TIE)


def only_failed(item: CheckedItem) -> bool:
    """Whether votes were lost and nobody objected."""
    return tally(item) is Tally.FAILED and not objections(item)


def awaits_critic(item: CheckedItem) -> bool:
    return tally(item) is Tally.TIE and not any(vote.by_critic for vote in item.votes)


def planner_can_fix(item: CheckedItem) -> bool:
    fixable = [vote for vote in objections(item) if vote.fixability is Fixability.PLANNER_FIXABLE]
    return contested(item) and len(fixable) * 2 > len(objections(item))


def lead_may_rule(item: CheckedItem) -> bool:
    """Whether the lead may rule: on a matter of judgement, with all analysers heard and two or more voting."""
    voters = [vote for vote in standing_votes(item) if is_vote(vote) and not vote.by_critic]
    return contested(item) and len(voters) >= 2 and not errors(item) and all(map(_mere_judgement, objections(item)))


def decision_binding(item: CheckedItem) -> str:
    return digest_of(item.hash, item.votes)


def overruled(item: CheckedItem) -> bool:
    decision = item.lead_decision
    return decision is not None and decision.bound_to == decision_binding(item) and lead_may_rule(item)


def to_correct(votes: Sequence[ItemVote], round_number: int) -> list[str]:
    """The workers that called everything unverifiable, and have more likely misread their task.

    A later round may hold just the one item that cannot be checked. There they are asked again only if nobody voted.
    """
    if round_number > 1 and any(map(is_vote, votes)):
        return []
    others = {vote.worker for vote in votes if vote.verdict is not ItemVerdict.UNVERIFIABLE}
    return list(dict.fromkeys(vote.worker for vote in votes if vote.worker not in others))


def is_gating(plan: PlanBody) -> bool:
    """Whether objections can block the plan.

    A single stage that touches no design surface is too small to be worth a rewrite.
    """
    return len(plan.stages) != 1 or design_preparation(plan).mode != "no-design-inputs"


def decides_work(item: PlanItem, finished: Collection[int]) -> bool:
    """Whether the item bears on code that is still to be written."""
    over = bool(item.stages) and all(number in finished for number in item.stages)
    return not item.record_keeping and not over


def aborted(verification: Verification) -> bool:
    """Whether a round brought no vote at all."""
    return any(each.items and not each.votes for each in verification.rounds)


def dissent(plan: Plan) -> list[CheckedItem]:
    """Every item that someone objected to, or that could not be checked, whatever became of it."""
    items = plan.verification.items if plan.verification.enabled else []
    return [item for item in items if item.tally is not Tally.AGREED]


def gate_in_words(plan: Plan) -> str:
    if plan.gate is Gate.PASSED_WITH_DISSENT and not plan.verification.enabled:
        return "Plan verification was turned off, so no item was voted on."
    advisory = "" if plan.gating else " The plan is so small that only critical objections can block it."
    return _GATES[plan.gate] + advisory


def vote_in_words(vote: ItemVote) -> str:
    return _VERDICTS[vote.verdict] + (f" ({vote.kind.meaning})" if vote.kind else "")


def remarks(item: CheckedItem) -> list[ItemVote]:
    """What a reader should see of an item's votes: all that was not plain agreement."""
    return [vote for vote in standing_votes(item) if vote.verdict is not ItemVerdict.AGREE]


def _effect(item: CheckedItem, *, gating: bool, finished: Collection[int], startable: Collection[int]) -> Effect:
    """What an item's tally does to the plan."""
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


def _mere_judgement(objection: ItemVote) -> bool:
    of_judgement = objection.kind is not None and objection.kind.judgement and not objection.claims_fact
    return of_judgement and objection.fixability is Fixability.PLANNER_FIXABLE
