"""The writer's part: the first draft, the one automatic rewrite, and those that the user's answers call for."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from okstra.crosscheck.context import Run
from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.narrative import coverage_defects
from okstra.crosscheck.write import ask_writer, writer_call, writer_prompt
from okstra.model.base import Model, replace
from okstra.model.events import Activity, Notice
from okstra.model.manifest import Caveat
from okstra.model.questions import Question
from okstra.planning.inputs import PlanInputs
from okstra.planning.plan import PlanDraft
from okstra.planning.records import REWRITE_STEP, CheckedItem, Rewrite, Verification
from okstra.planning.rules.checks import Givens, defects
from okstra.planning.rules.gate import aborted, is_gating, objections
from okstra.planning.rules.items import extract_items
from okstra.planning.rules.questions import pending, undecided
from okstra.planning.rules.rewrite import (
    by_cause,
    changes_beyond,
    dropped_requirements,
    newly_left_out,
    to_rewrite,
    with_questions_of,
)
from okstra.planning.rules.scope import VerdictBasis, carried_over, confirmed_scope, unchanged, with_verdicts
from okstra.planning.rules.stages import digest_of
from okstra.planning.version import Version, item_with_votes
from okstra.text import counted, one_line


class RewriteRequest(Model):
    """The automatic rewrite as it was first asked for."""

    asked_of: str
    """A digest of the draft and its writer."""
    objected: list[CheckedItem]
    prompt: str


@dataclass(frozen=True)
class PlanWriter:
    """Asks the writer for each version of the plan, and keeps the votes that still hold."""

    run: Run
    given: PlanInputs
    findings: CrossVerification
    paths: Collection[str]
    """Every file of the code."""

    async def first_draft(self) -> Version:
        run, previous = self.run, self.given.previous
        run.progress.checkpoint("phase-6-synthesis")
        draft = await ask_writer(self._asking(), "write", self._prompt("write"), PlanDraft, self._defects)
        scope = confirmed_scope(self.given.scope, previous, draft) if previous and self.given.scope else None
        carried: list[CheckedItem] = []
        if previous and scope and run.settings.plan_verification:
            basis = await asyncio.to_thread(VerdictBasis, draft, run.code)
            carried = await asyncio.to_thread(
                carried_over, previous.verification.items, self.given.previous_seq, scope, basis
            )
        items = with_verdicts(extract_items(draft), carried)
        verification = Verification(enabled=run.settings.plan_verification, items=items)
        return Version(draft=draft, verification=verification, finished=self.given.finished_in(draft), scope=scope)

    async def rewrite_request(self, plan: Version) -> RewriteRequest | None:
        """The request for the automatic rewrite, if one is due.

        It is journaled: however the votes fall on resuming, it is this call again, or none.
        """
        objected = undecided(to_rewrite(plan.items, plan.finished), self.run.inputs.questions)
        if not objected or not is_gating(plan.draft) or aborted(plan.verification):
            return None
        asked_of = digest_of(plan.draft, self.run.roster.writer)

        async def request() -> RewriteRequest:
            causes = {
                kind: [item_with_votes(self.run, item) for item in items] for kind, items in by_cause(objected).items()
            }
            prompt = self._prompt("mend", draft=plan.draft, causes=causes)
            return RewriteRequest(asked_of=asked_of, objected=objected, prompt=prompt)

        rewrite = await self.run.agents.once(["plan-rewrite-request"], RewriteRequest, request)
        if rewrite.asked_of == asked_of:
            return rewrite
        text = "The run's one automatic rewrite went to an earlier draft, so this draft had none."
        self.run.notes.add_caveat(Caveat(kind="rewrite-spent", text=text))
        return None

    async def mend(self, plan: Version, rewrite: RewriteRequest) -> tuple[Version, bool]:
        """Make the automatic rewrite, and say whether the writer delivered. If not, draft and objections stand."""
        for item in rewrite.objected:
            reason = one_line(objections(item)[0].explanation, 240)
            self.run.progress(Notice(text=f"{item.id} goes back to the writer for a rewrite: {reason}"))
        check = partial(self._rewrite_defects, plan, rewrite.objected)
        outcome = await self.run.agents.ask(writer_call(self._asking(), REWRITE_STEP, rewrite.prompt, PlanDraft, check))
        if outcome.answer is None:
            return plan.with_rewrite(Rewrite(automatic=True, failure=outcome.report.reason or "It failed.")), False
        text = f"The writer answered the objections to {counted(len(rewrite.objected), 'item')}."
        self.run.progress(Activity(kind="self-fix", text=text))
        draft = with_questions_of(plan.draft, outcome.answer)
        return await asyncio.to_thread(self._next_version, plan, draft, Rewrite(automatic=True)), True

    async def revise(self, plan: Version, new_answers: Sequence[Question]) -> Version:
        """Have the writer take in the user's new answers."""
        answers, ids = [*plan.answers, *new_answers], [question.id for question in new_answers]
        prompt = self._prompt("revise", answers, draft=plan.draft, news=ids)
        check = partial(self._defects, answers=answers)
        draft = await ask_writer(self._asking(answers), f"plan-after-{ids[-1]}", prompt, PlanDraft, check)
        revised = await asyncio.to_thread(self._next_version, plan, draft, Rewrite(automatic=False, answers=ids))
        return replace(revised, answers=answers)

    def _next_version(self, plan: Version, draft: PlanDraft, rewrite: Rewrite) -> Version:
        """Move on to a new draft.

        An unchanged item keeps this run's votes. To keep an earlier run's, what they rest on must be unchanged too.
        """
        before, after, basis = plan.items, extract_items(draft), VerdictBasis(draft, self.run.code)
        same = unchanged(before, after)
        kept = (item for item in before if item.hash in same)
        holding = [item for item in kept if not item.carried_forward_from_seq or item.grounds == basis.of(item)]
        changes = replace(
            rewrite,
            before=[item for item in before if item.hash not in same],
            after=[item.hash for item in after if item.hash not in same],
        )
        plan = plan.with_verification(replace(plan.verification, items=with_verdicts(after, holding))).with_rewrite(
            changes
        )
        return replace(plan, draft=draft, finished=self.given.finished_in(draft))

    def _prompt(self, name: str, answers: Sequence[Question] = (), **context: object) -> str:
        ids = self._to_incorporate(answers)
        return writer_prompt(self.run, self.findings, name, answers, to_incorporate=ids, **context)

    def _asking(self, answers: Sequence[Question] = ()) -> Run:
        """The run, without the plan's fields that could only stay empty."""
        run = self.run.without("options" if self.given.direction else "directionRealization")
        return run if self._to_incorporate(answers) else run.without("supersessionLedger")

    def _to_incorporate(self, answers: Sequence[Question]) -> list[str]:
        return [question.id for question in (*pending(self.run.inputs.questions), *answers)]

    def _defects(self, draft: PlanDraft, answers: Sequence[Question] = ()) -> list[str]:
        inputs = self.run.inputs
        givens = Givens(
            brief=inputs.brief,
            paths=self.paths,
            direction=self.given.direction,
            answered=[question for question in (*inputs.questions, *answers) if question.answer],
            to_incorporate=self._to_incorporate(answers),
            finished=self.given.finished_keys,
        )
        return coverage_defects(draft, inputs.brief.items) + defects(draft, givens)

    def _rewrite_defects(self, plan: Version, objected: Sequence[CheckedItem], draft: PlanDraft) -> list[str]:
        beyond = changes_beyond(plan.verification.items, extract_items(draft), objected)
        return [
            *self._defects(draft),
            *beyond,
            *newly_left_out(plan.draft, draft),
            *dropped_requirements(objected, draft),
        ]
