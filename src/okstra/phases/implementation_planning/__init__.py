"""How will it be done? A staged plan, attacked item by item before the user approves it."""

from collections.abc import Sequence

from okstra.lead.analyse import analyse
from okstra.lead.briefing import Briefing
from okstra.lead.converge import converge
from okstra.lead.phase import Intake, Phase
from okstra.lead.run import Run
from okstra.model.blocks import Block
from okstra.model.calls import Role
from okstra.model.manifest import RunManifest
from okstra.model.phase import Conclusion, Profile
from okstra.model.plan_record import PLANNING, Plan
from okstra.model.record import Record
from okstra.model.roster import Roster
from okstra.phases.implementation_planning.closing import close_plan
from okstra.phases.implementation_planning.conclusion import conclusion
from okstra.phases.implementation_planning.flow import verified_plan
from okstra.phases.implementation_planning.inputs import PlanInputs, gather, refuse_if_redirected
from okstra.phases.implementation_planning.section import section
from okstra.phases.implementation_planning.writing import Desk
from okstra.rules.plan.gate import dissent
from okstra.rules.plan.tally import objections
from okstra.rules.tally import findings_only
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_inputs


class Planning(Phase):
    profile = Profile(
        name=PLANNING,
        purpose="write a staged plan, and try to break it",
        role=Role.PLANNER,
        position=40,
        adversarial=True,
        covers_brief=True,
    )
    deliverable_type = Plan
    inputs_type = PlanInputs

    def admit(self, intake: Intake) -> PlanInputs:
        return gather(intake, self.snapshot(intake, preview=True))

    def most_calls(self, briefing: Briefing, roster: Roster) -> int:
        """Two rounds, each with its corrections and the critic; the rewrite; the lead."""
        a_round = 2 * len(roster.analysers) + bool(roster.critic)
        verifying = 2 * a_round + 2 if roster.writer and briefing.settings.plan_verification else 0
        return super().most_calls(briefing, roster) + verifying

    def readmit(self, task: TaskFiles, manifest: RunManifest) -> None:
        refuse_if_redirected(task, read_inputs(task, manifest).phase_inputs(PlanInputs))

    async def conduct(self, run: Run) -> Conclusion:
        findings = await converge(run, await analyse(run))
        if run.roster.writer is None:
            return findings_only(findings)
        desk = Desk(run, run.inputs.phase_inputs(PlanInputs), findings)
        plan = await verified_plan(desk)
        run.keep("plan-verification", plan.verification.but(items=plan.items))
        return conclusion(desk, plan)

    def close(self, files: RunFiles, record: Record) -> None:
        if plan := record.deliverable(Plan):
            close_plan(files.task, record, plan)

    def handed_on(self, record: Record) -> object:
        """Without the votes, but with every objection that stands."""
        plan = record.deliverable(Plan)
        if plan is None:
            return None
        doubts = {
            each.id: [vote.explanation for vote in objections(each)] for each in dissent(plan) if objections(each)
        }
        return plan.as_drafted() | {"objections": doubts}

    def section(self, record: Record) -> Sequence[Block]:
        plan = record.deliverable(Plan)
        return section(record, plan) if plan else []


PHASE = Planning()
