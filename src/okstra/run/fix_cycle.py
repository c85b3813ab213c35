"""Going back to an entry phase after a verification has failed: from the work that failed, or afresh."""

from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.model.manifest import Profile, RunOptions
from okstra.model.task import TaskManifest
from okstra.run.phase import load_phase, phase_names
from okstra.store.layout import TaskFiles
from okstra.store.tasks import read_task, update_task
from okstra.workspace.stages.branches import Branches


def in_fix_cycle(task: TaskFiles, profile: Profile, options: RunOptions) -> RunOptions:
    """Point an entry phase at the work that failed and its blockers, unless the user says no."""
    commit = _failed_commit(task)
    if options.fix_cycle and commit is None:
        raise Refused("There is no failed verification to continue from.", "Leave out --fix-cycle.")
    if commit is None or options.fix_cycle is False or not profile.is_entry:
        return options
    return replace(options, fix_cycle=True, base_ref=options.base_ref or _as_it_is_now(task, commit), uncommitted=False)


def _as_it_is_now(task: TaskFiles, failed: str) -> str:
    """The tip of the task's branch: the user may have added to it or rebased it, and new stages start there."""
    branch = Branches(task).task_branch()
    return branch.tip if branch and branch.tip != branch.base else failed


def starts_over(task: TaskFiles, profile: Profile, options: RunOptions) -> bool:
    return options.fix_cycle is False and profile.is_entry and _failed_commit(task) is not None


def start_over(task: TaskFiles, profile: Profile) -> list[str]:
    """Set the work that failed aside, with its plan, under the task's lock. Returns what the user should know."""
    phases = sorted(map(load_phase, phase_names()), key=lambda phase: phase.profile.position, reverse=True)
    notices = [notice for phase in phases for notice in phase.abandon(task)]
    update_task(task, lambda manifest: _back_at(manifest, profile))
    return notices


def _failed_commit(task: TaskFiles) -> str | None:
    return read_task(task).workflow.fix_cycle_commit if task.manifest.exists() else None


def _back_at(task: TaskManifest, profile: Profile) -> TaskManifest:
    runs = [
        replace(run, abandoned=True) if load_phase(run.task_type).profile.position >= profile.position else run
        for run in task.runs
    ]
    return replace(task, runs=runs).with_workflow(
        next_recommended_phase=profile.name, fix_cycle_commit=None, fix_cycle_blockers=[]
    )
