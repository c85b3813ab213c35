"""The kind of work that a task is, for later phases."""

from okstra.phases.requirements_discovery.model import Discovery, WorkKind
from okstra.store.layout import TaskFiles
from okstra.store.tasks import latest_deliverable, published_runs


def work_kind(task: TaskFiles) -> WorkKind:
    """What discovery found. A task that skipped it is a bug if a failure was analysed, and otherwise a feature."""
    if discovery := latest_deliverable(task, "requirements-discovery", Discovery):
        return discovery.work_kind
    return WorkKind.BUG if published_runs(task, "error-analysis") else WorkKind.FEATURE
