"""The user's folder as it is now, to check citations against. Nothing is written, and git is optional."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from okstra.store.files import decode_source
from okstra.workspace.git import Git, GitFailed, GitMissing, submodules_in

LARGEST_NEW_FILE = 50_000_000  # past this it is a data set or a dump that nobody thought to ignore
_NOT_SOURCE = {".git", ".okstra", ".tox", ".venv", "__pycache__", "node_modules", "venv"}


class WorkingTree:
    """The files of a folder, by their paths from its root."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    def paths(self) -> Collection[str]:
        """The files that git does not ignore, so that a copy in a build folder does not make a name ambiguous."""
        return list(self._listed(self._root, ""))

    def text(self, path: str) -> str | None:
        try:
            if not os.path.isfile(f"{self._root}/{path}"):  # noqa: PTH113 - most names are none, and a Path is slow
                return None
            file = (self._root / path).resolve()
            if ".git" in file.relative_to(self._root).parts or file.stat().st_size > LARGEST_NEW_FILE:
                return None
            return decode_source(file.read_bytes())
        except (OSError, ValueError):  # unreadable, no valid name, or outside the root
            return None

    def _listed(self, folder: Path, prefix: str) -> Iterator[str]:
        git = Git(folder)
        try:
            tracked = git.fields("ls-files", "-z", "--stage")
            new = git.fields("ls-files", "-z", "--others", "--exclude-standard")
            deleted = set(git.fields("ls-files", "-z", "--deleted"))
        except (GitFailed, GitMissing):
            tracked, new, deleted = [], [], set()
        if not tracked and not new:
            yield from _walked(folder, prefix)
        submodules = submodules_in(tracked)
        paths = dict.fromkeys([entry.partition("\t")[2] for entry in tracked] + new)
        yield from [prefix + path for path in paths if path not in deleted and path not in submodules]
        for path in sorted(submodules):
            if (folder / path / ".git").exists() and not (folder / path).is_symlink():
                yield from self._listed(folder / path, f"{prefix}{path}/")


def _walked(root: Path, prefix: str) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in _NOT_SOURCE]
        inside = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        yield from (prefix + inside + name for name in names)
