"""What a final verification starts from: the branch, the checks, and what earlier verifications found."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from okstra.delivery.earlier_checks import earlier_proofs, earlier_repro
from okstra.delivery.final_verification.rules import (
    Acceptance,
    Concern,
    FinalVerification,
    StageCrossCheck,
    VerificationInputs,
    held_against_every_item,
)
from okstra.delivery.integration import base_branch, latest_work
from okstra.delivery.records import Implementation, Round
from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.planning.approval import approved_plan
from okstra.planning.progress import finished_stages
from okstra.planning.records import PLANNING, ApprovedPlan
from okstra.report.record import Record
from okstra.run.outcome import cross_checked
from okstra.run.phase import NewRun
from okstra.run.published import published_runs, read_record
from okstra.store.catalog import short_name
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_inputs, read_manifest
from okstra.workspace.git.provenance import untracked
from okstra.workspace.stages import require_stage
from okstra.workspace.stages.branches import Branch, Branches

# With another value of one of these, the user is asking for another cross-check.
_HOW_IT_IS_CHECKED = (
    *("workers", "critic", "claude_model", "codex_model", "antigravity_model"),
    *("challenge_all", "adversarial", "max_rounds", "prove", "exclude"),
)


class Verified(NamedTuple):
    files: RunFiles
    record: Record
    result: FinalVerification


def verification_inputs(new_run: NewRun, notes: Sequence[str] = ()) -> VerificationInputs:
    """Describe what is to be verified, as the branches stand. `notes` are what merging the stages brought up."""
    task, stage = new_run.task, new_run.options.stage
    approved = approved_plan(task)
    plan = approved.plan
    everything, finished = {each.number for each in plan.stages}, finished_stages(task, plan)
    numbers = everything if stage is None else {stage}
    if unsettled := sorted(numbers - finished):
        problem = f"Stage {unsettled[0]} is {'not settled' if unsettled[0] in everything else 'not in the plan'}."
        raise Refused(problem, f"Go on with: okstra next {short_name(task)}")
    branch = _branch(task, stage, last_stage=max(numbers))
    validations = {each.command: each for one in plan.stages if one.number in numbers for each in one.validations}
    rounds = {number: work.rounds[-1] for number, work in latest_work(task, plan).items() if number in numbers}
    repro = earlier_repro(task) if stage is None else None
    given = VerificationInputs(
        plan_digest=plan.digest,
        stage=stage,
        branch=branch.name,
        base=branch.base,
        commit=branch.tip,
        option=approved.departure,
        validations=list(validations.values()),
        scripts=[each for each in plan.conformance_scripts if set(each.stages or everything) <= numbers],
        proofs=list(earlier_proofs(task)) if stage is None else [],
        repro=repro if repro and repro.command not in validations else None,
        reused=_stage_cross_check(new_run, branch) if stage is None and len(everything) == 1 else None,
        known_risks=[*_left_by_stages(rounds), *notes, *_unplanned(new_run, approved), *_seen_before(task, branch)],
        blocked_before=_findings_that_blocked(task, branch.tip),
        accepted_failures=[
            each.result.command for last in rounds.values() for each in last.checks if not each.result.passed
        ],
        stages_left=finished != everything,
    )
    return _with_dropped_checks(task, given) if stage is None else given


def latest_of_the_whole(task: TaskFiles) -> Verified | None:
    return next((each for each in _latest_first(task) if each.result.stage is None), None)


def _stage_cross_check(new_run: NewRun, branch: Branch) -> StageCrossCheck | None:
    """The cross-check of the only stage, if it was whole and asked what a new one would, of the very same code."""
    task, brief, settings = new_run.task, new_run.brief, new_run.settings
    files = next(iter(published_runs(task, "implementation")), None)
    if files is None or new_run.options.directive or not untracked(task.project, [files.record]):
        return None
    record, manifest = read_record(files.record), read_manifest(files)
    work, verification = record.deliverable(Implementation), record.cross_verification
    if work is None or work.accepted_by or not work.tag:
        return None
    is_whole = (
        cross_checked(verification)
        and not any(call.failed for call in record.execution_status)
        and manifest.settings.convergence
        and (new_run.options.quick or not manifest.options.quick)
        and held_against_every_item(brief, verification, work.brief_items)
    )
    asks_the_same = manifest.digests["brief"] == brief.sha256 and all(
        getattr(settings, name) == getattr(manifest.settings, name) for name in _HOW_IT_IS_CHECKED
    )
    if is_whole and asks_the_same and _is_same_change(task, work, branch):
        return StageCrossCheck(seq=files.seq, verification=verification, brief_items=work.brief_items)
    return None


def _is_same_change(task: TaskFiles, work: Implementation, branch: Branch) -> bool:
    """Whether the branch changes the same base into the same files. Merging the stage may have added a commit."""
    git = Branches(task).repository.git
    then, now = (
        git("rev-parse", f"{base}^{{tree}}", f"{tip}^{{tree}}")
        for base, tip in ((work.base_commit, work.commit), (branch.base, branch.tip))
    )
    return then == now


def _latest_first(task: TaskFiles) -> Iterator[Verified]:
    for files in published_runs(task, "final-verification"):
        record = read_record(files.record)
        if result := record.deliverable(FinalVerification):
            yield Verified(files, record, result)


def _findings_that_blocked(task: TaskFiles, commit: str) -> list[str]:
    """The findings that blocked this commit before, so that asking until nobody notices gets nothing accepted."""
    return _findings_among(point for result in _of_commit(task, commit) for point in result.blockers)


def _findings_that_were_conditions(task: TaskFiles, commit: str) -> list[str]:
    return _findings_among(point for result in _of_commit(task, commit) for point in result.conditions)


def _of_commit(task: TaskFiles, commit: str) -> Iterator[FinalVerification]:
    return (each.result for each in _latest_first(task) if each.result.commit == commit)


def _findings_among(points: Iterable[Concern]) -> list[str]:
    return list(dict.fromkeys(point.text for point in points if point.finding_id))


def _with_dropped_checks(task: TaskFiles, given: VerificationInputs) -> VerificationInputs:
    """Add the checks of the verification that failed, so that a fix cycle cannot pass by planning them away."""
    latest = latest_of_the_whole(task)
    if latest is None or latest.result.verdict is Acceptance.ACCEPTED:
        return given
    earlier = read_inputs(task, read_manifest(latest.files)).phase_inputs(VerificationInputs)
    commands, paths = {each.command for each in given.validations}, {each.path for each in given.scripts}
    # A new plan may use a name again for another command, and only the old one is excused.
    validations = [replace(each, name=each.command) for each in earlier.validations if each.command not in commands]
    scripts = [each for each in earlier.scripts if each.path not in paths]
    proofs = [each for each in earlier.proofs if each.script not in (own.script for own in given.proofs)]
    return replace(
        given,
        validations=[*given.validations, *validations],
        scripts=[*given.scripts, *scripts],
        proofs=[*given.proofs, *proofs],
        dropped=[*(each.name for each in validations), *(each.path for each in scripts), *(p.title for p in proofs)],
    )


def _branch(task: TaskFiles, stage: int | None, last_stage: int) -> Branch:
    branches = Branches(task)
    if stage is not None:
        return require_stage(branches, stage)
    if whole := branches.task_branch():
        return branches.apart_from(base_branch(task), whole)
    return require_stage(branches, last_stage)  # stands in for a deleted branch, which merging the stages restores


def _left_by_stages(rounds: Mapping[int, Round]) -> Iterator[str]:
    for number, last in rounds.items():
        yield from (f"Stage {number}: {flag.words}" for flag in last.flags if not flag.blocks)
        yield from (f"Stage {number} was settled by the user despite this: {text}" for text in last.blockers)


def _unplanned(new_run: NewRun, approved: ApprovedPlan) -> Iterator[str]:
    """Name what the user added to the brief after the plan was made."""
    planned = read_inputs(new_run.task, read_manifest(new_run.task.run(PLANNING, approved.seq))).brief.items
    for item in new_run.brief.items:
        if item.text not in (each.text for each in planned):
            yield f"The plan was made before the brief said this: {item.id} {item.text}"


def _seen_before(task: TaskFiles, branch: Branch) -> Iterator[str]:
    for text in _findings_that_were_conditions(task, branch.tip):
        yield f"An earlier verification of this commit made this a condition: {text}"
