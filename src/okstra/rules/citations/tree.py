"""The files of one side, read and indexed only as far as citations need them."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import filterfalse

from okstra.model.evidence import Files
from okstra.rules.citations.source import Source
from okstra.rules.text import printable


class Tree:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._sources: dict[str, Source | None] = {}
        self._endings: dict[str, dict[str, list[str]]] = {}

    def source(self, path: str) -> Source | None:
        if path not in self._sources:
            text = self._files.text(path)
            self._sources[path] = None if text is None else Source(text)
        return self._sources[path]

    def exact(self, forms: Sequence[str]) -> str | None:
        return next(filter(self.source, forms), None)

    def ending_in(self, forms: Sequence[str]) -> list[str]:
        """The files whose path ends so, in whole names, for the first form that has any."""
        return next((paths for form in forms if (paths := self._ending_in(_composed(form)))), [])

    def spellings(self) -> list[str]:
        """Every path as it is stored, and as a model would write it where that differs."""
        return [*self._paths, *map(_composed, filterfalse(str.isascii, self._paths))]

    def _ending_in(self, ending: str) -> list[str]:
        name = ending.rpartition("/")[2]
        if name not in self._by_name:
            return []
        if name not in self._endings:
            self._endings[name] = _by_ending(self._by_name[name])
        return self._endings[name].get(ending, [])

    @cached_property
    def _paths(self) -> Collection[str]:
        return self._files.paths()

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in self._paths:
            name = path.rpartition("/")[2]
            by_name[name if name.isascii() else _composed(name)].append(path)
        return by_name


def _by_ending(paths: list[str]) -> dict[str, list[str]]:
    by_ending = defaultdict(list)
    for path in sorted(paths):
        if printable(path) == path:  # a name in no known encoding could not be stored
            names = _composed(path).split("/")
            for skipped in range(len(names)):
                by_ending["/".join(names[skipped:])].append(path)
    return by_ending


def _composed(path: str) -> str:
    """macOS writes accents and Hangul decomposed, and models write them composed."""
    return unicodedata.normalize("NFC", path)
