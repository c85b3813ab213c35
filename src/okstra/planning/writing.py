"""The writer's part: the first draft, and the edits that objections, commands and the user's answers call for."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

from okstra.crosscheck.context import Run
from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.narrative import coverage_defects
from okstra.crosscheck.write import ask_writer, writer_call, writer_prompt
from okstra.model.base import Model, replace
from okstra.model.events import Activity, Notice
from okstra.model.manifest import Caveat
from okstra.model.questions import Question
from okstra.planning.commands import misfires
from okstra.planning.inputs import PlanInputs
from okstra.planning.plan import PlanDraft
from okstra.planning.records import REWRITE_STEP, CheckedItem, PlanItem, Rewrite, Verification
from okstra.planning.rules.checks import Givens, defects
from okstra.planning.rules.edits import KEYS, Amendment, BadEdit, amended, with_direct_edits
from okstra.planning.rules.gate import aborted, is_gating, objections
from okstra.planning.rules.items import extract_items, worth_a_vote
from okstra.planning.rules.questions import about_command, asked_as, changes_plan, pending, undecided
from okstra.planning.rules.rewrite import by_cause, repair_defects, to_rewrite, with_questions_of
from okstra.planning.rules.scope import (
    VerdictBasis,
    carried_over,
    confirmed_scope,
    scope_of_edits,
    still_holding,
    with_verdicts,
)
from okstra.planning.rules.stages import digest_of
from okstra.planning.version import Version, item_text, item_with_votes
from okstra.text import counted, one_line

# Mending a known cause adds no design to the project, so its writer is not asked for any.
_OF_NEW_DESIGNS = ("options", "variationPoints", "testSeams", "decisionDrafts", "glossaryTerms", "conformanceScripts")
_NOT_IN_A_REPAIR = ("endStateCoverage", "supersessionLedger", "needsPlanners")
Check = Callable[[PlanDraft], list[str]]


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
    _sent_back: set[str] = field(default_factory=set)
    """The commands that did not start, and that the writer has been told of."""

    async def first_draft(self) -> Version:
        run, previous = self._asking(), self.given.previous
        run.progress.checkpoint("phase-6-synthesis")
        ids = self._to_incorporate(())
        run = run if ids else run.without("supersessionLedger")
        prompt = writer_prompt(run, self.findings, "write", (), to_incorporate=ids)
        draft = await self._runnable(await ask_writer(run, "write", prompt, PlanDraft, self._defects))
        scope = confirmed_scope(self.given.scope, previous, draft) if previous and self.given.scope else None
        carried: list[CheckedItem] = []
        if previous and scope:
            basis = await asyncio.to_thread(VerdictBasis, draft, run.code)
            carried = await asyncio.to_thread(
                carried_over, previous.verification.items, self.given.previous_seq, scope, basis
            )
        return replace(self._version(draft, carried), scope=scope)

    async def edit_previous(self) -> Version | None:
        """Take the user's answers into the previous plan by edits. None if the writer wants the planners first."""
        before, answers = await asyncio.to_thread(self._previous), pending(self.run.inputs.questions)
        self.run.progress.checkpoint("phase-6-synthesis")
        draft = with_direct_edits(before.draft, answers)
        if news := [question.id for question in answers if question.id not in draft.answers_taken_in]:
            run = self._asking()
            prompt = self._edit_prompt(run, "revise", draft, news=news, answers=())
            check = partial(_edit_defects, draft, self._defects)
            answer = await ask_writer(
                run, f"plan-after-{news[-1]}", prompt, Amendment, lambda it: [] if it.needs_planners else check(it)
            )
            if answer.needs_planners:
                run.progress(Notice(text=f"The change goes to the planners: {one_line(answer.needs_planners, 240)}"))
                return None
            draft = await self._runnable(amended(draft, answer))
        plan = self._after_answers(before, draft, answers)
        picked = None if news else self.given.picked_option  # the writer is told to recommend it
        return replace(plan, scope=scope_of_edits(draft, plan.due), picked_option=picked)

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
            prompt = self._edit_prompt(self._asking(*_NOT_IN_A_REPAIR), "mend", plan.draft, causes=causes)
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
        draft, failure = await self._repair(REWRITE_STEP, rewrite.prompt, plan.draft, rewrite.objected)
        if failure:
            return plan.with_rewrite(Rewrite(automatic=True, failure=failure)), False
        text = f"The writer answered the objections to {counted(len(rewrite.objected), 'item')}."
        self.run.progress(Activity(kind="self-fix", text=text))
        draft = await self._runnable(draft)
        return plan.after(draft, Rewrite(automatic=True), rewrite.objected, self.given.finished_in(draft)), True

    async def revise(self, plan: Version, new_answers: Sequence[Question]) -> Version:
        """Have the writer take in the answers that the user gave during this run."""
        answers, ids = [*plan.answers, *new_answers], [question.id for question in new_answers]
        run = self._asking("needsPlanners")
        prompt = self._edit_prompt(run, "revise", plan.draft, news=ids, answers=answers)
        check = partial(_edit_defects, plan.draft, partial(self._defects, answers=answers))
        answer = await ask_writer(run, f"plan-after-{ids[-1]}", prompt, Amendment, check)
        draft = await self._runnable(amended(plan.draft, answer), answers)
        return replace(self._after_answers(plan, draft, new_answers), answers=answers, picked_option=None)

    async def _runnable(self, draft: PlanDraft, answers: Sequence[Question] = ()) -> PlanDraft:
        """Send each command that does not start back to the writer, once. What is left of them goes to the user."""
        asked = self.run.inputs.questions
        failing = [
            each
            for each in await misfires(self.run, self.given, draft)
            if each.command not in self._sent_back and not asked_as(about_command(*each), asked)
        ]
        if not failing:
            return draft
        for each in failing:
            self.run.progress(Notice(text=f"{each.item.id} goes back to the writer, as it does not start: {each.said}"))
        self._sent_back.update(each.command for each in failing)
        prompt = self._edit_prompt(self._asking(*_NOT_IN_A_REPAIR), "misfires", draft, failing=failing, answers=answers)
        step = f"plan-commands-{len(self._sent_back)}"
        return (await self._repair(step, prompt, draft, [each.item for each in failing], answers))[0]

    async def _repair(
        self, step: str, prompt: str, draft: PlanDraft, faulty: Sequence[PlanItem], answers: Sequence[Question] = ()
    ) -> tuple[PlanDraft, str | None]:
        """The draft with these items mended, or the same draft and why they were not."""

        def check(after: PlanDraft) -> list[str]:
            return self._defects(after, answers) or repair_defects(draft, after, faulty)

        run = self._asking(*_NOT_IN_A_REPAIR)
        outcome = await run.agents.ask(writer_call(run, step, prompt, Amendment, partial(_edit_defects, draft, check)))
        if outcome.answer is None:
            return draft, outcome.report.reason or "It failed."
        return with_questions_of(draft, amended(draft, outcome.answer)), None

    def _previous(self) -> Version:
        """The previous plan, with the verdicts that still hold on this run's code."""
        previous, editable = self.given.previous, self.given.editable
        assert previous and editable
        words = editable.narrative.model_dump(mode="json")
        draft = PlanDraft.model_validate(previous.as_drafted() | words | {"supersessionLedger": []})
        items = previous.verification.items if editable.same_base else []
        return self._version(draft, still_holding(items, self.given.previous_seq, VerdictBasis(draft, self.run.code)))

    def _version(self, draft: PlanDraft, carried: Sequence[CheckedItem]) -> Version:
        enabled = self.run.settings.plan_verification
        items = with_verdicts(worth_a_vote(draft), carried if enabled else ())
        verification = Verification(enabled=enabled, items=items)
        return Version(draft=draft, verification=verification, finished=self.given.finished_in(draft), scope=None)

    def _after_answers(self, plan: Version, draft: PlanDraft, answers: Sequence[Question]) -> Version:
        to_meet = {question.origin for question in answers if changes_plan(question)}
        objected = [item for item in plan.items if item.id in to_meet and objections(item)]
        rewrite = Rewrite(automatic=False, answers=[question.id for question in answers])
        return plan.after(draft, rewrite, objected, self.given.finished_in(draft))

    def _edit_prompt(self, run: Run, name: str, draft: PlanDraft, **context: object) -> str:
        return run.briefing.prompt(
            name,
            draft=draft,
            items=[item_text(run, item) for item in extract_items(draft)],
            keys=KEYS,
            upheld=[finding.title for finding in self.findings.findings if finding.standing.upheld],
            **{"answers": (), "news": (), **context},
        )

    def _asking(self, *without: str) -> Run:
        """The run, without these fields and those of a plan that could only stay empty."""
        given = self.given
        in_use = given.previous.as_drafted() if given.previous else {}
        idle = [name for name in _OF_NEW_DESIGNS if given.cause_upheld and not in_use.get(name)]
        approach = "options" if given.direction else "directionRealization"
        return self.run.without("whyNoVariation", approach, *idle, *without)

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


def _edit_defects(draft: PlanDraft, check: Check, answer: Amendment) -> list[str]:
    try:
        return check(amended(draft, answer))
    except BadEdit as error:
        return [str(error)]
