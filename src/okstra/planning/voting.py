"""Judging a plan's items: the analysers' rounds, the critic's tie-break, the lead's rulings, the user's answers."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import starmap

from okstra.crosscheck.context import Run, ask, in_parts, mention
from okstra.crosscheck.vote import no_vote, usable_votes
from okstra.model.base import Model, replace
from okstra.model.calls import Call, Outcome, Role
from okstra.model.events import Activity
from okstra.model.questions import Question, from_writer, key_of, waits
from okstra.model.roster import Worker
from okstra.planning.commands import misfires
from okstra.planning.inputs import PlanInputs
from okstra.planning.records import (
    PLANNING,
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
    PlanRound,
    Ruling,
    Rulings,
)
from okstra.planning.rules.gate import (
    aborted,
    awaits_critic,
    decision_binding,
    is_vote,
    lead_may_rule,
    objections,
    to_correct,
)
from okstra.planning.rules.questions import (
    about_abort,
    about_command,
    about_hypothesis,
    after_abort,
    asked_again,
    blockers,
    changes_plan,
    requests,
    undecided,
)
from okstra.planning.rules.stages import digest_of
from okstra.planning.version import PlanBackground, Version, item_with_votes
from okstra.store.catalog import short_name
from okstra.text import counted, split_by_size

# A voter has to think about each item and answer for it, so its patience runs out before its context window does.
_ITEMS_A_CALL = 100
_CHARACTERS_A_CALL = 120_000
Votes = dict[str, list[ItemVote]]


class _Batch(Model):
    ids: list[str]


@dataclass
class Interview:
    """Puts each draft's open questions to the user."""

    run: Run
    given: PlanInputs
    finding_ids: Collection[str]
    still_open: Sequence[Question] = ()
    """An earlier run's questions, where no writer has had the chance to drop them."""
    _unanswered: list[Question] = field(default_factory=list)

    async def answers_on(self, plan: Version) -> list[Question]:
        """Ask about this draft, and return the answers that the writer has yet to see.

        There are none while a question waits, since one rewrite serves them all.
        """
        run, passed_over = self.run, self._withdraw_unanswered()
        if aborted(plan.verification):
            fix = after_abort(plan.verification, run.agents.reports(), short_name(run.files.task))
            mention(run, [about_abort(plan.verification, run.files.seq, fix)])
            return []
        applied = {question.id for question in (*run.inputs.questions, *plan.answers) if question.answer}
        questions = await self._questions(plan, applied)
        standing = mention(run, [question for question in questions if key_of(question) in passed_over])
        standing += ask(run, [question for question in questions if key_of(question) not in passed_over])
        self._unanswered = [question for question in standing if question.answer is None]
        if any(map(waits, standing)):
            return []
        new_answers = await self._as_first_batched(plan, self._new_answers(standing, applied))
        run.notes.add_questions(new_answers)
        return new_answers

    async def _questions(self, plan: Version, applied: Collection[str]) -> list[Question]:
        ledger, failing = self.run.questions.all(), await misfires(self.run, self.given, plan.draft)
        commands = {each.key: each for each in starmap(about_command, failing)}
        return [
            *self.still_open,
            *(asked_again(question, ledger, applied) for question in commands.values()),
            *map(about_hypothesis, self.run.inputs.brief.hypotheses),
            *(from_writer(question, self.finding_ids) for question in plan.draft.questions),
            *(asked_again(blocker, ledger, applied) for blocker in blockers(plan.draft, plan.items)),
            *requests(plan.draft),
        ]

    def _withdraw_unanswered(self) -> set[str]:
        """Take an earlier draft's open questions out of the record, and return their keys. A draft may raise them
        again.
        """
        for question in self._unanswered:
            self.run.notes.remove_question(question)
        return {question.key for question in self._unanswered}

    def _new_answers(self, standing: Sequence[Question], applied: Collection[str]) -> list[Question]:
        """The answers that change the plan and are not yet applied.

        On resuming, a retried call can remove a question that the user has answered meanwhile. The answer stands.
        """
        asked = (each for each in self.run.questions.all() if each.task_type == PLANNING or each in standing)
        return sorted(
            (each for each in asked if changes_plan(each) and each.id not in applied), key=lambda each: each.id
        )

    async def _as_first_batched(self, plan: Version, new_answers: list[Question]) -> list[Question]:
        """Narrow the answers to those that this rewrite was first asked with.

        An answer given since waits for the next rewrite. Added to this one, it would have it paid for again.
        """
        if not new_answers:
            return []

        async def all_of_them() -> _Batch:
            return _Batch(ids=[question.id for question in new_answers])

        taken_in = [question.id for question in plan.answers]
        batch = await self.run.agents.once(["plan-answers", digest_of(plan.draft, taken_in)], _Batch, all_of_them)
        return [question for question in new_answers if question.id in batch.ids] or new_answers


async def vote(run: Run, plan: Version, objected: Sequence[CheckedItem] = ()) -> Version:
    """Hold one round, on the items that are due. After a repair of `objected`, only their objectors are asked."""
    items, objectors = plan.due, {each.worker for item in objected for each in objections(item)}
    voters = [worker for worker in run.roster.analysers if worker.id in objectors] or run.roster.analysers
    if not items or not plan.verification.enabled:
        return plan
    number = len(plan.verification.rounds) + 1
    run.progress.checkpoint("phase-5.5.9-plan-verify", round=number, items=len(items))
    outcomes = await _poll(run, plan, voters, items, f"plan-r{number}")
    votes = await asyncio.to_thread(_votes, run, outcomes, number)
    idle = to_correct([each for cast in votes.values() for each in cast], number)
    workers = [worker for worker in run.roster.analysers if worker.id in idle]
    again = await _poll(run, plan, workers, items, f"plan-r{number}-again", correction=True)
    second_votes = await asyncio.to_thread(_votes, run, again, number)
    count = sum(is_vote(each) for cast in (*votes.values(), *second_votes.values()) for each in cast)
    failed = _failures([*outcomes, *again])
    summary = PlanRound(round=number, items=len(items), votes=count, failed_calls=failed, corrected=idle)
    run.progress(Activity(kind="round-completed", text=f"Plan round {number} brought {counted(count, 'vote')}."))
    plan = replace(plan.with_votes(votes).with_votes(second_votes), reopened=())
    return plan.with_verification(replace(plan.verification, rounds=[*plan.verification.rounds, summary]))


async def break_ties(run: Run, plan: Version) -> Version:
    """Have the critic vote on the items on which the analysers are split."""
    tied = [item for item in plan.verification.items if awaits_critic(item)]
    if not tied or run.roster.critic is None:
        return plan
    number = len(plan.verification.rounds)
    outcomes = await _poll(run, plan, [run.roster.critic], tied, f"plan-r{number}-ties", tie=True)
    return plan.with_votes(await asyncio.to_thread(_votes, run, outcomes, number))


async def ask_the_lead(run: Run, plan: Version) -> Version:
    """Let the lead overrule objections that are mere judgement."""
    standing = (item for item in plan.items if item.effect in (Effect.BLOCKS, Effect.DEFERRED))
    disputed = undecided(filter(lead_may_rule, standing), run.inputs.questions)
    if not disputed or aborted(plan.verification):
        return plan
    background = PlanBackground(run, plan)
    calls = [
        _lead_call(run, background, step, batch)
        for step, batch in in_parts("plan-settle", _batches(background, disputed))
    ]
    answers = [outcome.answer for outcome in await run.agents.ask_all(calls) if outcome.answer]
    asked = {item.id for item in disputed}
    rulings = {ruling.id: ruling for answer in answers for ruling in answer.rulings if ruling.id in asked}
    items = [await asyncio.to_thread(_ruled, run, item, rulings.get(item.id)) for item in plan.verification.items]
    return plan.with_verification(replace(plan.verification, items=items))


def _lead_call(run: Run, background: PlanBackground, step: str, batch: Sequence[CheckedItem]) -> Call[Rulings]:
    prompt = background.prompt("settle", batch, with_votes=True)
    return run.call(run.lead, "settle", prompt, Rulings, role=Role.LEADER, step=step, items=_listed(batch))


def _ruled(run: Run, item: CheckedItem, ruling: Ruling | None) -> CheckedItem:
    """The item with the lead's ruling applied. A ruling needs a reason, and one false citation voids it."""
    if ruling is None or not ruling.item_stands or not ruling.reason.strip():
        return item
    evidence = run.checker.check_all(ruling.evidence)
    if any(place.status.wrong for place in evidence):
        return item
    by = f"{run.lead.provider}:{run.lead.model}"
    decision = LeadDecision(by=by, reason=ruling.reason, evidence=evidence, bound_to=decision_binding(item))
    return replace(item, lead_decision=decision)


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
    background, calls = PlanBackground(run, plan), list[Call[PlanBallot]]()
    replaced = [item for each in plan.verification.rewrites[-1:] for item in each.before]
    reopened = [item for item in items if item.hash in plan.reopened]
    earlier = [item_with_votes(run, item) for item in (*replaced, *reopened) if objections(item)]
    context = {
        "edited": bool(plan.verification.rewrites),
        "earlier": earlier,
        "kinds": list(Breakage),
        "correction": correction,
        "tie": tie,
    }
    for name, batch in in_parts(step, _batches(background, items)):
        prompt, listed = background.prompt("verify", batch, with_votes=tie, **context), _listed(batch)
        role, check = Role.CRITIC if tie else None, partial(no_vote, [item.id for item in batch])
        for worker in workers:
            calls.append(run.call(worker, "vote", prompt, PlanBallot, role=role, step=name, items=listed, check=check))
    return await run.agents.ask_all(calls)


def _batches(background: PlanBackground, items: Sequence[CheckedItem]) -> Sequence[Sequence[CheckedItem]]:
    """Split the items across calls, keeping those of a stage together as far as possible."""

    def size(item: CheckedItem) -> int:
        return max(len(background.texts[item.id]), _CHARACTERS_A_CALL // _ITEMS_A_CALL)

    fits = sum(map(size, items)) <= _CHARACTERS_A_CALL
    ordered = items if fits else sorted(items, key=lambda item: item.stages[:1])
    return split_by_size(ordered, size, _CHARACTERS_A_CALL)


def _listed(batch: Iterable[CheckedItem]) -> list[PlanItem]:
    return [PlanItem.model_validate(vars(item)) for item in batch]


def _votes(run: Run, outcomes: Iterable[Outcome[PlanBallot]], number: int) -> Votes:
    """The votes by item: from every worker asked, its vote or why there is none."""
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
    """The vote with its citations checked. The prose is not, since a plan names files that do not exist yet."""
    counted_vote = replace(
        blank, verdict=cast.verdict, explanation=cast.explanation, evidence=run.checker.check_all(cast.evidence)
    )
    if cast.verdict is not ItemVerdict.DISAGREE:
        return counted_vote
    return replace(counted_vote, kind=cast.kind, fixability=cast.fixability, claims_fact=cast.claims_fact)


def _failures(outcomes: Iterable[Outcome[PlanBallot]]) -> list[str]:
    reports = (outcome.report for outcome in outcomes if outcome.answer is None)
    return [f"{report.worker} ({report.step}): {report.reason}" for report in reports]
