"""Unified diffs: reading one line by line, and how much of one a record keeps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from okstra.model.base import replace
from okstra.model.diff import FileChange

KEPT_LINES, _KEPT_CHARACTERS = 25_000, 3_000_000
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class DiffLine(NamedTuple):
    sign: str
    """`+`, `-`, or a space for a line that stays."""
    old: int
    """Its number before the change. An added line has that of the line which it goes in front of."""
    new: int
    text: str
    """With its line ending, if it has one."""

    @property
    def number(self) -> int:
        return self.old if self.sign == "-" else self.new


class Hunk(NamedTuple):
    header: str
    lines: list[DiffLine]


@dataclass
class FilePatch:
    path: str
    hunks: list[Hunk] = field(default_factory=list)


def read_patch(patch: str) -> list[FilePatch]:
    """The files of a patch that have hunks. One that was cut short is read as far as it goes."""
    files: list[FilePatch] = []
    lines: list[DiffLine] = []
    old = new = old_end = new_end = 0
    path = ""
    for line in patch.removesuffix("\n").split("\n"):
        sign = line[:1] or " "
        if sign in " +-" and (old < old_end or new < new_end):
            lines.append(DiffLine(sign, old, new, f"{line[1:]}\n"))
            old, new = old + (sign != "+"), new + (sign != "-")
        elif sign == "\\" and lines:
            lines[-1] = lines[-1]._replace(text=lines[-1].text.removesuffix("\n"))
        elif line.startswith(("--- ", "+++ ")):
            path = _path(line[4:]) or path
        elif header := _HUNK.match(line):
            (old, old_end), (new, new_end), lines = _span(header[1], header[2]), _span(header[3], header[4]), []
            if not files or files[-1].path != path:
                files.append(FilePatch(path))
            files[-1].hunks.append(Hunk(line, lines))
    return files


def for_the_record(changes: Sequence[FileChange]) -> list[FileChange]:
    """The changes, with as much of their patches as a record keeps. The largest are the ones to be cut."""
    kept, lines, characters = list(changes), KEPT_LINES, _KEPT_CHARACTERS
    for index, change in sorted(enumerate(changes), key=lambda each: len(each[1].patch)):
        whole_lines = change.patch[:characters].split("\n")[:-1]  # half a line could hold half a secret
        patch = "".join(f"{line}\n" for line in whole_lines[:lines])
        lines, characters = lines - patch.count("\n"), characters - len(patch)
        kept[index] = replace(change, patch=patch)
    return kept


def lines_missing(change: FileChange) -> int:
    """How many of a file's added and removed lines its patch lacks."""
    hunks = f"\n{change.patch}".partition("\n@@ ")[2]
    return max(change.added + change.removed - hunks.count("\n+") - hunks.count("\n-"), 0)


def _span(start: str, length: str | None) -> tuple[int, int]:
    """A side's first line and the one after its last. An empty side is numbered by the line before it."""
    first = int(start) + (length == "0")
    return first, first + int(length or 1)


def _path(name: str) -> str:
    """The path in a header, which git quotes and escapes as C does if it is odd."""
    name = name.partition("\t")[0]
    if name.startswith('"'):
        name = name[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
    return "" if name == "/dev/null" else name.partition("/")[2]
