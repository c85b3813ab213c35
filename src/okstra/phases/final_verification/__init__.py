"""Is it done? Everything is run once more on the finished commit, and the analysers try to find it wanting."""

from collections.abc import Sequence
from functools import partial

from okstra.lead.analyse import analyse
from okstra.lead.ask import ask
from okstra.lead.briefing import Briefing
from okstra.lead.claims import settled_claim
from okstra.lead.converge import converge
from okstra.lead.phase import Intake, Phase
from okstra.lead.prepare import comparing
from okstra.lead.run import Run
from okstra.lead.sandboxing import require_consent
from okstra.lead.write import ask_writer
from okstra.model.base import Model
from okstra.model.blocks import Block, Tone
from okstra.model.calls import Role
from okstra.model.findings import CrossVerification
from okstra.model.manifest import RunManifest, RunOptions
from okstra.model.narrative import Narrative
from okstra.model.phase import Conclusion, Profile
from okstra.model.record import Caveat, Record
from okstra.model.words import RunOutcome
from okstra.phases.final_verification.admission import verification_inputs
from okstra.phases.final_verification.checks import examine
from okstra.phases.final_verification.model import Acceptance, Examined, FinalVerification, VerificationInputs, WriteUp
from okstra.phases.final_verification.rules import accepts, conditions_question, judged
from okstra.phases.final_verification.section import section
from okstra.phases.implementation.admission import refuse_if_replanned
from okstra.phases.implementation.blockers import explained
from okstra.rules.outcome import cross_checked
from okstra.rules.review.scope import excerpt_of
from okstra.rules.text import counted
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_inputs
from okstra.store.stages import stage_ledger, stage_states
from okstra.store.tasks import update_task

_FIX_CYCLE = "error-analysis"
_TONES: dict[Acceptance, Tone] = {
    Acceptance.ACCEPTED: "good",
    Acceptance.CONDITIONAL: "warn",
    Acceptance.BLOCKED: "bad",
}


class FinalVerificationPhase(Phase):
    profile = Profile(
        name="final-verification",
        purpose="run everything again, and accept the work or not",
        position=60,
        role=Role.VERIFIER,
        deadline_minutes=20,
        options=frozenset({"directive", "quick", "stage"}),
    )
    deliverable_type = FinalVerification
    inputs_type = VerificationInputs

    def admit(self, intake: Intake) -> VerificationInputs:
        require_consent(intake.settings)
        return verification_inputs(intake)

    def options(self, intake: Intake, given: Model | None) -> RunOptions:
        assert isinstance(given, VerificationInputs)
        return intake.options.but(base_ref=given.commit, uncommitted=False)

    def first_prompt(self, briefing: Briefing) -> str:
        return briefing.prompt("analyse", diff="(The diff goes here.)", files=[], checks=[])

    def readmit(self, task: TaskFiles, manifest: RunManifest) -> None:
        refuse_if_replanned(task, read_inputs(task, manifest).phase_inputs(VerificationInputs).plan_digest)

    async def conduct(self, run: Run) -> Conclusion:
        given = run.inputs.phase_inputs(VerificationInputs)
        examined = await run.agents.once(["checks"], Examined, partial(examine, run, given))
        run = run.knowing(diff=excerpt_of(examined.files), files=examined.files, checks=examined.checks)
        with comparing(run, given.base, given.commit) as (judging, _):
            verification = await converge(judging, await analyse(judging))
        result = judged(given, examined, verification)
        written = await _write_up(run, result, verification)
        passes = result.verdict is Acceptance.ACCEPTED
        if result.verdict is Acceptance.CONDITIONAL:
            passes = accepts(ask(run, [conditions_question(result)])[0])
        headline = _headline(result)
        return Conclusion(
            verdict=result.verdict,
            headline=headline,
            tone=_TONES[result.verdict],
            gate_failed=bool(result.blockers) and cross_checked(verification),
            next_phase=_next_phase(given, passes) if cross_checked(verification) else self.profile.name,
            verification=verification,
            narrative=Narrative(headline=headline, summary=written.summary),
            deliverable=result.but(regression_notes=written.regression_notes),
            caveats=[
                Caveat(kind="blocker", text=each.text, is_failure=True)
                for each in result.blockers
                if not each.finding_id
            ],
        )

    def section(self, record: Record) -> Sequence[Block]:
        result = record.deliverable(FinalVerification)
        return section(result) if result else []

    def handed_on(self, record: Record) -> object:
        """Without the output of what passed, which can be long and which every later call would pay for."""
        result = record.deliverable(FinalVerification)
        if result is None:
            return None
        failed = {
            check.result.command: check.result.output[-4000:] for check in result.checks if not check.result.passed
        }
        points = result.model_dump(mode="json", include={"stage", "blockers", "conditions", "residual_risks"})
        return points | {"changedFiles": [file.path for file in result.files], "outputOfFailedCommands": failed}

    def close(self, files: RunFiles, record: Record) -> None:
        """A stage that failed is open again. A whole task that failed goes on from the commit that did."""
        result, next_phase = record.deliverable(FinalVerification), record.final_verdict.next_phase
        if result is None or record.outcome is RunOutcome.WAITING or not cross_checked(record.cross_verification):
            return
        if result.stage is None:
            blockers = [point.text for point in result.blockers or result.conditions if next_phase == _FIX_CYCLE]
            cycle = {"fix_cycle_commit": result.commit if blockers else None, "fix_cycle_blockers": blockers}
            update_task(files.task, lambda task: task.with_workflow(**cycle))
        elif result.blockers or not all(
            accepts(each) for each in record.clarification_items if each.kind == "conditions"
        ):
            state = stage_states(files.task)[result.stage]
            stage_ledger(files.task).append(state.but(settled_at=None, blockers=_to_mend(result, record)))


def _to_mend(result: FinalVerification, record: Record) -> list[str]:
    points = [*result.blockers, *result.conditions]
    ids = {point.finding_id for point in points}
    findings = [each for each in record.cross_verification.findings if each.finding_id in ids]
    checks = [check for check in result.checks if not check.advisory]
    return explained([point.text for point in points], checks, findings)


async def _write_up(run: Run, result: FinalVerification, verification: CrossVerification) -> WriteUp:
    if run.roster.writer is None:
        return WriteUp(summary="")
    run.progress.checkpoint("phase-6-synthesis")
    claims = [settled_claim(run.briefing, finding) for finding in verification.findings]
    return await ask_writer(
        run, "write", run.briefing.prompt("write", claims=claims, result=result), WriteUp, lambda _: []
    )


def _headline(result: FinalVerification) -> str:
    what = "The work" if result.stage is None else f"Stage {result.stage}"
    if result.blockers:
        return f"{what} is not accepted: it has {counted(len(result.blockers), 'blocker')}."
    if result.conditions:
        return f"{what} is acceptable with {counted(len(result.conditions), 'condition')}."
    risks = f", with {counted(len(result.residual_risks), 'residual risk')}" if result.residual_risks else ""
    return f"{what} is accepted{risks}."


def _next_phase(given: VerificationInputs, passes: bool) -> str:
    if given.stage is None:
        return "release-handoff" if passes else _FIX_CYCLE
    return "final-verification" if passes and not given.stages_left else "implementation"


PHASE = FinalVerificationPhase()
