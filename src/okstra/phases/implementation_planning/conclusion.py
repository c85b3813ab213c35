"""The plan as it is published, and what the run says about it."""

from collections.abc import Iterable, Iterator

from okstra.model.phase import Conclusion
from okstra.model.plan import DirectionStatus, Incorporation, PlanBody, Supersession
from okstra.model.plan_record import PLANNING, Gate, Plan
from okstra.model.questions import Question
from okstra.model.record import Caveat
from okstra.phases.implementation_planning.version import Version
from okstra.phases.implementation_planning.writing import Desk
from okstra.rules.plan.answers import changes_plan
from okstra.rules.plan.approval import phase_after
from okstra.rules.plan.carry import Grounds
from okstra.rules.plan.digests import sealed
from okstra.rules.plan.gate import gate, is_gating
from okstra.rules.plan.surfaces import design_preparation
from okstra.rules.plan.words import GATE_TONES
from okstra.rules.questions import answer_in_words, waits


def conclusion(desk: Desk, version: Version) -> Conclusion:
    plan = _plan(desk, version)
    open_ended = plan.gate is Gate.ABORTED or any(map(waits, desk.run.raised.values()))
    return Conclusion(
        verdict=DirectionStatus.INVALIDATED if plan.invalidated else plan.gate,
        headline=version.draft.headline,
        tone="bad" if plan.invalidated else GATE_TONES[plan.gate],
        next_phase=PLANNING if open_ended else phase_after(plan),
        awaiting_approval=not (open_ended or plan.invalidated),
        verification=desk.findings,
        narrative=version.draft,
        deliverable=plan,
        caveats=list(_caveats(plan)),
    )


def _plan(desk: Desk, version: Version) -> Plan:
    draft, grounds = version.draft, Grounds(version.draft, desk.run.code)
    body = {name: getattr(draft, name) for name in PlanBody.model_fields}
    body["supersession_ledger"] = [*draft.supersession_ledger, *_unchanging(draft, desk.run.raised.values())]
    plan = Plan(
        **body,
        gate=gate(draft, version.verification, version.finished),
        gating=is_gating(draft),
        selected_direction_ref=desk.given.direction,
        design_preparation=design_preparation(draft),
        verification=version.verification.but(items=[item.but(grounds=grounds.of(item)) for item in version.items]),
        finished_stages=list(version.finished),
        incremental_scope=version.scope,
    )
    return sealed(plan)


def _unchanging(draft: PlanBody, questions: Iterable[Question]) -> Iterator[Supersession]:
    """Entries for the answers that leave the plan as it is, which no writer is paid to read."""
    for question in questions:
        if question.answer and not changes_plan(question) and question.id not in draft.answers_taken_in:
            reason = f"The answer asks for no change: {answer_in_words(question)}"
            yield Supersession(answer_id=question.id, result=Incorporation.NO_DEPENDENT_STATEMENT, reason=reason)


def _caveats(plan: Plan) -> Iterator[Caveat]:
    if not plan.verification.enabled:
        yield Caveat(
            kind="plan-unverified", text="Plan verification was turned off, so nobody tried to break the plan."
        )
    if plan.gate is Gate.ABORTED:
        yield Caveat(kind="plan-aborted", text="Verifying the plan brought no vote.", is_failure=True)
    if any(rewrite.failure for rewrite in plan.verification.rewrites):
        yield Caveat(kind="rewrite-failed", text="The rewrite failed, so the plan is the first draft.", is_failure=True)
