"""Whether a stage may be implemented, and from what."""

from okstra.analysis.requirements_discovery import work_kind
from okstra.analysis.requirements_discovery.rules import WorkKind
from okstra.delivery.earlier_checks import earlier_proofs, earlier_repro
from okstra.delivery.integration import ask_about_missing_stages
from okstra.delivery.records import Implementation, MergedWork, StageInputs
from okstra.model.errors import Refused
from okstra.model.manifest import RunOptions
from okstra.model.questions import Channel
from okstra.planning.approval import approve, approved_plan, clear_stage, is_approved, plan_if_approved
from okstra.planning.plan import GLOSSARY, PlanBody, PlanOption, Stage
from okstra.planning.progress import finished_stages, stage_ledger, stage_states
from okstra.planning.records import PLANNING, ApprovedPlan
from okstra.planning.rules.stages import in_order, ready, stage_keys
from okstra.run.phase import NewRun
from okstra.run.published import published_runs, read_record
from okstra.store.catalog import short_name
from okstra.store.files import read_text
from okstra.store.layout import TaskFiles
from okstra.store.runs import read_inputs, read_manifest
from okstra.store.tasks import read_task
from okstra.text import first_few
from okstra.workspace.git.provenance import untracked
from okstra.workspace.git.snapshots import SnapshotFiles
from okstra.workspace.stages.branches import Branches


def stage_inputs(new_run: NewRun) -> StageInputs:
    task, options = new_run.task, new_run.options
    approved = _approved_for(task, options)
    return _inputs(new_run, approved, _stage(task, approved.plan, options.stage))


def ask_before_stage(new_run: NewRun, stage: Stage) -> None:
    """Ask what the plan put off until this stage, and about any stage beneath it that has left the task's branch."""
    clear_stage(new_run.task, _approved_for(new_run.task, new_run.options), stage.number, new_run.user)
    if stage.depends_on:
        ask_about_missing_stages(new_run.task, stage.depends_on, new_run.user)


def confirm_approval(new_run: NewRun, given: StageInputs) -> None:
    """Record `--approve`, now that nothing else can refuse the run; and see that the approval still stands."""
    task, option = new_run.task, new_run.options.implementation_option
    if new_run.options.approve and not is_approved(task, option):
        approve(task, via=Channel.COMMAND, option=option, seen=given.plan_digest, stage=given.stage.number)
    refuse_if_replanned(task, given.plan_digest)


def refuse_if_replanned(task: TaskFiles, plan_digest: str) -> None:
    if approved_plan(task).plan.digest != plan_digest:
        raise Refused("This run belongs to an earlier plan.", f"Go on with the new one: okstra next {short_name(task)}")


def _inputs(new_run: NewRun, approved: ApprovedPlan, stage: Stage) -> StageInputs:
    task, plan, paths = new_run.task, approved.plan, {file.path for file in stage.files}
    key, state = stage_keys(plan.stages)[stage.number], stage_states(task).get(stage.number)
    guidelines, kind = new_run.settings.coding_guidelines, work_kind(task)
    completes = _builds_on_all_others(plan, stage)
    return StageInputs(
        plan_digest=plan.digest,
        stage=stage,
        key=key,
        option=approved.departure,
        decisions=[draft for draft in plan.decision_drafts if draft.path in paths],
        terms=plan.glossary_terms if GLOSSARY in paths else [],
        guidelines=read_text(task.project.root / guidelines, "the coding guidelines") if guidelines else None,
        category="fix" if kind is WorkKind.BUG else kind,
        task_base=_task_base(task, approved),
        earlier_blockers=state.blockers if state and state.key == key else [],
        is_whole=len(plan.stages) == 1,
        proofs=[each for each in earlier_proofs(task) if completes and not each.inconclusive],
        repro=earlier_repro(task) if completes else None,
        merged=None if new_run.options.directive else _merged_work(task, stage, approved.departure),
    )


def _merged_work(task: TaskFiles, stage: Stage, option: PlanOption | None) -> MergedWork | None:
    """The work that has done these very steps, where a later plan changed only a command or a stage beneath."""
    branches, states = Branches(task), {state.key: state for state in stage_ledger(task)}
    if not states or (whole := branches.task_branch()) is None:
        return None
    for files in published_runs(task, "implementation"):
        record = read_record(files.record)
        work = record.deliverable(Implementation)
        if not (work and work.tag and work.key in states and untracked(task.project, [files.record])):
            continue
        then = read_inputs(task, read_manifest(files)).phase_inputs(StageInputs)
        if (then.stage.goal, then.stage.steps, then.option) == (stage.goal, stage.steps, option):
            stands = states[work.key].settled_at == work.commit and not work.accepted_by
            if stands and branches.repository.contains(whole.tip, work.commit):
                return MergedWork(verification=record.cross_verification, flags=work.rounds[-1].flags)
            break
    return None


def _builds_on_all_others(plan: PlanBody, stage: Stage) -> bool:
    """Whether the stage's code is all of the plan's. Before that, the failure may rightly still be there."""
    held = {stage.number}
    for each in reversed(in_order(plan.stages)):
        if each.number in held:
            held.update(each.depends_on)
    return len(held) == len(plan.stages)


def _approved_for(task: TaskFiles, options: RunOptions) -> ApprovedPlan:
    if options.implementation_option and not options.approve:
        raise Refused("An option is picked when the plan is approved.", "Add --approve, or use `okstra approve`.")
    return plan_if_approved(task, options.implementation_option) if options.approve else approved_plan(task)


def _stage(task: TaskFiles, plan: PlanBody, wanted: int | None) -> Stage:
    stages, finished = {stage.number: stage for stage in plan.stages}, finished_stages(task, plan)
    can_start = ready(plan.stages, finished)
    if not can_start:
        fix = f"Verify the whole: okstra run --task-key {short_name(task)} --task-type final-verification"
        raise Refused("Every stage of the plan is settled.", fix)
    if wanted is None or wanted in can_start:
        return stages[wanted or can_start[0]]
    fix = f"Ready now: {', '.join(f'--stage {number}' for number in can_start)}."
    if wanted not in stages or wanted in finished:
        raise Refused(f"Stage {wanted} is {'settled already' if wanted in finished else 'not in the plan'}.", fix)
    missing = " and ".join(str(number) for number in stages[wanted].depends_on if number not in finished)
    raise Refused(f"Stage {wanted} is not ready: it depends on stage {missing}.", fix)


def _task_base(task: TaskFiles, approved: ApprovedPlan) -> str:
    """The commit that the task's branch starts from.

    Uncommitted work never gets onto a branch, so a plan that needs some waits until the user has committed it.
    """
    snapshot = approved.snapshot
    if snapshot.base_commit is None:
        lead_in = "Once it has a commit (git init && git add -A && git commit), plan"
        raise _plan_again(task, "The plan was made in a folder without git, which cannot be implemented in.", lead_in)
    needed = _uncommitted_in(task, approved, snapshot.base_commit)
    if not needed:
        return snapshot.base_commit
    head = Branches(task).repository.resolve(None)
    with SnapshotFiles(task.project, snapshot.commit) as planned, SnapshotFiles(task.project, head) as committed:
        if lacking := [path for path in needed if planned.content(path) != committed.content(path)]:
            problem = f"The plan depends on work that is not committed: {first_few(lacking)}."
            raise _plan_again(task, problem, "Commit those files as they were when you planned, or plan")
    return head


def _uncommitted_in(task: TaskFiles, approved: ApprovedPlan, base_commit: str) -> list[str]:
    """The tracked files that were changed when the plan was made, and the new ones that it mentions."""
    brief, words = read_task(task).brief_path, approved.plan.model_dump_json()
    changed = [path for path in approved.snapshot.uncommitted if path != brief and not path.startswith(".okstra/")]
    with SnapshotFiles(task.project, base_commit) as base:
        return [path for path in changed if path in base.paths() or path in words]


def _plan_again(task: TaskFiles, problem: str, lead_in: str) -> Refused:
    command = f"okstra run --task-key {short_name(task)} --task-type {PLANNING} --base-ref HEAD"
    return Refused(problem, f"{lead_in} again on committed code: {command}")
