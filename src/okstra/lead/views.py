"""A record's HTML page, beside it on disk."""

from pathlib import Path

from okstra.lead.phase import Phase
from okstra.model.record import Record
from okstra.store.files import write_file


def view_path(record_path: Path, extension: str) -> Path:
    return record_path.with_name(record_path.name.removesuffix(".json").removesuffix(".data") + extension)


def write_html(record_path: Path, record: Record, phase: Phase) -> None:
    from okstra.report.html import render_html

    write_file(view_path(record_path, ".html"), render_html(record, phase.section(record)), sync=False)
