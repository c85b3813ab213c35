"""A task's approvals. They live apart from the plan, so that nothing that writes a plan can approve one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from okstra.crosscheck.context import put
from okstra.model.base import replace
from okstra.model.errors import Refused, Unanswered
from okstra.model.questions import Channel, Question, QuestionState, User, wants_revision
from okstra.model.task import RunEntry, TaskManifest
from okstra.model.words import RunOutcome
from okstra.planning.plan import PlanOption
from okstra.planning.progress import finished_stages
from okstra.planning.records import PLANNING, Approval, ApprovedPlan, Plan
from okstra.planning.rules.approval import Obstacle, obstacles, phase_after, picked_option, stands_for
from okstra.planning.rules.questions import asked_again, before_stage, resolves, taken_back
from okstra.report.record import Record
from okstra.run.publish import adopt
from okstra.run.published import published_runs, read_record
from okstra.store.catalog import short_name
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.ledger import Ledger
from okstra.store.locks import holder, locked
from okstra.store.questions import QuestionLedger
from okstra.store.tasks import read_task, update_task
from okstra.workspace.git.provenance import refuse_planted_links, untracked


@dataclass(frozen=True)
class Published:
    """A plan, with its record and the run that published it."""

    files: RunFiles
    record: Record
    plan: Plan

    @property
    def own(self) -> bool:
        """False if git tracks the plan, or the answers or approvals that go with it: then they are someone else's."""
        task = self.files.task
        paths = [self.files.record, QuestionLedger(task).path, approvals(task).path]
        return untracked(task.project, paths) == paths


def approve(
    task: TaskFiles, *, via: Channel, option: str | None = None, seen: str | None = None, stage: int | None = None
) -> ApprovedPlan:
    """Record the user's approval. Approving twice changes nothing.

    `seen` is the digest of the plan that the user was shown, and `stage` the one whose lock the caller holds.
    """
    if via is Channel.RELAYED:
        raise Refused(
            "A relayed answer cannot approve a plan.", f"The user must run: okstra approve {short_name(task)}"
        )
    with _while_idle(task, stage):
        published = approvable_plan(task)
        if seen not in (None, published.plan.digest):
            fix = "Read the latest report, and approve that."
            raise Refused("That approval is for another version of the plan.", fix)
        picked, is_first = option_for(published, option), not _standing_approval(published)
        is_switch = not is_first and picked != option_for(published)
        if is_switch:
            _refuse_if_built_on(published)
        if is_first or is_switch:
            approvals(task).append(replace(_entry(published, via), option=picked.id if picked else None))
        _release(published, is_first)
    return approved_plan(task)


def withdraw(task: TaskFiles, via: Channel) -> None:
    """Withdraw the approval, and send the task back to planning."""
    with _while_idle(task):
        record_withdrawal(task, via)


def take_back_changes(task: TaskFiles) -> list[str]:
    """Drop the changes that the user asked for and no plan has taken in. Returns the ids of their questions."""
    published, ledger = current_plan(task), QuestionLedger(task)

    def as_before(known: TaskManifest) -> TaskManifest:
        runs = [replace(run, abandoned=True) if _set_out_to_replace(published, run) else run for run in known.runs]
        *_, latest = (run for run in runs if not run.abandoned)
        waits = not _standing_approval(published)
        return replace(known, runs=runs).with_run(latest).with_workflow(awaiting_approval=waits)

    with _while_idle(task):
        if not (asked := [each for each in ledger.all() if wants_revision(each)]):
            raise Refused("No change that you asked for is still waiting, so there is none to take back.")
        ledger.change(lambda _: list(map(taken_back, asked)))
        update_task(task, as_before)
    return [each.id for each in asked]


def _set_out_to_replace(published: Published, run: RunEntry) -> bool:
    return run.task_type == PLANNING and run.seq > published.files.seq


def approved_plan(task: TaskFiles) -> ApprovedPlan:
    """The task's latest plan. Refuses, with the reason, unless the user's approval stands for it as it is now."""
    published = current_plan(task)
    _refuse(against_implementing(published))
    return _as_approved(published)


def approvable_plan(task: TaskFiles) -> Published:
    published = current_plan(task)
    _refuse(_against_approving(published))
    return published


def plan_if_approved(task: TaskFiles, option: str | None) -> ApprovedPlan:
    """What `approve` would give. Nothing is recorded."""
    return _as_approved(approvable_plan(task), option)


def is_approved(task: TaskFiles, option: str | None) -> bool:
    """Whether approving with that option would change nothing."""
    published = current_plan(task)
    return bool(_standing_approval(published)) and option_for(published, option) == option_for(published)


def option_for(published: Published, wanted: str | None = None) -> PlanOption | None:
    """The option wanted, else the one approved already, else the plan's default."""
    signed = _standing_approval(published)
    return picked_option(published.plan, wanted or (signed.option if signed else None))


def clear_stage(task: TaskFiles, approved: ApprovedPlan, number: int, user: User | None) -> None:
    """Ask what was put off until this stage is ready, and go on only once the user has resolved it."""
    ledger, plan, name = QuestionLedger(task), approved.plan, short_name(task)
    known = ledger.all()
    applied = [each.id for each in known if each.state is QuestionState.RESOLVED or _relayed(each)]
    due = [replace(asked_again(each, known, applied), task_type=PLANNING) for each in before_stage(plan, number)]
    standing = [put(ledger, each, user) if each.answer is None else each for each in ledger.enter(due)]
    if waiting := [each.id for each in standing if each.answer is None]:
        problem = f"Stage {number} waits for your answer to {', '.join(waiting)}."
        raise Unanswered(problem, task.key, f"okstra answer {name}")
    if changes := [each.id for each in standing if not resolves(each)]:
        problem = f"Stage {number} waits for a plan that has taken in your answer to {', '.join(changes)}."
        raise Refused(problem, f"Have it taken in: okstra revise {name}")


def approvals(task: TaskFiles) -> Ledger[Approval]:
    return Ledger(task.folder / "approvals.jsonl", Approval)


def latest_approval(task: TaskFiles) -> Approval | None:
    """The last entry of the ledger, which may be a withdrawal."""
    return next(reversed(list(approvals(task))), None)


def plan_in(record: Record) -> Plan | None:
    return record.deliverable(Plan) if record.header.task_type == PLANNING else None


def latest_plan(task: TaskFiles) -> Published | None:
    """The task's latest plan, if it has one. A run that had no writer made no plan, and replaces none."""
    for files in published_runs(task, PLANNING):
        record = read_record(files.record)
        if plan := plan_in(record):
            return Published(files, record, plan)
    return None


def current_plan(task: TaskFiles) -> Published:
    """The task's latest plan. Refuses if it has none."""
    published = latest_plan(task)
    if published is None:
        raise Refused(f"{short_name(task)} has no plan yet.", f"Make one: {_command_to_plan(task)}")
    return published


def against_implementing(published: Published) -> list[Obstacle]:
    task = published.files.task
    if found := _against_approving(published):
        return found
    if _standing_approval(published):
        return []
    return [Obstacle("The plan is not approved.", f"Read it, and if you agree: okstra approve {short_name(task)}")]


def record_withdrawal(task: TaskFiles, via: Channel) -> None:
    """Withdraw the approval, for a caller that keeps every other run of the task from starting."""
    earlier = latest_approval(task)
    if earlier and earlier.action == "approved":
        approvals(task).append(replace(earlier, action="withdrawn", via=via, at=datetime.now(UTC)))
    update_task(task, lambda known: known.with_workflow(next_recommended_phase=PLANNING, awaiting_approval=False))


def _command_to_plan(task: TaskFiles) -> str:
    if not task.manifest.exists():
        return f"okstra run BRIEF --task-type {PLANNING}"
    if read_task(task).workflow.next_recommended_phase:
        return f"okstra next {short_name(task)} --until {PLANNING}"
    return f"okstra run --task-key {short_name(task)} --task-type {PLANNING}"


def _against_approving(published: Published) -> list[Obstacle]:
    task = published.files.task
    if not published.own:
        problem = "This plan, or the answers or approvals beside it, came from git, so okstra does not honour it."
        return [Obstacle(problem, "Plan it yourself as a new task: okstra run BRIEF --task-id NEW")]
    return obstacles(published.record, published.plan, QuestionLedger(task).all(), short_name(task))


def _as_approved(published: Published, option: str | None = None) -> ApprovedPlan:
    return ApprovedPlan(
        plan=published.plan,
        seq=published.files.seq,
        snapshot=published.record.header.snapshot,
        option=option_for(published, option),
    )


def _standing_approval(published: Published) -> Approval | None:
    approval = latest_approval(published.files.task)
    return approval if stands_for(approval, published.record, published.plan) else None


def _relayed(question: Question) -> bool:
    return question.answer is not None and question.answer.via is Channel.RELAYED


def _refuse(found: Sequence[Obstacle]) -> None:
    if found:
        raise Refused(" ".join(each.problem for each in found), found[0].fix)


@contextmanager
def _while_idle(task: TaskFiles, own_stage: int | None = None) -> Iterator[None]:
    """Refuse if the task is running, and let no run start meanwhile."""
    refuse_planted_links(task.project)
    with locked(task.start_lock):
        locks = {task.lock(), *task.stage_locks()} - ({task.lock(own_stage)} if own_stage else set())
        if any(holder(lock) is not None for lock in locks):
            name = short_name(task)
            fix = f"Wait for it: okstra status {name}"
            raise Refused(f"{name} is running, and its plan may be about to change.", fix)
        yield


def _refuse_if_built_on(published: Published) -> None:
    task = published.files.task
    if finished_stages(task, published.plan):
        fix = f'Have the plan changed: okstra revise {short_name(task)} "…"'
        raise Refused("A stage has been settled under the option that you approved.", fix)


def _entry(published: Published, via: Channel) -> Approval:
    header, now = published.record.header, datetime.now(UTC)
    return Approval(
        action="approved", task_key=header.task_key, seq=header.seq, plan_digest=published.plan.digest, via=via, at=now
    )


def _release(published: Published, is_first: bool) -> None:
    """Let the task go on. A run that only waited for answers has nothing left to do once its plan is approved."""
    files, plan = published.files, published.plan
    next_phase = phase_after(plan, finished_stages(files.task, plan))

    def released(task: TaskManifest) -> TaskManifest:
        entry = task.run(files.task_type, files.seq)
        if entry and entry.outcome is RunOutcome.WAITING:
            task = task.with_run(replace(entry, outcome=RunOutcome.COMPLETED))
        if is_first or task.workflow.awaiting_approval or task.workflow.next_recommended_phase == PLANNING:
            task = task.with_workflow(next_recommended_phase=next_phase, awaiting_approval=False)
        return task

    if published.record.outcome is RunOutcome.WAITING:
        adopt(files, published.record)
    update_task(files.task, released)
