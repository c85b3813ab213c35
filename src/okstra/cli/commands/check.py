"""`okstra check`."""

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from okstra.cli import options
from okstra.cli.output import say, say_json

if TYPE_CHECKING:
    from okstra.crosscheck.check import Checked

_CANDIDATES_SHOWN = 5


@click.command(epilog="Example: okstra check review.md --rev main")
@click.argument("file")
@click.option("--rev", metavar="REV", help="Check against this commit, not the working tree.")
@options.project_root
@options.as_json
def command(file: str, rev: str | None, project_root: Path | None, as_json: bool) -> int:
    """Check the citations in a text against the code.

    FILE is a review, a log, a stack trace or any other text; - reads standard input. A code block that directly
    follows a citation is its quote. No model is called. Exits with 1 if a citation is missing or a mismatch.
    """
    from okstra.crosscheck.check import check_text
    from okstra.store.files import decode, read_text
    from okstra.store.project import find_root

    gc.disable()  # it would search ever more results for garbage, and the process is about to end
    text = read_text(Path(file), "the text") if file != "-" else decode(sys.stdin.buffer.read() if sys.stdin else b"")
    checked = check_text(text, find_root(project_root), rev)
    if as_json:
        say_json({"citations": [each.as_json() for each in checked]}, indent=None)  # indenting is slow
    else:
        say("\n".join([*map(_row, checked), _summary(checked)]))
    return int(any(each.evidence.status.wrong for each in checked))


def _row(checked: "Checked") -> str:
    found = checked.evidence
    notes = [f"cited as {found.claimed.label}"] if found.claimed else []
    if found.status == "mismatch":
        notes.append("the quote is not in the file" if found.quote else "the file has no such line")
    elif found.status == "missing":
        notes.append("the name fits several files" if found.candidates else "no such file in the project")
    row = f"{found.status:<10} {found.label}" + (f"  ({'; '.join(notes)})" if notes else "")
    candidates = found.candidates[:_CANDIDATES_SHOWN] + ["…"] * (len(found.candidates) > _CANDIDATES_SHOWN)
    return "\n".join([row, *(f"{'':<13}{path}" for path in candidates)])


def _summary(checked: "list[Checked]") -> str:
    from okstra.crosscheck.evidence import EvidenceStatus
    from okstra.text import counted

    statuses = [each.evidence.status for each in checked]
    counts = [f"{statuses.count(status):,} {status}" for status in EvidenceStatus if status in statuses]
    return f"\n{counted(len(checked), 'citation')}: {', '.join(counts)}." if checked else "No citations found."
