"""Reading and changing a task's manifest."""

from collections.abc import Callable
from datetime import UTC, datetime

from okstra.model.brief import Brief
from okstra.model.record import D, Record
from okstra.model.task import TaskManifest
from okstra.store.files import write_file, write_model
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.locks import locked
from okstra.store.project import establish
from okstra.store.runs import read_record, read_versioned


def read_task(task: TaskFiles) -> TaskManifest:
    return read_versioned(task.manifest, TaskManifest, "Restore it from a backup, or move the task's folder away.")


def register(task: TaskFiles, brief: Brief, **fields: object) -> None:
    """Create the task or give it a new brief. `fields` are set in its manifest."""
    establish(task.project)
    now = datetime.now(UTC)
    with locked(task.lock_for("manifest")):
        blank = TaskManifest(task_key=task.key, title=brief.title, created_at=now, updated_at=now)
        manifest = read_task(task) if task.manifest.exists() else blank
        write_file(task.brief, brief.text)
        write_model(task.manifest, manifest.but(title=brief.title, related=brief.related, updated_at=now, **fields))


def update_task(task: TaskFiles, change: Callable[[TaskManifest], TaskManifest]) -> None:
    with locked(task.lock_for("manifest")):
        write_model(task.manifest, change(read_task(task)).but(updated_at=datetime.now(UTC)))


def published_runs(task: TaskFiles, task_type: str | None = None) -> list[RunFiles]:
    """The runs that have a record and still count, the latest first."""
    runs = [run for run in read_task(task).runs if not run.abandoned] if task.manifest.exists() else []
    wanted = [run for run in reversed(runs) if run.published and task_type in (None, run.task_type)]
    return [task.run(run.task_type, run.seq) for run in wanted]


def latest_record(task: TaskFiles, task_type: str | None = None) -> Record | None:
    return next((read_record(files.record) for files in published_runs(task, task_type)), None)


def latest_deliverable(task: TaskFiles, task_type: str, kind: type[D]) -> D | None:
    """Passes over runs that had no writer."""
    delivered = (read_record(files.record).deliverable(kind) for files in published_runs(task, task_type))
    return next(filter(None, delivered), None)
