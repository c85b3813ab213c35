"""The ledger of stages: which plan's stage each branch was begun for, and whether it is settled."""

from okstra.model.base import Model
from okstra.planning.plan import PlanBody
from okstra.planning.rules.stages import stage_keys
from okstra.store.layout import TaskFiles
from okstra.store.ledger import Ledger


class StageState(Model):
    number: int
    key: str
    """From `stage_keys`, so a later plan keeps the stage only if it and all beneath it are unchanged."""
    settled_at: str | None = None
    """A commit."""
    blockers: list[str] = []
    """Why the last run left it open, for the next executor."""


def stage_ledger(task: TaskFiles) -> Ledger[StageState]:
    return Ledger(task.folder / "stages.jsonl", StageState)


def stage_states(task: TaskFiles) -> dict[int, StageState]:
    """The last entry of each stage, by its number."""
    return {state.number: state for state in stage_ledger(task)}


def finished_keys(task: TaskFiles) -> set[str]:
    """The keys of the settled stages."""
    return {state.key for state in stage_states(task).values() if state.settled_at}


def finished_stages(task: TaskFiles, plan: PlanBody) -> set[int]:
    """The numbers of this plan's stages that are settled."""
    finished = finished_keys(task)
    return {number for number, key in stage_keys(plan.stages).items() if key in finished}
