"""How far an approved plan has been carried out."""

from okstra.model.plan import PlanBody
from okstra.phases.implementation.model import Implementation
from okstra.rules.plan.stages import stage_keys
from okstra.store.layout import TaskFiles
from okstra.store.runs import read_record
from okstra.store.stages import finished_keys
from okstra.store.tasks import published_runs


def finished_stages(task: TaskFiles, plan: PlanBody) -> set[int]:
    finished = finished_keys(task)
    return {number for number, key in stage_keys(plan.stages).items() if key in finished}


def all_work(task: TaskFiles) -> list[Implementation]:
    """Of every plan, the latest first."""
    results = (
        read_record(files.record).deliverable(Implementation) for files in published_runs(task, "implementation")
    )
    return [work for work in results if work]


def latest_work(task: TaskFiles, plan: PlanBody) -> dict[int, Implementation]:
    """The latest result of each of this plan's stages that has one."""
    keys, found = set(stage_keys(plan.stages).values()), dict[int, Implementation]()
    for work in all_work(task):
        if work.key in keys:
            found.setdefault(work.stage, work)
    return dict(sorted(found.items()))
