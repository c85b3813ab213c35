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
from okstra.model.blocks import Block
from okstra.model.calls import Role
from okstra.model.findings import CrossVerification
from okstra.model.manifest import RunManifest, RunOptions
from okstra.model.phase import Conclusion, Profile
from okstra.model.record import Record
from okstra.phases.final_verification.admission import verification_inputs
from okstra.phases.final_verification.checks import examine
from okstra.phases.final_verification.closing import close_verification
from okstra.phases.final_verification.conclusion import conclusion
from okstra.phases.final_verification.model import Acceptance, Examined, FinalVerification, VerificationInputs, WriteUp
from okstra.phases.final_verification.rules import accepts, conditions_question, judged
from okstra.phases.final_verification.section import section
from okstra.phases.implementation.admission import refuse_if_replanned
from okstra.rules.review.scope import excerpt_of, parts_of
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_inputs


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
            prompts = [run.briefing.prompt("analyse", diff=part) for part in parts_of(examined.files)]
            verification = await converge(judging, await analyse(judging, prompts))
        result = judged(given, examined, verification)
        written = await _write_up(run, result, verification)
        passes = result.verdict is Acceptance.ACCEPTED
        if result.verdict is Acceptance.CONDITIONAL:
            passes = accepts(ask(run, [conditions_question(result)])[0])
        result = result.but(regression_notes=written.regression_notes)
        return conclusion(given, result, verification, written.summary, passes=passes)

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
        if result := record.deliverable(FinalVerification):
            close_verification(files.task, record, result)


async def _write_up(run: Run, result: FinalVerification, verification: CrossVerification) -> WriteUp:
    if run.roster.writer is None:
        return WriteUp(summary="")
    run.progress.checkpoint("phase-6-synthesis")
    claims = [settled_claim(run.briefing, finding) for finding in verification.findings]
    return await ask_writer(
        run, "write", run.briefing.prompt("write", claims=claims, result=result), WriteUp, lambda _: []
    )


PHASE = FinalVerificationPhase()
