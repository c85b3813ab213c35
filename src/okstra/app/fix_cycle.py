"""Going back to an entry phase after a verification has failed."""

from okstra.model.errors import Refused
from okstra.model.manifest import RunOptions
from okstra.model.phase import Profile
from okstra.store.layout import TaskFiles
from okstra.store.tasks import read_task, update_task


def in_fix_cycle(task: TaskFiles, profile: Profile, options: RunOptions, *, dry_run: bool) -> RunOptions:
    """Unless the user says no, the phases up to the next plan look at the commit that failed and learn its blockers."""
    commit = read_task(task).workflow.fix_cycle_commit if task.manifest.exists() else None
    if options.fix_cycle and commit is None:
        raise Refused("There is no failed verification to continue from.", "Leave out --fix-cycle.")
    if commit is None or not profile.position or "fix_cycle" not in profile.options:
        return options
    if options.fix_cycle is not False:
        return options.but(fix_cycle=True, base_ref=options.base_ref or commit, uncommitted=False)
    if not dry_run:
        update_task(task, lambda manifest: manifest.with_workflow(fix_cycle_commit=None))
    return options
