"""A record's pages, and the translation that they are drawn in, beside it on disk."""

from contextlib import suppress
from glob import escape
from pathlib import Path

from okstra.model.base import replace
from okstra.model.errors import Damaged
from okstra.model.manifest import Caveat
from okstra.report.blocks import Document
from okstra.report.document import describe
from okstra.report.html import draw_html
from okstra.report.language import ENGLISH, NOT_TRANSLATED, Language, Translation
from okstra.report.markdown import render_markdown
from okstra.report.record import Record
from okstra.run.phase import Phase
from okstra.store.files import read_model, serialised, write_file, write_model
from okstra.text import digest

_UNFIT = "The translation beside this record is damaged or was made for another record, so the report is in English."


def view_path(record_path: Path, extension: str) -> Path:
    return record_path.with_name(record_path.name.removesuffix(".json").removesuffix(".data") + extension)


def write_html(record_path: Path, record: Record, phase: Phase) -> None:
    write_file(view_path(record_path, ".html"), html_of(record_path, record, phase), sync=False)


def html_of(record_path: Path, record: Record, phase: Phase) -> str:
    return draw_html(*document_of(record_path, record, phase))


def document_of(record_path: Path, record: Record, phase: Phase) -> tuple[Document, Language]:
    record, language = _with_language(record_path, record)
    return describe(record, phase.section(record), language), language


def markdown_of(record_path: Path, record: Record, phase: Phase) -> str:
    record, language = _with_language(record_path, record)
    return render_markdown(record, phase.section(record), language)


def write_translation(record_path: Path, record: Record, language: Language) -> None:
    stored = Translation(
        language=language.tag, record_digest=digest(serialised(record)), phrases=dict(language.phrases)
    )
    write_model(view_path(record_path, f".i18n.{language.tag}.json"), stored)


def _with_language(record_path: Path, record: Record) -> tuple[Record, Language]:
    beside = sorted(record_path.parent.glob(escape(view_path(record_path, ".i18n.").name) + "*.json"))
    for path in beside:
        with suppress(Damaged):
            stored = read_model(path, Translation)
            if stored.record_digest == digest(record_path.read_bytes()):
                return record, Language(stored.language, stored.phrases)
    notes = [Caveat(kind=NOT_TRANSLATED, text=_UNFIT)] if beside else []
    return replace(record, caveats=[*record.caveats, *notes]), ENGLISH
