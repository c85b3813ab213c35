"""The writer's part: the first draft, the one automatic rewrite, and those that the user's answers call for."""

from collections.abc import Sequence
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
from okstra.planning.records import CheckedItem, Rewrite, Verification
from okstra.planning.rules.checks import Givens, defects
from okstra.planning.rules.gate import aborted, is_gating, objections
from okstra.planning.rules.items import extract_items
from okstra.planning.rules.questions import pending, undecided
from okstra.planning.rules.rewrite import (
    by_cause,
    dropped_requirements,
    newly_left_out,
    to_rewrite,
    trespasses,
    with_questions_of,
)
from okstra.planning.rules.scope import Grounds, carried_over, confirmed_scope, unchanged, with_verdicts
from okstra.planning.rules.stages import digest_of
from okstra.planning.version import Version, argued
from okstra.text import counted, one_line

REWRITE_STEP = "plan-rewrite"


class Mending(Model):
    """The automatic rewrite as it was first asked for."""

    asked_of: str
    """A digest of the draft and its writer."""
    objected: list[CheckedItem]
    prompt: str


@dataclass(frozen=True)
class Desk:
    run: Run
    given: PlanInputs
    findings: CrossVerification

    async def first_draft(self) -> Version:
        run, previous = self.run, self.given.previous
        run.progress.checkpoint("phase-6-synthesis")
        draft = await ask_writer(run, "write", self._prompt("write"), PlanDraft, self._defects)
        scope = confirmed_scope(self.given.scope, previous, draft) if previous and self.given.scope else None
        carried: list[CheckedItem] = []
        if previous and scope and run.settings.plan_verification:
            carried = carried_over(
                previous.verification.items, self.given.previous_seq, scope, Grounds(draft, run.code)
            )
        items = with_verdicts(extract_items(draft), carried)
        verification = Verification(enabled=run.settings.plan_verification, items=items)
        return Version(draft=draft, verification=verification, finished=self.given.finished_in(draft), scope=scope)

    async def the_one_rewrite(self, plan: Version) -> Mending | None:
        """The request is journaled. However the votes fall on resuming, it is this call again, or none."""
        objected = undecided(to_rewrite(plan.items, plan.finished), self.run.inputs.questions)
        if not objected or not is_gating(plan.draft) or aborted(plan.verification):
            return None
        asked_of = digest_of(plan.draft, self.run.roster.writer)

        async def request() -> Mending:
            causes = {kind: [argued(self.run, item) for item in items] for kind, items in by_cause(objected).items()}
            prompt = self._prompt("mend", draft=plan.draft, causes=causes)
            return Mending(asked_of=asked_of, objected=objected, prompt=prompt)

        mending = await self.run.agents.once(["plan-rewrite-request"], Mending, request)
        if mending.asked_of == asked_of:
            return mending
        text = "The run's one automatic rewrite went to an earlier draft, so this draft had none."
        self.run.caveats.append(Caveat(kind="rewrite-spent", text=text))
        return None

    async def mend(self, plan: Version, mending: Mending) -> tuple[Version, bool]:
        """Also says whether the writer delivered. If not, the draft stands, and so do the objections."""
        for item in mending.objected:
            reason = one_line(objections(item)[0].explanation, 240)
            self.run.progress(Notice(text=f"{item.id} goes back to the writer for a rewrite: {reason}"))
        check = partial(self._mending_defects, plan, mending.objected)
        outcome = await self.run.agents.ask(writer_call(self.run, REWRITE_STEP, mending.prompt, PlanDraft, check))
        if outcome.answer is None:
            return plan.with_rewrite(Rewrite(automatic=True, failure=outcome.report.reason or "It failed.")), False
        text = f"The writer answered the objections to {counted(len(mending.objected), 'item')}."
        self.run.progress(Activity(kind="self-fix", text=text))
        return self._next_version(plan, with_questions_of(plan.draft, outcome.answer), Rewrite(automatic=True)), True

    async def revise(self, plan: Version, news: Sequence[Question]) -> Version:
        answers, ids = [*plan.answers, *news], [question.id for question in news]
        prompt = self._prompt("revise", answers, draft=plan.draft, news=ids)
        check = partial(self._defects, answers=answers)
        draft = await ask_writer(self.run, f"plan-after-{ids[-1]}", prompt, PlanDraft, check)
        return replace(self._next_version(plan, draft, Rewrite(automatic=False, answers=ids)), answers=answers)

    def _next_version(self, plan: Version, draft: PlanDraft, rewrite: Rewrite) -> Version:
        """An unchanged item keeps this run's votes; one from an earlier run must still have its grounds too."""
        before, after, grounds = plan.items, extract_items(draft), Grounds(draft, self.run.code)
        same = unchanged(before, after)
        kept = (item for item in before if item.hash in same)
        holding = [item for item in kept if not item.carried_forward_from_seq or item.grounds == grounds.of(item)]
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

    def _to_incorporate(self, answers: Sequence[Question]) -> list[str]:
        return [question.id for question in (*pending(self.run.inputs.questions), *answers)]

    def _defects(self, draft: PlanDraft, answers: Sequence[Question] = ()) -> list[str]:
        inputs = self.run.inputs
        givens = Givens(
            brief=inputs.brief,
            paths=set(self.run.code.paths()),
            direction=self.given.direction,
            answered=[question for question in (*inputs.questions, *answers) if question.answer],
            to_incorporate=self._to_incorporate(answers),
            finished=self.given.finished_keys,
        )
        return coverage_defects(draft, inputs.brief.items) + defects(draft, givens)

    def _mending_defects(self, plan: Version, objected: Sequence[CheckedItem], draft: PlanDraft) -> list[str]:
        beyond = trespasses(plan.verification.items, extract_items(draft), objected)
        return [
            *self._defects(draft),
            *beyond,
            *newly_left_out(plan.draft, draft),
            *dropped_requirements(objected, draft),
        ]
