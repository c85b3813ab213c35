"""What commands do with a published record: find it, render it, save it, close its run again, give its schema."""

from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, create_model

from okstra.model.errors import Damaged, Refused
from okstra.model.manifest import RunManifest
from okstra.model.questions import Response
from okstra.model.task import TaskManifest
from okstra.report.record import Record
from okstra.report.sarif import render_sarif
from okstra.run.phase import load_phase, phase_names
from okstra.run.publish import close
from okstra.run.published import read_record
from okstra.run.views import html_of, markdown_of, view_path
from okstra.store.catalog import Catalog, Listing, find_task, listing_of, read_catalog, short_name
from okstra.store.files import write_output
from okstra.store.layout import Project, RunFiles, TaskFiles
from okstra.store.tasks import read_task
from okstra.workspace.git.provenance import refuse_tracked_run


class LatestReport(NamedTuple):
    record: Path
    warning: str | None
    """Set when a later run has no report, so that this one cannot pass for its result."""


def latest_report(project: Project, name: str | None) -> LatestReport:
    """Find the latest report of the named task, or of the task or review last run that has one."""
    catalog = Catalog([listing_of(find_task(project, name))], []) if name else read_catalog(project)
    for listing in catalog.tasks:
        for run in reversed(read_task(listing.task).runs):
            if run.published:
                return LatestReport(listing.task.run(run.task_type, run.seq).record, _if_outdated(catalog.tasks[0]))
    if catalog.unreadable:
        raise Damaged(catalog.unreadable[0].problem)
    if catalog.tasks:
        name = name or short_name(catalog.tasks[0].task)
        raise Refused(f"{name} has no report yet.", f"`okstra status {name}` shows why.")
    raise Refused(f"There is no report in {project.root} yet.", 'Make one with: okstra run "what goes wrong"')


def render(record_path: Path, view: str) -> str:
    """Render a record as `json`, `sarif`, `html` or Markdown."""
    record = read_record(record_path)
    if view == "json":
        return record_path.read_text(encoding="utf-8")
    if view == "sarif":
        return render_sarif(record)
    return (html_of if view == "html" else markdown_of)(record_path, record, load_phase(record.header.task_type))


def save(content: str, record_path: Path, view: str, output: Path | None) -> Path:
    """Write a view at `output`, or else beside the record."""
    path = (output or view_path(record_path, f".{view}")).absolute()
    if path.resolve() == record_path.resolve() or path.is_dir():
        raise Refused(f"The view cannot be written over {path}.", "Name another file with --output.")
    write_output(path, content)
    return path


def finalize_again(task: TaskFiles) -> RunFiles:
    """Repeat the closing steps of the task's latest run that wrote a record."""
    for entry in reversed(read_task(task).runs):
        files = task.run(entry.task_type, entry.seq)
        if files.record.exists():
            refuse_tracked_run(files)
            close(files, load_phase(entry.task_type), read_record(files.record))
            return files
    raise Refused(f"{short_name(task)} has no record to finalize.", f"Go on with: okstra resume {short_name(task)}")


def json_schema(name: str) -> dict[str, Any]:
    models: dict[str, type[BaseModel]] = {
        "run-manifest": RunManifest,
        "task-manifest": TaskManifest,
        "response": Response,
    }
    model = models.get(name) or _record_with_deliverables()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}


def _if_outdated(last_run: Listing) -> str | None:
    latest = last_run.latest
    if latest is None or latest.published:
        return None
    which = f"{short_name(last_run.task)}, {latest.task_type} {latest.seq}"
    return f"This is the report of an earlier run. The latest ({which}: {latest.outcome}) has none."


def _record_with_deliverables() -> type[BaseModel]:
    fields: dict[str, Any] = {
        name.replace("-", "_"): (load_phase(name).deliverable_type | None, None) for name in phase_names()
    }
    return create_model("Record", __base__=Record, **fields)
