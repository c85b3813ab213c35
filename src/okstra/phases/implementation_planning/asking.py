"""Putting to the user what the votes left open."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from okstra.lead.ask import ask, mention
from okstra.lead.run import Run
from okstra.model.base import Model
from okstra.model.plan_record import PLANNING
from okstra.model.questions import Question
from okstra.phases.implementation_planning.version import Version
from okstra.rules.plan.answers import afresh, changes_plan
from okstra.rules.plan.digests import digest_of
from okstra.rules.plan.gate import aborted
from okstra.rules.plan.questions import about_abort, about_hypothesis, blockers, requests
from okstra.rules.questions import from_writer, key_of, waits
from okstra.store.catalog import short_name


class _Batch(Model):
    ids: list[str]


@dataclass
class Interview:
    run: Run
    finding_ids: Collection[str]
    _unanswered: list[Question] = field(default_factory=list)

    async def answers_on(self, plan: Version) -> list[Question]:
        """Those that the writer has yet to see. None while a question waits, since one rewrite serves them all."""
        run, passed_over = self.run, self._withdraw_unanswered()
        if aborted(plan.verification):
            mention(run, [about_abort(plan.verification, run.files.seq, short_name(run.files.task))])
            return []
        spent = {question.id for question in (*run.inputs.questions, *plan.answers) if question.answer}
        questions = self._questions(plan, spent)
        standing = mention(run, [question for question in questions if key_of(question) in passed_over])
        standing += ask(run, [question for question in questions if key_of(question) not in passed_over])
        self._unanswered = [question for question in standing if question.answer is None]
        if any(map(waits, standing)):
            return []
        news = await self._as_first_batched(plan, self._news(standing, spent))
        run.raised.update({question.id: question for question in news})
        return news

    def _questions(self, plan: Version, spent: Collection[str]) -> list[Question]:
        ledger = self.run.questions.all()
        return [
            *map(about_hypothesis, self.run.inputs.brief.hypotheses),
            *(from_writer(question, self.finding_ids) for question in plan.draft.questions),
            *(afresh(blocker, ledger, spent) for blocker in blockers(plan.draft, plan.items)),
            *requests(plan.draft),
        ]

    def _withdraw_unanswered(self) -> set[str]:
        """An earlier draft's open questions stay in the record only if this draft raises them too. Gives their keys."""
        for question in self._unanswered:
            del self.run.raised[question.id]
        return {question.key for question in self._unanswered}

    def _news(self, standing: Sequence[Question], spent: Collection[str]) -> list[Question]:
        """On resuming, a retried call can remove a question that the user has answered meanwhile. The answer stands."""
        asked = (each for each in self.run.questions.all() if each.task_type == PLANNING or each in standing)
        return sorted((each for each in asked if changes_plan(each) and each.id not in spent), key=lambda each: each.id)

    async def _as_first_batched(self, plan: Version, news: list[Question]) -> list[Question]:
        """An answer given since waits for the next rewrite. Added to this one, it would have it paid for again."""
        if not news:
            return []

        async def all_of_them() -> _Batch:
            return _Batch(ids=[question.id for question in news])

        taken_in = [question.id for question in plan.answers]
        batch = await self.run.agents.once(["plan-answers", digest_of(plan.draft, taken_in)], _Batch, all_of_them)
        return [question for question in news if question.id in batch.ids] or news
