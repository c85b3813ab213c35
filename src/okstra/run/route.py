"""A task's way through its phases: which runs move it on, which are detours, and which are left to finish.

Whether a run is a detour is decided once, and frozen in its manifest. A detour never changes the task's route.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile

from okstra.model.base import replace
from okstra.model.errors import Damaged
from okstra.model.manifest import Profile
from okstra.model.questions import Disposition
from okstra.model.roster import Roster
from okstra.model.task import RunEntry, Workflow
from okstra.model.words import RunOutcome
from okstra.run.phase import load_phase
from okstra.run.published import read_record
from okstra.store.catalog import true_outcome
from okstra.store.layout import TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_manifest
from okstra.store.tasks import read_task


def way_back(task: TaskFiles, profile: Profile, roster: Roster) -> Workflow | None:
    """Where the task stands, if a new run will be a detour: one with findings alone, or a side track."""
    if (profile.is_entry and roster.writer is None) or (not profile.position and has_other_business(task, profile)):
        return read_task(task).workflow if task.manifest.exists() else Workflow()
    return None


def has_other_business(task: TaskFiles, profile: Profile) -> bool:
    """Whether the task is about more than this run, so that a detour must leave its brief alone."""
    if not task.manifest.exists():
        return False
    known = read_task(task)
    earlier = runs_on_route(task) if profile.position else known.runs
    return known.workflow.next_recommended_phase not in (None, profile.name) or any(map(position_of, earlier))


def runs_on_route(task: TaskFiles) -> list[RunEntry]:
    return [run for run in read_task(task).runs if not _is_detour(task, run)]


def position_of(run: RunEntry) -> int:
    return load_phase(run.task_type).profile.position


def runs_to_continue(task: TaskFiles) -> Iterator[RunEntry]:
    """What `next` finishes before it starts anything new, the most pressing first. No detour holds up other work."""
    known = read_task(task)
    next_phase = known.workflow.next_recommended_phase
    yield from unfinished_runs(task, next_phase)
    yield from filter(waits, runs_on_route(task)[-1:])
    for last in known.runs[-1:]:
        in_the_way = next_phase in (None, last.task_type) and _is_detour(task, last)
        if in_the_way and (waits(last) or _could_end_otherwise(task, last)):
            yield last


def waits(run: RunEntry) -> bool:
    """Whether the run is waiting or under way, and was not abandoned."""
    return run.outcome in (RunOutcome.WAITING, RunOutcome.RUNNING) and not run.abandoned


def unfinished_runs(task: TaskFiles, task_type: str | None) -> list[RunEntry]:
    """The runs of the task's present phase that stopped with nothing to go on from: one a stage, the latest first."""
    current: dict[int | None, RunEntry] = {}
    for run in takewhile(lambda run: run.task_type == task_type, reversed(runs_on_route(task))):
        current.setdefault(run.stage, replace(run, outcome=true_outcome(task, run.outcome, run.stage)))
    stopped = (run for run in current.values() if run.outcome is not RunOutcome.RUNNING and not run.abandoned)
    return [run for run in stopped if _could_end_otherwise(task, run)]


def latest_unfinished(task: TaskFiles, runs: Sequence[RunEntry]) -> RunEntry | None:
    return next(resumable(task, runs), None)


def resumable(task: TaskFiles, runs: Sequence[RunEntry]) -> Iterator[RunEntry]:
    """The unfinished runs that the task has not left behind, the latest first."""
    for place, run in reversed(list(enumerate(runs))):
        left_behind = (_replaces(task, later, run) for later in runs[place + 1 :])
        if run.outcome is not RunOutcome.COMPLETED and not any(left_behind):
            yield run


def _is_detour(task: TaskFiles, run: RunEntry) -> bool:
    with suppress(Damaged):  # the way out of a damaged run is to start another
        return read_manifest(task.run(run.task_type, run.seq)).detour_from is not None
    return False


def _could_end_otherwise(task: TaskFiles, run: RunEntry) -> bool:
    """Whether resuming the run could change its result."""
    if run.published and run.outcome is RunOutcome.FAILED:  # unless the user has overruled it since
        raised = {each.id for each in read_record(task.run(run.task_type, run.seq).record).clarification_items}
        answers = (each.answer for each in QuestionLedger(task).all() if each.id in raised)
        return any(answer and answer.disposition is Disposition.ACCEPT_RISK for answer in answers)
    return not run.published or (run.outcome is RunOutcome.INCONCLUSIVE and run.failed_calls > 0)


def _replaces(task: TaskFiles, later: RunEntry, run: RunEntry) -> bool:
    """Whether a later run supersedes this one: the same work begun again, or a later phase's result."""
    if later.task_type == run.task_type:
        return later.stage == run.stage and (_is_detour(task, run) or not _is_detour(task, later))
    same_work = None in (run.stage, later.stage) or run.stage == later.stage
    return 0 < position_of(run) < position_of(later) and same_work and later.published and not _is_detour(task, later)
