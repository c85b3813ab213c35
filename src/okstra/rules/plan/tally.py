"""What the votes on one item come to."""

from collections.abc import Sequence

from okstra.model.plan_votes import CheckedItem, Fixability, ItemVerdict, ItemVote, NoVerdict, Tally
from okstra.rules.plan.digests import digest_of

_VOTES = (ItemVerdict.AGREE, ItemVerdict.SUPPLEMENT, ItemVerdict.DISAGREE)


def is_vote(vote: ItemVote) -> bool:
    return vote.verdict in _VOTES


def standing_votes(item: CheckedItem) -> list[ItemVote]:
    """Each worker's last word on the item."""
    return list({vote.worker: vote for vote in item.votes}.values())


def objections(item: CheckedItem) -> list[ItemVote]:
    return [vote for vote in standing_votes(item) if vote.verdict is ItemVerdict.DISAGREE]


def has_critical_objection(item: CheckedItem) -> bool:
    """One that names no kind may be of any."""
    return any(vote.kind is None or vote.kind.critical for vote in objections(item))


def errors(item: CheckedItem) -> list[ItemVote]:
    """The analysers' failures. Where the critic fails, the tie just stands."""
    return [vote for vote in standing_votes(item) if vote.verdict is NoVerdict.ERROR and not vote.by_critic]


def tally(item: CheckedItem) -> Tally:
    """Verification has failed where the votes that were lost could have made a tie, or worse."""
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


def contested(item: CheckedItem) -> bool:
    return tally(item) in (Tally.MAJORITY_DISAGREE, Tally.TIE)


def only_failed(item: CheckedItem) -> bool:
    """There is nothing to show about it but that votes were lost."""
    return tally(item) is Tally.FAILED and not objections(item)


def awaits_critic(item: CheckedItem) -> bool:
    return tally(item) is Tally.TIE and not any(vote.by_critic for vote in item.votes)


def planner_can_fix(item: CheckedItem) -> bool:
    fixable = [vote for vote in objections(item) if vote.fixability is Fixability.PLANNER_FIXABLE]
    return contested(item) and len(fixable) * 2 > len(objections(item))


def lead_may_settle(item: CheckedItem) -> bool:
    """Only a matter of judgement on which the analysers were all heard, and two or more voted."""
    voters = [vote for vote in standing_votes(item) if is_vote(vote) and not vote.by_critic]
    return contested(item) and len(voters) >= 2 and not errors(item) and all(map(_mere_judgement, objections(item)))


def _mere_judgement(objection: ItemVote) -> bool:
    of_judgement = objection.kind is not None and objection.kind.judgement and not objection.claims_fact
    return of_judgement and objection.fixability is Fixability.PLANNER_FIXABLE


def decision_binding(item: CheckedItem) -> str:
    return digest_of(item.hash, item.votes)


def overruled(item: CheckedItem) -> bool:
    decision = item.lead_decision
    return decision is not None and decision.bound_to == decision_binding(item) and lead_may_settle(item)


def to_correct(votes: Sequence[ItemVote], round_number: int) -> list[str]:
    """The workers that called everything unverifiable, and have more likely misread their task.

    A later round may hold just the one item that cannot be checked. There they are asked again only if nobody voted.
    """
    if round_number > 1 and any(map(is_vote, votes)):
        return []
    others = {vote.worker for vote in votes if vote.verdict is not ItemVerdict.UNVERIFIABLE}
    return list(dict.fromkeys(vote.worker for vote in votes if vote.worker not in others))
