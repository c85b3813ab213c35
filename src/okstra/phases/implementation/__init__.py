"""One stage of an approved plan, in a worktree of its own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from okstra.agents.roster import choose_implementers
from okstra.lead.briefing import Briefing
from okstra.lead.phase import Intake, Phase
from okstra.lead.run import Run
from okstra.lead.sandboxing import require_consent
from okstra.model.base import Model
from okstra.model.blocks import Block
from okstra.model.calls import Role
from okstra.model.manifest import RunManifest, RunOptions
from okstra.model.phase import Conclusion, Profile
from okstra.model.record import Record
from okstra.model.roster import Roster
from okstra.phases.implementation.admission import confirm_approval, refuse_if_replanned, stage_inputs
from okstra.phases.implementation.bench import Bench
from okstra.phases.implementation.blockers import still_wrong
from okstra.phases.implementation.conclusion import conclusion
from okstra.phases.implementation.flow import FIX_ROUNDS, implement
from okstra.phases.implementation.missing import ask_about_missing_stages
from okstra.phases.implementation.model import Implementation, StageInputs
from okstra.phases.implementation.progress import finished_stages
from okstra.phases.implementation.section import section
from okstra.phases.implementation_planning.approval import approved_plan, current_plan
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_inputs
from okstra.store.stages import StageState, stage_ledger, stage_states
from okstra.workspace.branches import Branches
from okstra.workspace.stages import open_task_branch, set_stage_aside, stage_worktree
from okstra.workspace.worktrees import Worktree


class ImplementationPhase(Phase):
    profile = Profile(
        name="implementation",
        purpose="carry out one stage of an approved plan",
        position=50,
        role=Role.VERIFIER,
        options=frozenset({"directive", "quick", "stage", "approve", "implementation_option"}),
    )
    deliverable_type = Implementation
    inputs_type = StageInputs

    def roster(self, intake: Intake) -> Roster:
        if not intake.options.approve:
            approved_plan(intake.task)  # the gate is named before anything that would merely be next in the way
        roster = choose_implementers(intake.settings)
        require_consent(intake.settings, roster.executor)
        return roster

    def admit(self, intake: Intake) -> StageInputs:
        given = stage_inputs(intake)
        if given.stage.depends_on and not intake.dry_run:
            ask_about_missing_stages(intake.task, given.stage.depends_on, intake.user)
        return given

    def options(self, intake: Intake, given: Model | None) -> RunOptions:
        assert isinstance(given, StageInputs)
        return intake.options.but(stage=given.stage.number, base_ref=given.task_base, uncommitted=False)

    def most_calls(self, briefing: Briefing, roster: Roster) -> int:
        return (1 + FIX_ROUNDS) * (1 + super().most_calls(briefing, roster))

    def first_prompt(self, briefing: Briefing) -> str:
        return briefing.prompt("implement", blockers=briefing.inputs.phase_inputs(StageInputs).earlier_blockers)

    def begin(self, intake: Intake, given: Model | None) -> None:
        assert isinstance(given, StageInputs)
        confirm_approval(intake, given)

    def readmit(self, task: TaskFiles, manifest: RunManifest) -> None:
        refuse_if_replanned(task, read_inputs(task, manifest).phase_inputs(StageInputs).plan_digest)

    @contextmanager
    def worktree(self, task: TaskFiles, manifest: RunManifest) -> Iterator[Worktree]:
        given = read_inputs(task, manifest).phase_inputs(StageInputs)
        number = given.stage.number
        open_task_branch(task, given.category, given.task_base)
        begun, kept = stage_states(task).get(number), None
        if begun is None or begun.key != given.key:
            kept = set_stage_aside(task, number)  # any branch of this number was begun for another plan
            stage_ledger(task).append(StageState(number=number, key=given.key))
        after, sync = given.stage.depends_on, manifest.settings.worktree_sync
        with stage_worktree(task, number, after=after, planned_on=given.task_base, sync=sync) as stage:
            stage.kept += filter(None, [kept])
            yield stage

    async def conduct(self, run: Run) -> Conclusion:
        bench = Bench(run, run.inputs.phase_inputs(StageInputs))
        work, verification = await implement(bench)
        left = await run.agents.once(["stages-left", str(run.files.seq)], _Left, lambda: _what_is_left(bench, work))
        return conclusion(work, verification, left.numbers, left.whereabouts)

    def section(self, record: Record) -> Sequence[Block]:
        work = record.deliverable(Implementation)
        return section(work) if work else []

    def close(self, files: RunFiles, record: Record) -> None:
        work = record.deliverable(Implementation)
        if work is None:
            return
        state = StageState(number=work.stage, key=work.key)
        if work.tag:
            Branches(files.task).tag_exit(work.stage, work.commit)
            stage_ledger(files.task).append(state.but(settled_at=work.commit))
        else:
            stage_ledger(files.task).append(state.but(blockers=still_wrong(work.rounds[-1], record.cross_verification)))

    def handed_on(self, record: Record) -> object:
        """Nothing: verifiers must not be led by the executor's account, and they get the diff."""
        return None


class _Left(Model):
    numbers: list[int]
    whereabouts: list[str] = []


async def _what_is_left(bench: Bench, work: Implementation) -> _Left:
    task = bench.run.files.task
    plan = current_plan(task).plan
    settled = finished_stages(task, plan) | ({work.stage} if work.tag else set())
    numbers = [stage.number for stage in plan.stages if stage.number not in settled]
    return _Left(numbers=numbers, whereabouts=bench.whereabouts())


PHASE = ImplementationPhase()
