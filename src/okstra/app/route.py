"""A task's way through its phases: which runs move it on, which are detours, and which are left to finish."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from okstra.model.errors import Damaged
from okstra.model.phase import Profile
from okstra.model.questions import Disposition
from okstra.model.roster import Roster
from okstra.model.task import RunEntry, TaskManifest, Workflow
from okstra.model.words import RunOutcome
from okstra.phases import load_phase
from okstra.rules.tally import FINDINGS_ONLY
from okstra.store.catalog import true_outcome
from okstra.store.layout import TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_manifest, read_record
from okstra.store.tasks import read_task


def runs_towards(task: TaskFiles, next_phase: str | None) -> list[RunEntry]:
    """The task's runs, less those that led back to where it stood."""
    runs = (run for run in read_task(task).runs if run.verdict != FINDINGS_ONLY or run.task_type == next_phase)
    return [run for run in runs if not load_phase(run.task_type).profile.is_detour(next_phase)]


def unfinished_runs(task: TaskFiles, task_type: str | None) -> list[RunEntry]:
    """The runs of the task's present phase that stopped with nothing to go on from: one a stage, the latest first."""
    current: dict[int | None, RunEntry] = {}
    for run in takewhile(lambda run: run.task_type == task_type, reversed(runs_towards(task, task_type))):
        current.setdefault(run.stage, run.but(outcome=true_outcome(task, run.outcome, run.stage)))
    stopped = (run for run in current.values() if run.outcome is not RunOutcome.RUNNING)
    return [run for run in stopped if _could_end_otherwise(task, run)]


def _could_end_otherwise(task: TaskFiles, run: RunEntry) -> bool:
    if run.published and run.outcome is RunOutcome.FAILED:  # unless the user has overruled it since
        raised = {each.id for each in read_record(task.run(run.task_type, run.seq).record).clarification_items}
        answers = (each.answer for each in QuestionLedger(task).all() if each.id in raised)
        return any(answer and answer.disposition is Disposition.ACCEPT_RISK for answer in answers)
    return not run.published or (run.outcome is RunOutcome.INCONCLUSIVE and run.failed_calls > 0)


def latest_unfinished(runs: Sequence[RunEntry]) -> RunEntry | None:
    """Of those that the task has not left behind."""
    for place, run in reversed(list(enumerate(runs))):
        if run.outcome is not RunOutcome.COMPLETED and not any(_replaces(later, run) for later in runs[place + 1 :]):
            return run
    return None


def _replaces(later: RunEntry, run: RunEntry) -> bool:
    """The same work begun again does, and so does a later phase's result: resuming would take the task back."""
    if later.task_type == run.task_type:
        return later.stage == run.stage
    here, there = (load_phase(each.task_type).profile.position for each in (run, later))
    same_work = None in (run.stage, later.stage) or run.stage == later.stage
    return 0 < here < there and same_work and later.published and later.verdict != FINDINGS_ONLY


def leaves_the_brief(task: TaskManifest, profile: Profile) -> bool:
    """Whether the task keeps its brief, as it does on a side track, even when no phase follows its work."""
    has_work = any(load_phase(run.task_type).profile.position for run in task.runs)
    return profile.is_detour(task.workflow.next_recommended_phase) or (has_work and not profile.position)


def way_back(task: TaskFiles, known: TaskManifest, profile: Profile, roster: Roster) -> Workflow | None:
    """Where the task stands, for a run that leaves it there: a side track, or one with findings alone."""
    if profile.is_detour(known.workflow.next_recommended_phase):
        return known.workflow
    if profile.is_entry and roster.writer is None:
        return _way_back_of_unfinished(task, known) or known.workflow
    return None


def _way_back_of_unfinished(task: TaskFiles, known: TaskManifest) -> Workflow | None:
    """While such a run is unfinished the task points at it, and only its manifest says where the task stood."""
    for last in runs_towards(task, known.workflow.next_recommended_phase)[-1:]:
        if not last.published and last.task_type == known.workflow.next_recommended_phase:
            with suppress(Damaged):
                return read_manifest(task.run(last.task_type, last.seq)).detour_from
    return None
