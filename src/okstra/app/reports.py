"""The views of a record."""

from pathlib import Path

from okstra.lead.finalize import close
from okstra.lead.views import html_of, markdown_of, view_path
from okstra.model.errors import Refused
from okstra.phases import load_phase
from okstra.report.sarif import render_sarif
from okstra.store.catalog import read_catalog, short_name
from okstra.store.files import write_file
from okstra.store.layout import Project, RunFiles, TaskFiles
from okstra.store.runs import read_record
from okstra.store.tasks import published_runs, read_task
from okstra.workspace.provenance import refuse_tracked_run


def latest_report(project: Project, task: TaskFiles | None) -> RunFiles:
    """Of that task, or of the task last run that has one."""
    tasks = [task] if task else [listing.task for listing in read_catalog(project).tasks]
    for candidate in tasks:
        for files in published_runs(candidate):
            return files
    if task:
        raise Refused(f"{short_name(task)} has no report yet.", f"`okstra status {short_name(task)}` shows why.")
    raise Refused(f"There is no report in {project.root} yet.", 'Make one with: okstra run "what goes wrong"')


def render(record_path: Path, view: str) -> str:
    record = read_record(record_path)
    if view == "json":
        return record_path.read_text(encoding="utf-8")
    if view == "sarif":
        return render_sarif(record)
    return _VIEWS[view](record_path, record, load_phase(record.header.task_type))


def page_with_forms(record_path: Path, post_to: str) -> str:
    """The HTML view, with forms that post their response to that address."""
    record = read_record(record_path)
    return html_of(record_path, record, load_phase(record.header.task_type), post_to=post_to)


def save(content: str, record_path: Path, view: str, output: Path | None) -> Path:
    """At `output`, or else beside the record."""
    path = (output or view_path(record_path, f".{view}")).resolve()
    if path == record_path.resolve() or path.is_dir():
        raise Refused(f"The view cannot be written over {path}.", "Name another file with --output.")
    write_file(path, content, sync=False)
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


_VIEWS = {"html": html_of, "md": markdown_of}
