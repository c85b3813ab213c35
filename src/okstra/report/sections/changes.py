"""The files of a change."""

from collections.abc import Sequence

from okstra.model.blocks import Inline, Mono, Table, Verbatim
from okstra.model.diff import FileChange


def files_table(files: Sequence[FileChange]) -> Table:
    return Table(["File", "Change", "Lines"], list(map(_row, files)))


def _row(file: FileChange) -> list[Inline]:
    change: Inline = ["renamed from", Mono(file.old_path)] if file.old_path else file.status
    unread = "binary" if file.binary else file.left_out
    return [Mono(file.path), change, unread or Verbatim(f"+{file.added} −{file.removed}")]
