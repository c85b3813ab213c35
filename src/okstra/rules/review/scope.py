"""Which files of a change are reviewed, and how a diff too large for one call is divided."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from okstra.model.diff import FileChange
from okstra.model.evidence import Files
from okstra.rules.text import split_by_size

# With the prompt around it, a part stays well inside the smallest context window among the providers.
CHARACTERS_A_PART = 200_000

_GENERATED_NAMES = (
    *("*.lock", "*-lock.json", "*-lock.yaml", "*.lockb", "npm-shrinkwrap.json", "go.sum"),
    *("*.min.js", "*.min.css", "*.js.map", "*.css.map", "*.pb.go", "*_pb2.py", "*_pb2.pyi"),
)
_GENERATED_HEADER = re.compile(r"@generated|generated\b.{0,80}\bdo not (edit|modify)", re.IGNORECASE)


def reasons_to_skip(changes: Sequence[FileChange], base: Files, paths: Sequence[str]) -> dict[str, str]:
    """Why each file that is left out is. A change of generated files alone is reviewed, not waved through."""
    marked = _marked_as_generated(base.text(".gitattributes") or "")
    reasons = {change.path: reason for change in changes if (reason := _reason(change, base, marked, paths))}
    if len(reasons) == len(changes):
        return {path: reason for path, reason in reasons.items() if reason != "generated"}
    return reasons


def parts_of(changes: Sequence[FileChange]) -> list[str]:
    pieces = [piece for change in changes for piece in _pieces(change.patch)]
    return ["".join(part) for part in split_by_size(pieces, len, CHARACTERS_A_PART)]


def excerpt_of(changes: Sequence[FileChange]) -> str:
    """As much of a diff as one prompt can carry."""
    return next(iter(parts_of(changes)), "")


def _reason(change: FileChange, base: Files, marked: Sequence[str], paths: Sequence[str]) -> str | None:
    """Only the base can declare a file generated; otherwise a change could hide itself."""
    if paths and not any(path in (".", change.path) or change.path.startswith(f"{path}/") for path in paths):
        return "outside --path"
    if change.binary:
        return "binary"
    name = change.path.rpartition("/")[2]
    by_name = any(
        fnmatchcase(change.path if "/" in each else name, each.lstrip("/")) for each in (*_GENERATED_NAMES, *marked)
    )
    return "generated" if by_name or _GENERATED_HEADER.search((base.text(change.path) or "")[:300]) else None


def _marked_as_generated(attributes: str) -> list[str]:
    rules = (line.split() for line in attributes.splitlines() if not line.startswith("#"))
    return [rule[0] for rule in rules if {"linguist-generated", "linguist-generated=true"} & set(rule[1:])]


def _pieces(patch: str) -> Iterator[str]:
    """A file's patch, cut between lines where it is too long; each piece names the file again."""
    if len(patch) <= CHARACTERS_A_PART:
        yield patch
        return
    header, room = patch.partition("\n")[0], CHARACTERS_A_PART - 1000
    lines = re.findall(rf"[^\n]{{0,{room}}}\n|[^\n]{{1,{room}}}", patch)
    for number, piece in enumerate(split_by_size(lines, len, room)):
        yield (f"{header} (continued)\n" if number else "") + "".join(piece)
