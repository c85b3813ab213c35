"""Which commit is verified, and with which commands."""

from collections.abc import Iterator, Mapping

from okstra.lead.phase import Intake
from okstra.model.errors import Refused
from okstra.model.plan_record import PLANNING, ApprovedPlan
from okstra.phases import load_phase
from okstra.phases.final_verification.earlier import (
    findings_that_blocked,
    findings_that_were_conditions,
    with_dropped_checks,
)
from okstra.phases.final_verification.integration import base_branch, integrate_stages, remarks
from okstra.phases.final_verification.model import EarlierProof, VerificationInputs
from okstra.phases.implementation.model import Round
from okstra.phases.implementation.progress import finished_stages, latest_work
from okstra.phases.implementation_planning.approval import approved_plan
from okstra.store.catalog import short_name
from okstra.store.layout import TaskFiles
from okstra.store.runs import read_inputs, read_manifest, read_record
from okstra.store.tasks import published_runs
from okstra.workspace.branches import Branch, Branches
from okstra.workspace.stages import require_stage


def verification_inputs(intake: Intake) -> VerificationInputs:
    task, stage = intake.task, intake.options.stage
    approved = approved_plan(task)
    plan = approved.plan
    everything, finished = {each.number for each in plan.stages}, finished_stages(task, plan)
    numbers = everything if stage is None else {stage}
    if unsettled := sorted(numbers - finished):
        problem = f"Stage {unsettled[0]} is {'not settled' if unsettled[0] in everything else 'not in the plan'}."
        raise Refused(problem, f"Go on with: okstra next {short_name(task)}")
    branch, notes = _branch(intake)
    validations = {each.command: each for one in plan.stages if one.number in numbers for each in one.validations}
    rounds = {number: work.rounds[-1] for number, work in latest_work(task, plan).items() if number in numbers}
    given = VerificationInputs(
        plan_digest=plan.digest,
        stage=stage,
        branch=branch.name,
        base=branch.base,
        commit=branch.tip,
        option=approved.departure,
        validations=list(validations.values()),
        scripts=[each for each in plan.conformance_scripts if set(each.stages or everything) <= numbers],
        proofs=list(_earlier_proofs(task)) if stage is None else [],
        known_risks=[*_left_by_stages(rounds), *notes, *_unplanned(intake, approved), *_seen_before(task, branch)],
        blocked_before=findings_that_blocked(task, branch.tip),
        accepted_failures=[
            each.result.command for last in rounds.values() for each in last.checks if not each.result.passed
        ],
        stages_left=finished != everything,
    )
    return with_dropped_checks(task, given) if stage is None else given


def _branch(intake: Intake) -> tuple[Branch, list[str]]:
    if intake.options.stage is not None:
        return require_stage(Branches(intake.task), intake.options.stage), []
    notes = [] if intake.dry_run else remarks(integrate_stages(intake.task, intake.user))
    branches = Branches(intake.task)
    return branches.apart_from(base_branch(intake.task), branches.require_task_branch()), notes


def _left_by_stages(rounds: Mapping[int, Round]) -> Iterator[str]:
    for number, last in rounds.items():
        yield from (f"Stage {number}: {flag.words}" for flag in last.flags if not flag.blocks)
        yield from (f"Stage {number} was settled by the user despite this: {text}" for text in last.blockers)


def _unplanned(intake: Intake, approved: ApprovedPlan) -> Iterator[str]:
    """The user may edit the brief between phases."""
    planned = read_inputs(intake.task, read_manifest(intake.task.run(PLANNING, approved.seq))).brief.items
    for item in intake.brief.items:
        if item.text not in (each.text for each in planned):
            yield f"The plan was made before the brief said this: {item.id} {item.text}"


def _seen_before(task: TaskFiles, branch: Branch) -> Iterator[str]:
    for text in findings_that_were_conditions(task, branch.tip):
        yield f"An earlier verification of this commit made this a condition: {text}"


def _earlier_proofs(task: TaskFiles) -> Iterator[EarlierProof]:
    """Those that showed the defect before any code was written, from the latest run of each phase."""
    latest = {files.task_type: files for files in reversed(published_runs(task))}
    for name, files in latest.items():
        if load_phase(name).profile.is_entry:
            for finding in read_record(files.record).cross_verification.findings:
                if finding.proof and finding.reproduced and finding.standing.upheld:
                    yield EarlierProof(title=finding.title, script=finding.proof.script)
