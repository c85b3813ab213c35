"""The stages of a task that have been carried out."""

from okstra.model.base import Model
from okstra.store.layout import TaskFiles
from okstra.store.ledger import Ledger


class FinishedStage(Model):
    key: str
    """From `stage_keys`, so a later plan keeps the stage only if it and all beneath it are unchanged."""


def finished_stages(task: TaskFiles) -> Ledger[FinishedStage]:
    return Ledger(task.folder / "stages.jsonl", FinishedStage)


def finished_keys(task: TaskFiles) -> set[str]:
    return {stage.key for stage in finished_stages(task)}
