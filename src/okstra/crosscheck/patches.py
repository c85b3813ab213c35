"""Patches: from a model's edits to new file contents and a unified diff, and from several patches to one.

Everything is bytes, so line endings and text that is not UTF-8 stay as they were.
"""

import difflib
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import PurePosixPath
from typing import NamedTuple, Protocol

from okstra.crosscheck.answers import Edit
from okstra.text import one_line

_NOT_THE_PROJECTS = {".git", ".okstra"}
_LINE_END = rb"(?:\r\n|(?<!\r)\n)"
_NO_FINAL_NEWLINE = b"\n\\ No newline at end of file\n"


class Code(Protocol):
    """The files that edits are made to, by their paths from the project root."""

    def paths(self) -> Collection[str]: ...

    def content(self, path: str) -> bytes | None: ...

    def is_link(self, path: str) -> bool: ...


class BadPatch(Exception):
    """The edits cannot be made. Its text says why, as a sentence."""


@dataclass(frozen=True)
class Patch:
    """The files that a patch changes, as they are and as they become."""

    before: Mapping[str, bytes]
    """It lacks the files that the patch creates."""
    after: Mapping[str, bytes]

    def diff(self, context: int = 3) -> bytes:
        """A unified diff, which `git apply` takes in the project root."""
        return b"".join(line for path in sorted(self.after) for line in self._diff_of(path, context))

    @property
    def text(self) -> str:
        """The diff as text. Bytes that are not UTF-8 have no place in it, so it shows less context to avoid them."""
        for context in (3, 2, 1):
            if (text := self.diff(context).decode(errors="replace")).encode() == self.diff(context):
                break
        return text

    def _diff_of(self, path: str, context: int) -> Iterator[bytes]:
        name = path.encode() + b"\t" * (" " in path)  # a tab tells git where such a name ends
        names = (b"a/" + name if path in self.before else b"/dev/null", b"b/" + name)
        old, new = lines_of(self.before.get(path, b"")), lines_of(self.after[path])
        for line in difflib.diff_bytes(difflib.unified_diff, old, new, *names, n=context):
            yield line if line.endswith(b"\n") else line + _NO_FINAL_NEWLINE


@dataclass(frozen=True)
class Combined:
    """Several patches as one."""

    patch: Patch
    overlaps: Mapping[str, list[str]]
    """The patches that were left out, each with the earlier ones that change the same lines."""


class _Hunk(NamedTuple):
    """Lines that take the place of a range of a file's lines."""

    start: int
    end: int
    lines: tuple[bytes, ...]


def make_patch(edits: Sequence[Edit], code: Code) -> Patch:
    """Make the edits in order. An empty `find` creates a file; any other must match exactly once."""
    before: dict[str, bytes] = {}
    after: dict[str, bytes] = {}
    for edit in edits:
        path = _checked_path(edit.path, code, after)
        if path not in after and (content := code.content(path)) is not None:
            before[path] = after[path] = content
        after[path] = _edited(after.get(path), edit)
    changed = {path: content for path, content in after.items() if content != before.get(path)}
    if not changed:
        raise BadPatch("The patch changes nothing.")
    return Patch({path: before[path] for path in changed if path in before}, changed)


def combine(patches: Mapping[str, Patch]) -> Combined:
    """Join patches of the same code, by name and in order. A change that several make alike is made once."""
    taken: dict[str, dict[str, set[_Hunk]]] = {}
    overlaps = {}
    for name, patch in patches.items():
        hunks = {path: _hunks(patch.before.get(path, b""), content) for path, content in patch.after.items()}
        if rivals := [earlier for earlier, theirs in taken.items() if _overlap(hunks, theirs)]:
            overlaps[name] = rivals
        else:
            taken[name] = hunks
    before = {path: content for name in taken for path, content in patches[name].before.items()}
    after = {
        path: _with_hunks(before.get(path, b""), {hunk for hunks in taken.values() for hunk in hunks.get(path, ())})
        for path in sorted({path for hunks in taken.values() for path in hunks})
    }
    return Combined(Patch(before, after), overlaps)


def lines_of(content: bytes) -> list[bytes]:
    """The lines as git counts them, with their endings."""
    return io.BytesIO(content).readlines()


def _checked_path(given: str, code: Code, written: Collection[str]) -> str:
    path, name = PurePosixPath(given), repr(one_line(given, 80))
    if path.is_absolute() or ".." in path.parts:
        raise BadPatch(f"The patch names {name}, which is outside the project.")
    if not path.parts or not given.isprintable() or "\\" in given:
        raise BadPatch(f"The patch names {name}, which is no plain path.")
    if reserved := _NOT_THE_PROJECTS.intersection(part.lower() for part in path.parts):
        raise BadPatch(f"The patch names {name}, and may change nothing in {min(reserved)}.")
    if any(code.is_link(str(each)) for each in (path, *path.parents)):
        raise BadPatch(f"The patch names {name}, which is a link or lies behind one.")
    if any(other.startswith(f"{path}/") or str(path).startswith(f"{other}/") for other in (*code.paths(), *written)):
        raise BadPatch(f"The patch names {name}, which is a folder or lies inside a file.")
    return str(path)


def _edited(content: bytes | None, edit: Edit) -> bytes:
    """The file after one edit. Models write plain line ends, which stand for whichever the file has there."""
    name = repr(one_line(edit.path, 80))
    if not edit.find:
        if content:
            raise BadPatch(f"The patch does not apply: it creates {name}, which exists.")
        return edit.replace.encode() or b"\n"  # a unified diff cannot create a file that has no line
    if content is None:
        raise BadPatch(f"The patch does not apply: there is no file {name}.")
    pattern = re.compile(_LINE_END.join(map(re.escape, re.split(_LINE_END, edit.find.encode()))))
    if not (found := pattern.search(content)):
        raise BadPatch(f"The patch does not apply: the text to replace is not in {name}.")
    if pattern.search(content, found.start() + 1):
        raise BadPatch(f"The patch does not apply: the text to replace matches more than once in {name}.")
    nearby = re.search(_LINE_END, content[found.start() :]) or re.search(_LINE_END, content)
    replacement = re.sub(_LINE_END, nearby[0] if nearby else b"\n", edit.replace.encode())
    return content[: found.start()] + replacement + content[found.end() :]


def _hunks(before: bytes, after: bytes) -> set[_Hunk]:
    new = lines_of(after)
    steps = difflib.SequenceMatcher(None, lines_of(before), new).get_opcodes()
    return {_Hunk(start, end, tuple(new[first:last])) for kind, start, end, first, last in steps if kind != "equal"}


def _overlap(ours: Mapping[str, set[_Hunk]], theirs: Mapping[str, set[_Hunk]]) -> bool:
    """Whether two patches change the same line differently. An insertion also clashes with what it borders on."""
    pairs = (pair for path in ours.keys() & theirs.keys() for pair in product(ours[path], theirs[path]))
    for one, other in pairs:
        shared = min(one.end, other.end) - max(one.start, other.start)
        inserts = one.start == one.end or other.start == other.end
        if one != other and (shared > 0 or (shared == 0 and inserts)):
            return True
    return False


def _with_hunks(content: bytes, hunks: set[_Hunk]) -> bytes:
    lines = lines_of(content)
    for hunk in sorted(hunks, reverse=True):
        lines[hunk.start : hunk.end] = hunk.lines
    return b"".join(lines)
