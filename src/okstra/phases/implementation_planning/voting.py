"""The calls that judge a plan's items: the analysers' rounds, the critic's casting vote and the lead's rulings."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from okstra.lead.run import Run, in_parts
from okstra.lead.vote import no_vote, usable_votes
from okstra.model.calls import Call, Outcome, Role
from okstra.model.events import Activity
from okstra.model.plan_record import PlanRound
from okstra.model.plan_votes import (
    Breakage,
    CastItemVote,
    CheckedItem,
    Effect,
    ItemVerdict,
    ItemVote,
    LeadDecision,
    NoVerdict,
    PlanBallot,
    PlanItem,
    Ruling,
    Rulings,
)
from okstra.model.roster import Worker
from okstra.phases.implementation_planning.version import Version
from okstra.phases.implementation_planning.wording import Setting, argued
from okstra.rules.plan.answers import undecided
from okstra.rules.plan.gate import aborted
from okstra.rules.plan.tally import (
    awaits_critic,
    decision_binding,
    is_vote,
    lead_may_settle,
    objections,
    to_correct,
)
from okstra.rules.text import counted, split_by_size

# A voter has to think about each item and answer for it, so its patience runs out before its context window does.
_ITEMS_A_CALL = 100
_CHARACTERS_A_CALL = 120_000

Votes = dict[str, list[ItemVote]]


async def vote(run: Run, plan: Version) -> Version:
    """One round, on the items that have no verdict yet."""
    items = [item for item in plan.verification.items if not item.votes]
    if not items or not plan.verification.enabled:
        return plan
    number = len(plan.verification.rounds) + 1
    run.progress.checkpoint("phase-5.5.9-plan-verify", round=number, items=len(items))
    outcomes = await _poll(run, plan, run.roster.analysers, items, f"plan-r{number}")
    votes = _votes(run, outcomes, number)
    idle = to_correct([each for cast in votes.values() for each in cast], number)
    workers = [worker for worker in run.roster.analysers if worker.id in idle]
    again = await _poll(run, plan, workers, items, f"plan-r{number}-again", correction=True)
    second_votes = _votes(run, again, number)
    count = sum(is_vote(each) for cast in (*votes.values(), *second_votes.values()) for each in cast)
    failed = _failures([*outcomes, *again])
    summary = PlanRound(round=number, items=len(items), votes=count, failed_calls=failed, corrected=idle)
    run.progress(Activity(kind="round-completed", text=f"Plan round {number} brought {counted(count, 'vote')}."))
    return plan.with_votes(votes).with_votes(second_votes).noting(rounds=[*plan.verification.rounds, summary])


async def break_ties(run: Run, plan: Version) -> Version:
    tied = [item for item in plan.verification.items if awaits_critic(item)]
    if not tied or run.roster.critic is None:
        return plan
    number = len(plan.verification.rounds)
    outcomes = await _poll(run, plan, [run.roster.critic], tied, f"plan-r{number}-ties", tie=True)
    return plan.with_votes(_votes(run, outcomes, number))


async def let_the_lead_settle(run: Run, plan: Version) -> Version:
    standing = (item for item in plan.items if item.effect in (Effect.BLOCKS, Effect.DEFERRED))
    disputed = undecided(filter(lead_may_settle, standing), run.inputs.questions)
    if not disputed or aborted(plan.verification):
        return plan
    setting = Setting(run, plan)
    calls = [
        _for_the_lead(run, setting, step, batch) for step, batch in in_parts("plan-settle", _batches(setting, disputed))
    ]
    answers = [outcome.answer for outcome in await run.agents.ask_all(calls) if outcome.answer]
    asked = {item.id for item in disputed}
    rulings = {ruling.id: ruling for answer in answers for ruling in answer.rulings if ruling.id in asked}
    return plan.noting(items=[_ruled(run, item, rulings.get(item.id)) for item in plan.verification.items])


def _for_the_lead(run: Run, setting: Setting, step: str, batch: Sequence[CheckedItem]) -> Call[Rulings]:
    prompt = setting.prompt("settle", batch, with_votes=True)
    return run.call(run.lead, "settle", prompt, Rulings, role=Role.LEADER, step=step, items=_listed(batch))


def _ruled(run: Run, item: CheckedItem, ruling: Ruling | None) -> CheckedItem:
    """A ruling needs a reason, and one false citation voids it."""
    if ruling is None or not ruling.item_stands or not ruling.reason.strip():
        return item
    evidence = run.checker.check_all(ruling.evidence)
    if any(place.status.wrong for place in evidence):
        return item
    by = f"{run.lead.provider}:{run.lead.model}"
    decision = LeadDecision(by=by, reason=ruling.reason, evidence=evidence, bound_to=decision_binding(item))
    return item.but(lead_decision=decision)


async def _poll(
    run: Run,
    plan: Version,
    workers: Sequence[Worker],
    items: Sequence[CheckedItem],
    step: str,
    *,
    correction: bool = False,
    tie: bool = False,
) -> list[Outcome[PlanBallot]]:
    if not workers:
        return []
    setting, calls = Setting(run, plan), list[Call[PlanBallot]]()
    earlier = [
        argued(run, item) for each in plan.verification.rewrites[-1:] for item in each.before if objections(item)
    ]
    context = {"earlier": earlier, "kinds": list(Breakage), "correction": correction, "tie": tie}
    for name, batch in in_parts(step, _batches(setting, items)):
        prompt, listed = setting.prompt("verify", batch, with_votes=tie, **context), _listed(batch)
        role, check = Role.CRITIC if tie else None, partial(no_vote, [item.id for item in batch])
        for worker in workers:
            calls.append(run.call(worker, "vote", prompt, PlanBallot, role=role, step=name, items=listed, check=check))
    return await run.agents.ask_all(calls)


def _batches(setting: Setting, items: Sequence[CheckedItem]) -> Sequence[Sequence[CheckedItem]]:
    """Where one call cannot take them all, the items of a stage stay together as far as they can."""

    def size(item: CheckedItem) -> int:
        return max(len(setting.texts[item.id]), _CHARACTERS_A_CALL // _ITEMS_A_CALL)

    fits = sum(map(size, items)) <= _CHARACTERS_A_CALL
    ordered = items if fits else sorted(items, key=lambda item: item.stages[:1])
    return split_by_size(ordered, size, _CHARACTERS_A_CALL)


def _listed(batch: Iterable[CheckedItem]) -> list[PlanItem]:
    return [PlanItem.model_validate(vars(item)) for item in batch]


def _votes(run: Run, outcomes: Iterable[Outcome[PlanBallot]], number: int) -> Votes:
    """Every item asked about gets an entry from every worker asked: its vote, or why there is none."""
    votes: Votes = defaultdict(list)
    for outcome in outcomes:
        ids = [item.id for item in outcome.call.items if isinstance(item, PlanItem)]
        cast = usable_votes(outcome.answer.votes if outcome.answer else [], ids)
        missing = ItemVote(
            round=number,
            worker=outcome.call.worker.id,
            by_critic=outcome.call.role is Role.CRITIC,
            verdict=NoVerdict.ERROR,
            explanation=outcome.report.reason or "The answer has no readable vote on this item.",
        )
        for name in ids:
            votes[name].append(_checked(run, missing, cast[name]) if name in cast else missing)
    return votes


def _checked(run: Run, blank: ItemVote, cast: CastItemVote) -> ItemVote:
    """A plan names files that do not exist yet, so only what is offered as evidence is checked, not the prose."""
    said = blank.but(verdict=cast.verdict, explanation=cast.explanation, evidence=run.checker.check_all(cast.evidence))
    if cast.verdict is not ItemVerdict.DISAGREE:
        return said
    return said.but(kind=cast.kind, fixability=cast.fixability, claims_fact=cast.claims_fact)


def _failures(outcomes: Iterable[Outcome[PlanBallot]]) -> list[str]:
    reports = (outcome.report for outcome in outcomes if outcome.answer is None)
    return [f"{report.worker} ({report.step}): {report.reason}" for report in reports]
