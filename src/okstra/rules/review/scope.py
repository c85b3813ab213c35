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
_ATTRIBUTES = {
    "linguist-generated": True,
    "linguist-generated=true": True,
    "-linguist-generated": False,
    "linguist-generated=false": False,
}

_Mark = tuple[str, bool]
"""A pattern, and whether the files that it matches are generated."""


def reasons_to_skip(changes: Sequence[FileChange], base: Files, paths: Sequence[str]) -> dict[str, str]:
    """Why each file that is left out is. A change of generated files alone is reviewed, not waved through."""
    marked = _marks(base.text(".gitattributes") or "")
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


def _reason(change: FileChange, base: Files, marked: Sequence[_Mark], paths: Sequence[str]) -> str | None:
    """Only the base can declare a file generated; otherwise a change could hide itself."""
    if paths and not any(path in (".", change.path) or change.path.startswith(f"{path}/") for path in paths):
        return "outside --path"
    if change.binary:
        return "binary"
    marks = [generated for pattern, generated in marked if _matches(change.path, pattern)]
    generated = marks[-1] if marks else _GENERATED_HEADER.search((base.text(change.path) or "")[:300])
    return "generated" if generated else None


def _marks(attributes: str) -> list[_Mark]:
    """As in git, the last that matches a file counts."""
    rules = (line.split() for line in attributes.splitlines() if not line.startswith("#"))
    stated = [(rule[0], _ATTRIBUTES[word]) for rule in rules for word in rule[1:] if word in _ATTRIBUTES]
    return [*((name, True) for name in _GENERATED_NAMES), *stated]


def _matches(path: str, pattern: str) -> bool:
    """A pattern without a slash is about the name alone, and only `**` reaches into folders."""
    if "/" not in pattern:
        return fnmatchcase(path.rpartition("/")[2], pattern)
    pattern = pattern.removeprefix("/")
    return fnmatchcase(path, pattern) and ("**" in pattern or path.count("/") == pattern.count("/"))


def _pieces(patch: str) -> Iterator[str]:
    """A file's patch, cut between lines where it is too long; each piece names the file again."""
    if len(patch) <= CHARACTERS_A_PART:
        yield patch
        return
    header, room = patch.partition("\n")[0], CHARACTERS_A_PART - 1000
    lines = re.findall(rf"[^\n]{{0,{room}}}\n|[^\n]{{1,{room}}}", patch)
    for number, piece in enumerate(split_by_size(lines, len, room)):
        yield (f"{header} (continued)\n" if number else "") + "".join(piece)
