"""Implementation: one stage of an approved plan, in a worktree of its own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from okstra.agents.roster import choose_implementers
from okstra.crosscheck.briefing import Briefing
from okstra.crosscheck.commands import require_consent
from okstra.crosscheck.context import Run
from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.narrative import Narrative
from okstra.delivery.implementation.admission import (
    ask_before_stage,
    confirm_approval,
    refuse_if_replanned,
    stage_inputs,
)
from okstra.delivery.implementation.flow import FIX_ROUNDS, StageSteps, implement
from okstra.delivery.records import Implementation, Round, StageInputs, grave, still_wrong
from okstra.delivery.section import checks_table
from okstra.model.base import Model, replace
from okstra.model.calls import Role
from okstra.model.diff import excused_caveats, omissions
from okstra.model.manifest import Caveat, Concluded, Inputs, Profile, RunManifest, RunOptions
from okstra.model.roster import Roster
from okstra.model.settings import Settings
from okstra.model.words import Severity
from okstra.planning.approval import approved_plan, current_plan
from okstra.planning.progress import StageState, finished_stages, stage_ledger, stage_states
from okstra.planning.records import PLANNING
from okstra.report.blocks import Badge, Block, Bullets, Card, Facts, Inline, Mono, Paragraph, Remark, Section, Tone
from okstra.report.record import Record
from okstra.report.sections.change import diff_of
from okstra.report.sections.findings import standing_findings
from okstra.run.outcome import Conclusion
from okstra.run.phase import NewRun, Phase
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_inputs
from okstra.text import counted
from okstra.workspace.stages import open_task_branch, set_stage_aside, set_task_branch_aside, stage_worktree
from okstra.workspace.stages.branches import Branches
from okstra.workspace.threads import in_thread
from okstra.workspace.worktrees import Worktree


class ImplementationPhase(Phase):
    profile = Profile(
        name="implementation",
        purpose="carry out one stage of an approved plan",
        position=50,
        role=Role.VERIFIER,
        gates=(Severity.HIGH,),
        options=frozenset({"directive", "quick", "stage", "approve", "implementation_option"}),
        proves_unasked=True,
    )
    deliverable_type = Implementation
    inputs_type = StageInputs

    def roster(self, new_run: NewRun) -> Roster:
        if not new_run.options.approve:
            approved_plan(new_run.task)  # the gate is named before anything that would merely be next in the way
        roster = choose_implementers(new_run.settings)
        require_consent(new_run.settings, roster.executor)
        return roster

    def admit(self, new_run: NewRun) -> StageInputs:
        return stage_inputs(new_run)

    def options(self, new_run: NewRun, given: Model | None) -> RunOptions:
        assert isinstance(given, StageInputs)
        return replace(new_run.options, stage=given.stage.number, base_ref=given.task_base, uncommitted=False)

    def paths(self, new_run: NewRun) -> Sequence[str]:
        assert isinstance(new_run.given, StageInputs)
        return [file.path for file in new_run.given.stage.files]

    def briefing(self, inputs: Inputs, options: RunOptions, settings: Settings) -> Briefing:
        number = inputs.phase_inputs(StageInputs).stage.number
        conclusions = [_without_stage(each, number) if each.name == PLANNING else each for each in inputs.conclusions]
        return super().briefing(replace(inputs, conclusions=conclusions), options, settings)

    def most_calls(self, briefing: Briefing, roster: Roster) -> int:
        return (1 + FIX_ROUNDS) * (1 + super().most_calls(briefing, roster))

    def first_prompt(self, briefing: Briefing) -> str:
        return briefing.prompt("implement", blockers=briefing.inputs.phase_inputs(StageInputs).earlier_blockers)

    def prepare(self, new_run: NewRun) -> StageInputs:
        assert isinstance(new_run.given, StageInputs)
        ask_before_stage(new_run, new_run.given.stage)
        return new_run.given

    def begin(self, new_run: NewRun, given: Model | None) -> None:
        assert isinstance(given, StageInputs)
        confirm_approval(new_run, given)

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

    async def execute(self, run: Run) -> Conclusion:
        steps = StageSteps(run, run.inputs.phase_inputs(StageInputs))
        work, verification = await implement(steps)
        left = await run.agents.once(["stages-left", str(run.files.seq)], _Remaining, lambda: _remaining(steps, work))
        return _conclusion(work, verification, left.numbers, left.whereabouts)

    def section(self, record: Record) -> Sequence[Block]:
        work = record.deliverable(Implementation)
        return _section(record, work) if work else []

    def close(self, files: RunFiles, record: Record) -> None:
        work = record.deliverable(Implementation)
        if work is None:
            return
        state = StageState(number=work.stage, key=work.key)
        if work.tag:
            Branches(files.task).tag_exit(work.stage, work.commit)
            stage_ledger(files.task).append(replace(state, settled_at=work.commit))
        else:
            stage_ledger(files.task).append(
                replace(state, blockers=still_wrong(work.rounds[-1], record.cross_verification))
            )

    def next_phase(self, task: TaskFiles, record: Record) -> str | None:
        """Go by the stages as they stand now: two that end at once each record the other as still to do."""
        plan = current_plan(task).plan
        all_settled = finished_stages(task, plan) == {stage.number for stage in plan.stages}
        return "final-verification" if all_settled else super().next_phase(task, record)

    def abandon(self, task: TaskFiles) -> list[str]:
        kept = set_task_branch_aside(task, stage_states(task))
        for state in stage_states(task).values():
            stage_ledger(task).append(StageState(number=state.number, key=state.key))
        return [f"The work that failed is off the task's branch, and kept as {' and '.join(kept)}."] if kept else []

    def handed_on(self, record: Record) -> object:
        """Hand on nothing: verifiers must not be led by the executor's account, and they get the diff."""
        return None


class _Remaining(Model):
    numbers: list[int]
    whereabouts: list[str] = []


PHASE = ImplementationPhase()


def _without_stage(plan: Concluded, number: int) -> Concluded:
    """The plan without the work of this stage, which every prompt spells out by itself."""
    details = dict(plan.details)
    if others := [stage for stage in details.pop("stages", []) if stage["number"] != number]:
        details["otherStages"] = others
    return replace(plan, details=details)


async def _remaining(steps: StageSteps, work: Implementation) -> _Remaining:
    task = steps.run.files.task
    plan = current_plan(task).plan
    settled = finished_stages(task, plan) | ({work.stage} if work.tag else set())
    numbers = [stage.number for stage in plan.stages if stage.number not in settled]
    return _Remaining(numbers=numbers, whereabouts=await in_thread(steps.whereabouts))


def _conclusion(
    work: Implementation, verification: CrossVerification | None, left: Sequence[int], whereabouts: Sequence[str]
) -> Conclusion:
    """The verdict on a stage.

    `left` are the stages still to do. `whereabouts` tell of work outside the commit, and flag nothing.
    """
    last = work.rounds[-1]
    doubts = [each for each in grave(verification) if not each.standing.upheld]
    caveats = [
        *(Caveat(kind="stage-blocker", text=text, is_failure=True) for text in last.blockers),
        *(Caveat(kind=flag.kind, text=flag.words) for flag in last.flags if not flag.blocks),
        *(
            Caveat(kind="stage-doubt", text=each.ending)
            for each in last.checks
            if each.advisory and not each.result.passed
        ),
        *(Caveat(kind="stage-doubt", text=f"{each.finding_id} is grave, and {each.standing}.") for each in doubts),
    ]
    verdict, tone, words = _verdict(work, flagged=bool(caveats))
    remaining = f" Still to do: stage {', '.join(map(str, left))}." if left and work.tag else ""
    headline = f"Stage {work.stage}, “{work.title}”, {words}.{remaining}"
    summary = f"It changes {counted(len(work.files), 'file')} on the branch `{work.branch}`."
    return Conclusion(
        verdict=verdict,
        headline=headline,
        tone=tone,
        failed=verdict == "blocked",
        inconclusive=verdict == "unverified",
        next_phase="implementation" if left else "final-verification",
        verification=verification,
        narrative=Narrative(headline=headline, summary=summary),
        deliverable=work,
        caveats=[
            *caveats,
            *excused_caveats(omissions(work.files)),
            *(Caveat(kind="kept-work", text=text) for text in whereabouts),
        ],
    )


def _verdict(work: Implementation, *, flagged: bool) -> tuple[str, Tone, str]:
    if work.accepted_by:
        return "settled-by-user", "warn", f"is settled despite its blockers, as you decided in {work.accepted_by}"
    if work.rounds[-1].blockers:
        fixes = len(work.rounds) - 1
        return "blocked", "bad", f"is still blocked after {counted(fixes, 'fix round')}" if fixes else "is blocked"
    if not work.tag:
        return "unverified", "warn", "passes its commands, but its verification did not finish"
    if flagged:
        return "settled-with-flags", "warn", "is settled, with points that you should look at"
    return "settled", "good", "passes its commands and its verification"


def _section(record: Record, work: Implementation) -> list[Block]:
    *earlier, last = work.rounds
    facts: list[tuple[str, Inline]] = [
        ("Branch", Mono(work.branch)),
        ("Commits", Mono(f"{work.base_commit[:12]}..{work.commit[:12]}")),
        ("Tag", Mono(work.tag or "")),
    ]
    return [
        Section("Commands that okstra ran", checks_table(last.checks)),
        standing_findings(record),
        Section("The change", [Facts(facts), *_account(last), *diff_of(work.files, record.cross_verification.in_view)]),
        Section("Earlier attempts", [_card(number, each) for number, each in enumerate(earlier, 1)], folded=True),
    ]


def _account(made: Round) -> list[Block]:
    return [Remark(["The executor", Badge("in its own words")], [Paragraph(made.summary)])] if made.summary else []


def _card(number: int, made: Round) -> Card:
    blocks = [*_account(made), Paragraph("It went back because:"), Bullets(made.blockers), *checks_table(made.checks)]
    return Card(f"Attempt {number}", blocks, badges=[Badge("sent back", "warn")])
