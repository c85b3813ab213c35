"""Gates, tallies and votes in plain words, the same in the report and at the terminal."""

from okstra.model.blocks import Tone
from okstra.model.plan_record import Gate, Plan
from okstra.model.plan_votes import CheckedItem, Effect, ItemVerdict, ItemVote, NoVerdict, Tally
from okstra.rules.plan.tally import standing_votes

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
    Gate.PASSED: "Every item was attacked, and no objection stands.",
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
