"""Finding the team's rules: the files that an agent would have loaded to work on some paths.

The agents' own loading is off, so that every worker gets the same rules, from a commit that can be trusted.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from markdown_it import MarkdownIt

from okstra.model.code import Files
from okstra.model.diff import FileChange
from okstra.model.manifest import RuleFile
from okstra.text import one_line

_GLOSSARY = ".okstra/glossary.md"
_LONGEST_QUOTED = 40_000
_MOST_QUOTED = 100_000
_DEEPEST_IMPORT = 5
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")


class Conventions:
    """The rule files called `names` on the way to each of `paths`, outermost first, with all that they import."""

    def __init__(self, code: Files, names: Sequence[str], paths: Iterable[str]) -> None:
        self.files: list[RuleFile] = []
        self.warnings: list[str] = []
        self._code = code
        self._room = _MOST_QUOTED
        self._visited: set[str] = set()
        self._given: set[tuple[str, str]] = set()
        for folder in _folders_to(paths):
            for name in names if folder else (*names, _GLOSSARY):
                self._add(posixpath.join(folder, name), folder, ())

    def _add(self, path: str, folder: str, importers: tuple[str, ...]) -> None:
        if path in importers:
            cycle = " → ".join(one_line(name, 200) for name in (*importers[importers.index(path) :], path))
            self.warnings.append(
                f"Rule files import each other: {cycle}. Each is given once; to end the cycle, remove the last import."
            )
        if path in self._visited or len(importers) > _DEEPEST_IMPORT:
            return
        self._visited.add(path)
        text = (self._code.text(path) or "").strip()
        if not text or "\0" in text or (folder, text) in self._given:  # one is often a link to the other
            return
        self._given.add((folder, text))
        fits = len(text) <= min(_LONGEST_QUOTED, self._room)
        self._room -= len(text) if fits else 0
        self.files.append(RuleFile(name=path, text=text if fits else None, folder="" if importers else folder))
        for imported in dict.fromkeys(self._imports(path, text)):
            self._add(imported, folder, (*importers, path))

    def _imports(self, path: str, text: str) -> Iterator[str]:
        """The project's files that a rule file names with `@`. Any other name is a mention, or not ours to read."""
        for name in _names_after_at(text):
            spellings = (name, name.rstrip(".,;:!?)"))
            targets = (posixpath.normpath(posixpath.join(posixpath.dirname(path), each)) for each in spellings)
            if target := next((each for each in targets if self._code.text(each) is not None), None):
                yield target


def touched_by(changes: Sequence[FileChange]) -> list[str]:
    """The paths of the changed files, with those that any were moved from."""
    return [path for change in changes for path in (change.path, change.old_path) if path]


def _folders_to(paths: Iterable[str]) -> list[str]:
    """The root and every folder on the way to these paths. A path may itself be a folder."""
    places = [PurePosixPath(path).parts for path in paths if not path.startswith(("../", "/"))]
    folders = {parts[:depth] for parts in places for depth in range(len(parts) + 1)}
    return ["/".join(parts) for parts in sorted(folders | {()}, key=lambda parts: (len(parts), parts))]


def _names_after_at(markdown: str) -> Iterator[str]:
    """Each `@name` that stands outside code and comments."""
    for block in MarkdownIt().parse(markdown) if "@" in markdown else ():
        for span in block.children or ():
            if span.type == "text":
                yield from (name.replace("\\ ", " ") for name in _IMPORT.findall(span.content))
