"""Bringing the settled stages of the approved plan together on the task's branch."""

from okstra.model.errors import Refused
from okstra.model.plan_record import PLANNING
from okstra.model.questions import User
from okstra.phases.implementation.missing import ask_about_missing_stages
from okstra.phases.implementation.progress import all_work, finished_stages
from okstra.phases.implementation_planning.approval import approved_plan
from okstra.rules.plan.stages import in_order
from okstra.rules.text import counted, first_few
from okstra.store.catalog import short_name
from okstra.store.layout import TaskFiles
from okstra.store.runs import read_manifest
from okstra.store.tasks import published_runs
from okstra.workspace.branches import Branch, Branches, branch_called
from okstra.workspace.integration import Integration, integrate
from okstra.workspace.registry import place_for, worktrees_folder


def integrate_stages(task: TaskFiles, user: User | None) -> Integration:
    plan = approved_plan(task).plan
    finished = finished_stages(task, plan)
    if not finished:
        raise Refused(
            f"No stage of {short_name(task)} is settled yet.", f"Implement one: okstra next {short_name(task)}"
        )
    Branches(task).restore_task_branch()
    ordered = [stage.number for stage in in_order(plan.stages) if stage.number in finished]
    ask_about_missing_stages(task, ordered, user)
    earlier = [Branch(work.branch, work.base_commit, work.commit) for work in all_work(task) if work.tag]
    return integrate(task, ordered, base_branch=base_branch(task), earlier=earlier)


def base_branch(task: TaskFiles) -> str | None:
    """The branch that the user was on, or named, when they planned. A fix cycle's plan was made on the task's own."""
    branches = Branches(task)
    own = branches.require_task_branch().name
    for manifest in map(read_manifest, published_runs(task, PLANNING)):
        named = manifest.options.base_ref
        branch = manifest.snapshot.branch or (branch_called(branches.repository, named) if named else None)
        if branch not in (None, own):
            return branch
    return None


def remarks(integration: Integration) -> list[str]:
    moved = f"The base branch has moved on by {counted(integration.base_moved, 'commit')}, which this branch lacks."
    return [
        *(f"Your own commit is included: {commit}" for commit in integration.adopted),
        *(
            f"The branch no longer has all that was settled by stage {number}: it differs in {first_few(files)}."
            for number, files in integration.altered.items()
        ),
        *(
            f"You decided not to merge stage {number} again, so the branch may lack its work."
            for number in integration.left_off
        ),
        *([moved] if integration.base_moved else []),
        *(
            f"The worktree of stage {number} was kept, at {_folder(integration.task, number)}: {why}."
            for number, why in integration.unreleased.items()
        ),
    ]


def _folder(task: TaskFiles, stage: int) -> str:
    """Not as an absolute path, since remarks go into prompts."""
    return f"$OKSTRA_HOME/{place_for(task, f'-stage-{stage}').relative_to(worktrees_folder().parent)}"
