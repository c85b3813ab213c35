"""Finding the team's rules: the files that an agent would have loaded to work on some paths.

The agents' own loading is off, so that every worker gets the same rules, from a commit that can be trusted.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from markdown_it import MarkdownIt

from okstra.model.diff import FileChange
from okstra.model.manifest import RuleFile
from okstra.text import one_line
from okstra.workspace.git.snapshots import SnapshotFiles

_GLOSSARY = ".okstra/glossary.md"
_LONGEST_QUOTED = 40_000
_MOST_QUOTED = 100_000
_DEEPEST_IMPORT = 5
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")


class Conventions:
    """The rule files called `names` on the way to each of `paths`, outermost first, with all that they import.

    The way starts at the top of the repository, which in a monorepo lies above the project.
    """

    def __init__(self, code: SnapshotFiles, names: Sequence[str], paths: Iterable[str]) -> None:
        self.files: list[RuleFile] = []
        self.texts: list[str] = []
        """Each one's whole text, quoted or not."""
        self.warnings: list[str] = []
        self._code = code
        self._room = _MOST_QUOTED
        self._visited: set[str] = set()
        self._given: set[tuple[str, str]] = set()
        self._root = code.prefix.rstrip("/")
        inside = (code.prefix + path for path in paths if not path.startswith(("../", "/")))
        for folder in _folders_to([self._root, *inside]):
            for name in (*names, _GLOSSARY) if folder == self._root else names:
                self._add(posixpath.join(folder, name), folder, ())

    def _add(self, path: str, folder: str, importers: tuple[str, ...]) -> None:
        if path in importers:
            files = (*importers[importers.index(path) :], path)
            cycle = " → ".join(one_line(self._from_root(each), 200) for each in files)
            self.warnings.append(
                f"Rule files import each other: {cycle}. Each is given once; to end the cycle, remove the last import."
            )
        if path in self._visited or len(importers) > _DEEPEST_IMPORT:
            return
        self._visited.add(path)
        whole = self._code.text_from_top(path) or ""
        text = whole.strip()
        if not text or "\0" in text or (folder, text) in self._given:  # one is often a link to the other
            return
        self._given.add((folder, text))
        fits = len(text) <= min(_LONGEST_QUOTED, self._room)
        self._room -= len(text) if fits else 0
        within = folder.removeprefix(self._code.prefix) if folder.startswith(self._code.prefix) else ""
        name = self._from_root(path)
        self.files.append(RuleFile(name=name, text=text if fits else None, folder="" if importers else within))
        self.texts.append(whole)
        for imported in dict.fromkeys(self._imports(path, text)):
            self._add(imported, folder, (*importers, path))

    def _from_root(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self._root}")

    def _imports(self, path: str, text: str) -> Iterator[str]:
        """The repository's files that a rule file names with `@`. Any other name is a mention, or not ours to read."""
        for name in _names_after_at(text):
            spellings = (name, name.rstrip(".,;:!?)"))
            targets = (posixpath.normpath(posixpath.join(posixpath.dirname(path), each)) for each in spellings)
            if target := next((each for each in targets if self._code.text_from_top(each) is not None), None):
                yield target


def touched_by(changes: Sequence[FileChange]) -> list[str]:
    """The paths of the changed files, with those that any were moved from."""
    return [path for change in changes for path in (change.path, change.old_path) if path]


def _folders_to(paths: Iterable[str]) -> list[str]:
    """The top and every folder on the way to these paths. A path may itself be a folder."""
    places = [PurePosixPath(path).parts for path in paths]
    folders = {parts[:depth] for parts in places for depth in range(len(parts) + 1)}
    return ["/".join(parts) for parts in sorted(folders, key=lambda parts: (len(parts), parts))]


def _names_after_at(markdown: str) -> Iterator[str]:
    """Each `@name` that stands outside code and comments."""
    for block in MarkdownIt().parse(markdown) if "@" in markdown else ():
        for span in block.children or ():
            if span.type == "text":
                yield from (name.replace("\\ ", " ") for name in _IMPORT.findall(span.content))
