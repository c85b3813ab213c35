"""Reading the records that a task's runs have published."""

from pathlib import Path

from okstra.report.record import D, Record
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_versioned
from okstra.store.tasks import read_task


def read_record(path: Path) -> Record:
    return read_versioned(path, Record, "A record is a run's final-report-*.data.json, as okstra wrote it.")


def latest_record(task: TaskFiles, task_type: str | None = None) -> Record | None:
    return next((read_record(files.record) for files in published_runs(task, task_type)), None)


def latest_deliverable(task: TaskFiles, task_type: str, kind: type[D]) -> D | None:
    """The latest deliverable of that task type, passing over runs that had no writer."""
    delivered = (read_record(files.record).deliverable(kind) for files in published_runs(task, task_type))
    return next(filter(None, delivered), None)


def published_runs(task: TaskFiles, task_type: str | None = None) -> list[RunFiles]:
    """The runs that have a record and still count, the latest first. Of a review's, its fixes only if asked for."""
    task_type = task_type or ("code-review" if task.is_review else None)
    runs = [run for run in read_task(task).runs if not run.abandoned] if task.manifest.exists() else []
    wanted = [run for run in reversed(runs) if run.published and task_type in (None, run.task_type)]
    return [task.run(run.task_type, run.seq) for run in wanted]
