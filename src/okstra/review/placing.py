"""Where on a pull request's diff a finding can stand. A host refuses a comment on lines that are not in one hunk."""

from collections.abc import Iterator, Sequence
from posixpath import normpath
from typing import NamedTuple

from okstra.crosscheck.evidence import Evidence
from okstra.crosscheck.findings import Finding, Fix
from okstra.model.patch import DiffLine, read_patch
from okstra.model.secrets import REDACTED
from okstra.report.words import is_mended
from okstra.text import printable
from okstra.workspace.forges import FileDiff, Lines, without_commands

_LONGEST_SUGGESTION = 10_000


class Suggestion(NamedTuple):
    lines: Lines
    text: str
    """What takes their place, each line with its newline."""


class PullDiff:
    """A pull request's diff as its host shows it. `prefix` leads from the top of the repository to the project."""

    def __init__(self, files: Sequence[FileDiff], prefix: str) -> None:
        self._files, self._prefix = files, prefix

    def cited(self, finding: Finding) -> Lines | None:
        """The part in the diff of the first citation that has one."""
        return next((lines for place in finding.evidence for lines in self._shown(place)), None)

    def suggestion(self, finding: Finding) -> Suggestion | None:
        """Its verified patch, if one click would apply exactly that."""
        edit = _as_one_range(finding.fix) if finding.fix and is_mended(finding) else None
        if edit is None or not _survives_a_comment(edit.text):
            return None
        wanted = [(line.old, line.text) for line in edit.replaced]
        for file, hunk in self._hunks(edit.path, removed=False):
            lines = [line for line in hunk if wanted[0][0] <= line.new <= wanted[-1][0]]
            if [(line.new, line.text) for line in lines] == wanted:
                return Suggestion(_spanning(file, lines), edit.text)
        return None

    def _shown(self, place: Evidence) -> Iterator[Lines]:
        if place.line is None or place.status.wrong:
            return
        for file, hunk in self._hunks(place.path, removed=place.side == "base"):
            if lines := [line for line in hunk if place.line <= line.number <= (place.end_line or place.line)]:
                yield _spanning(file, lines)

    def _hunks(self, path: str, *, removed: bool) -> Iterator[tuple[FileDiff, list[DiffLine]]]:
        """Each hunk of a file: its removed lines, or else those that are there after the change."""
        path = normpath(self._prefix + path)
        for file in self._files:
            if path == file.path or (removed and path == file.old_path):
                for hunk in (hunk for patch in read_patch(file.hunks) for hunk in patch.hunks):
                    yield file, [line for line in hunk.lines if (line.sign == "-") == removed]


class _Edit(NamedTuple):
    path: str
    replaced: list[DiffLine]
    text: str


def _as_one_range(fix: Fix) -> _Edit | None:
    """A patch as one range of lines and their replacement. An insertion takes a neighbour along."""
    files = read_patch(fix.patch)
    if len(files) != 1 or len(files[0].hunks) != 1 or len({edit.path for edit in fix.edits}) > 1:
        return None
    lines = files[0].hunks[0].lines
    changed = [index for index, line in enumerate(lines) if line.sign != " "]
    start, end = changed[0], changed[-1] + 1
    if all(line.sign == "+" for line in lines[start:end]):
        start, end = (start - 1, end) if start else (start, end + 1)
    replaced, kept = ([line for line in lines[start:end] if line.sign != sign] for sign in "+-")
    # A suggestion can neither make a file, nor say how its last line ends.
    if not replaced or (kept and kept[-1].text.endswith("\n") != replaced[-1].text.endswith("\n")):
        return None
    return _Edit(files[0].path, replaced, "".join(line.text.removesuffix("\n") + "\n" for line in kept))


def _survives_a_comment(text: str) -> bool:
    """Whether it can stand in a comment unchanged, and do nothing there. One empty line would read as none."""
    is_whole = text == printable(text) and not any(part in text for part in (REDACTED, "\ufffd", "\r"))
    is_inert = text == without_commands(text) and "```" not in text
    return is_whole and is_inert and text != "\n" and len(text) <= _LONGEST_SUGGESTION


def _spanning(file: FileDiff, lines: Sequence[DiffLine]) -> Lines:
    last = lines[-1]
    return Lines(file, lines[0].number, last.number, last.sign == "-", last.old if last.sign == " " else None)
