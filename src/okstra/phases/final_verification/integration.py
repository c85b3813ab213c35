"""Bringing the settled stages of the approved plan together on the task's branch."""

from okstra.model.errors import Refused
from okstra.phases.implementation.progress import finished_stages
from okstra.phases.implementation_planning.approval import approved_plan
from okstra.rules.plan.stages import in_order
from okstra.rules.text import counted
from okstra.store.catalog import short_name
from okstra.store.layout import TaskFiles
from okstra.workspace.integration import Integration, integrate


def integrate_stages(task: TaskFiles) -> Integration:
    approved = approved_plan(task)
    finished = finished_stages(task, approved.plan)
    if not finished:
        raise Refused(
            f"No stage of {short_name(task)} is settled yet.", f"Implement one: okstra next {short_name(task)}"
        )
    ordered = [stage.number for stage in in_order(approved.plan.stages) if stage.number in finished]
    return integrate(task, ordered, base_branch=approved.snapshot.branch)


def remarks(integration: Integration) -> list[str]:
    moved = f"The base branch has moved on by {counted(integration.base_moved, 'commit')}, which this branch lacks."
    return [
        *(f"Your own commit is included: {commit}" for commit in integration.adopted),
        *([moved] if integration.base_moved else []),
        *(f"The worktree of stage {number} was kept: {why}." for number, why in integration.unreleased.items()),
    ]
