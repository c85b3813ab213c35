"""Implementation planning: a staged plan, attacked item by item before the user approves it."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence

from okstra.crosscheck.analyse import analyse
from okstra.crosscheck.briefing import Briefing
from okstra.crosscheck.context import Run
from okstra.crosscheck.converge import converge
from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.graph import with_graph
from okstra.crosscheck.group import Grouped
from okstra.model.base import replace
from okstra.model.calls import Role
from okstra.model.manifest import Caveat, Profile, RunManifest
from okstra.model.questions import Channel, Question, waits
from okstra.model.roster import Roster
from okstra.model.settings import Settings
from okstra.planning.approval import record_withdrawal
from okstra.planning.commands import misfires
from okstra.planning.inputs import PlanInputs, gather, refuse_if_redirected
from okstra.planning.plan import DesignReadiness, DirectionStatus, PlanBody, Preparation, Supersession
from okstra.planning.records import PLANNING, CheckedItem, Effect, Gate, Plan
from okstra.planning.rules.approval import phase_after
from okstra.planning.rules.edits import unchanging
from okstra.planning.rules.gate import GATE_TONES, dissent, gate, is_gating, objections
from okstra.planning.rules.questions import changes_plan, closed_by_plan, left_open, needs_writer
from okstra.planning.rules.rewrite import loop_end
from okstra.planning.rules.scope import VerdictBasis
from okstra.planning.rules.stages import sealed
from okstra.planning.rules.surfaces import design_preparation
from okstra.planning.section import section
from okstra.planning.version import Version
from okstra.planning.voting import Interview, ask_the_lead, break_ties, vote
from okstra.planning.writing import PlanWriter
from okstra.report.blocks import Block
from okstra.report.record import Record
from okstra.run.outcome import Conclusion, findings_only
from okstra.run.phase import NewRun, Phase
from okstra.store.catalog import short_name
from okstra.store.files import write_file
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_inputs


class Planning(Phase):
    profile = Profile(
        name=PLANNING,
        purpose="write a staged plan, and try to break it",
        role=Role.PLANNER,
        position=40,
        adversarial=True,
        plans_commands=True,
        covers_brief=True,
    )
    deliverable_type = Plan
    inputs_type = PlanInputs

    def admit(self, new_run: NewRun) -> PlanInputs:
        return gather(new_run, self.snapshot(new_run, preview=True))

    def most_calls(self, briefing: Briefing, roster: Roster) -> int:
        """Add two rounds, each with its corrections and the critic; the rewrite; the rulings; a command sent back.

        Edits to the previous plan take the writer, a command sent back, and one round.
        """
        given, verifies = (
            briefing.inputs.phase_inputs(PlanInputs),
            roster.writer and briefing.settings.plan_verification,
        )
        a_round = 2 * len(roster.analysers) + bool(roster.critic) if verifies else 0
        if given.editable and roster.writer:
            return needs_writer(briefing.inputs.questions) * 2 + a_round
        if roster.writer and _takes_findings_as_leads(given, briefing.settings):
            briefing = replace(briefing, settings=replace(briefing.settings, convergence=False, grouping="local"))
        return super().most_calls(briefing, roster) + (2 * a_round + 3 if verifies else 0)

    def readmit(self, task: TaskFiles, manifest: RunManifest) -> None:
        refuse_if_redirected(task, read_inputs(task, manifest).phase_inputs(PlanInputs))

    async def execute(self, run: Run) -> Conclusion:
        given, paths = run.inputs.phase_inputs(PlanInputs), set(await asyncio.to_thread(run.code.paths))
        if given.editable and run.roster.writer:
            writer = PlanWriter(run, given, given.editable.findings, paths)
            if edited := await writer.edit_previous():
                plan = await break_ties(run, await vote(run, edited))
                return await _conclude(writer, plan, still_open=left_open(run.inputs.questions))
        findings = await _findings(run, given)
        if run.roster.writer is None:
            return findings_only(findings)
        writer = PlanWriter(run, given, findings, paths)
        return await _conclude(writer, await _verified_plan(writer))

    def close(self, files: RunFiles, record: Record) -> None:
        if plan := record.deliverable(Plan):
            _close_plan(files.task, record, plan)

    def handed_on(self, record: Record) -> object:
        """Hand on the plan without the votes, but with every objection, and the lead's reason for overruling one."""
        plan = record.deliverable(Plan)
        if plan is None:
            return None
        doubts = {each.id: list(_doubts(each)) for each in dissent(plan) if objections(each)}
        return plan.as_drafted() | {"objections": doubts}

    def abandon(self, task: TaskFiles) -> list[str]:
        record_withdrawal(task, Channel.COMMAND)
        return []

    def section(self, record: Record) -> Sequence[Block]:
        plan = record.deliverable(Plan)
        return section(record, plan) if plan else []


PHASE = Planning()


def _doubts(item: CheckedItem) -> Iterator[str]:
    yield from (vote.explanation for vote in objections(item))
    if item.lead_decision and item.effect is Effect.OVERRULED:
        yield f"The lead overruled that: {item.lead_decision.reason}"


def _takes_findings_as_leads(given: PlanInputs, settings: Settings) -> bool:
    """Whether the planners' findings go to the writer without a vote.

    The cause has survived one, and whatever the writer takes from them is attacked as an item of the plan.
    """
    return given.cause_upheld and settings.plan_verification and not (settings.max_rounds or settings.challenge_all)


async def _findings(run: Run, given: PlanInputs) -> CrossVerification:
    run = await with_graph(run)
    analyses = await analyse(run)
    if not (run.roster.writer and _takes_findings_as_leads(given, run.settings)):
        return await converge(run, analyses)
    unvoted = replace(run, briefing=replace(run.briefing, settings=replace(run.settings, convergence=False)))
    return await converge(unvoted, analyses, Grouped([[source] for source in analyses.sources], "none"))


async def _verified_plan(writer: PlanWriter) -> Version:
    """Draft a plan, and take it through votes and one rewrite."""
    run = writer.run
    plan = await writer.first_draft()

    # 1. Every analyser tries to break every item.
    plan = await vote(run, plan)
    # 2. Ties go to the critic.
    plan = await break_ties(run, plan)

    # 3. One automatic rewrite, of what the planner can mend.
    if rewrite := await writer.rewrite_request(plan):
        plan, rewritten = await writer.mend(plan, rewrite)
        # 4. A second round, in which those who objected judge the repair.
        plan = await break_ties(run, await vote(run, plan, rewrite.objected))
        plan = plan.with_verification(
            replace(plan.verification, stop_reason=loop_end(rewrite.objected, plan.items, plan.finished))
        )
        # 5. The lead may overrule what is mere judgement.
        plan = await ask_the_lead(run, plan) if rewritten else plan
    return plan


async def _conclude(writer: PlanWriter, plan: Version, still_open: Sequence[Question] = ()) -> Conclusion:
    """Let the user decide the rest. An answer may change the plan, and what changes is verified."""
    run = writer.run
    interview = Interview(run, writer.given, [each.finding_id for each in writer.findings.findings], still_open)
    while answers := await interview.answers_on(plan):
        plan = await break_ties(run, await vote(run, await writer.revise(plan, answers)))
    for each in await misfires(run, writer.given, plan.draft):
        run.notes.add_caveat(Caveat(kind="command-not-starting", text=f"{each.item.id} does not start: {each.said}"))
    run.keep("plan-verification", replace(plan.verification, items=plan.items))
    return await asyncio.to_thread(_conclusion, writer, plan)


def _conclusion(writer: PlanWriter, version: Version) -> Conclusion:
    plan = _plan(writer, version)
    open_ended = plan.gate is Gate.ABORTED or any(map(waits, writer.run.notes.questions))
    return Conclusion(
        verdict=DirectionStatus.INVALIDATED if plan.invalidated else plan.gate,
        headline=version.draft.headline,
        tone="bad" if plan.invalidated else GATE_TONES[plan.gate],
        next_phase=PLANNING if open_ended else phase_after(plan),
        awaiting_approval=not (open_ended or plan.invalidated),
        verification=writer.findings,
        narrative=version.draft,
        deliverable=plan,
        caveats=list(_caveats(plan)),
        replaces_caveats=["unverified"] if _takes_findings_as_leads(writer.given, writer.run.settings) else [],
    )


def _plan(writer: PlanWriter, version: Version) -> Plan:
    draft, basis = version.draft, VerdictBasis(version.draft, writer.run.code)
    body = {name: getattr(draft, name) for name in PlanBody.model_fields}
    body["supersession_ledger"] = [*draft.supersession_ledger, *_unchanging(draft, writer.run.notes.questions)]
    plan = Plan(
        **body,
        gate=gate(draft, version.verification, version.finished),
        gating=is_gating(draft),
        selected_direction_ref=writer.given.direction,
        design_preparation=design_preparation(draft),
        verification=replace(
            version.verification, items=[replace(item, grounds=basis.of(item)) for item in version.items]
        ),
        finished_stages=list(version.finished),
        incremental_scope=version.scope,
        picked_option=version.picked_option,
    )
    return sealed(plan)


def _close_plan(task: TaskFiles, record: Record, plan: Plan) -> None:
    """Close the questions that the plan has dealt with, and write its design requests and scripts."""
    raised = {question.id for question in record.clarification_items}
    QuestionLedger(task).change(lambda ledger: closed_by_plan(ledger, plan, raised))
    QuestionLedger(task).withdraw("implementation", "final-verification", "release-handoff")
    _write_requests(task, plan)
    for script in plan.conformance_scripts:
        write_file(task.folder / script.path, script.content)


def _write_requests(task: TaskFiles, plan: Plan) -> None:
    folder = task.folder / "design-prep-requests"
    for stale in folder.glob("PREP-*.md"):
        stale.unlink()
    for each in plan.preparations:
        if each.status is not DesignReadiness.READY:
            write_file(folder / f"{each.id}.md", _request(task, each))


def _request(task: TaskFiles, preparation: Preparation) -> str:
    stages = ", ".join(map(str, preparation.stages))
    blocked = preparation.status is DesignReadiness.BLOCKED
    meanwhile = f"Stage {stages} does not start without it." if blocked else f"Until you answer: {preparation.detail}"
    return (
        f"# {preparation.id}: {preparation.surface} for stage {stages} ({preparation.status})\n\n"
        f"{preparation.request}\n\n{meanwhile}\n\n"
        f'Answer with:\n\n    okstra answer {short_name(task)} {preparation.id} "your answer"\n'
    )


def _unchanging(draft: PlanBody, questions: Iterable[Question]) -> Iterator[Supersession]:
    for question in questions:
        if question.answer and not changes_plan(question) and question.id not in draft.answers_taken_in:
            yield unchanging(question)


def _caveats(plan: Plan) -> Iterator[Caveat]:
    if not plan.verification.enabled:
        yield Caveat(
            kind="plan-unverified", text="Plan verification was turned off, so nobody tried to break the plan."
        )
    if plan.gate is Gate.ABORTED:
        yield Caveat(kind="plan-aborted", text="Verifying the plan brought no vote.", is_failure=True)
    if any(rewrite.failure for rewrite in plan.verification.rewrites):
        yield Caveat(kind="rewrite-failed", text="The rewrite failed, so the plan is the first draft.", is_failure=True)
