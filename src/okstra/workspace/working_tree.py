"""The user's folder as it is now, to check citations against. Nothing is written, and git is optional."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from okstra.store.text import decode
from okstra.workspace.git import Git, GitFailed, GitMissing
from okstra.workspace.uncommitted import LARGEST_NEW_FILE

_NOT_SOURCE = {".git", ".okstra", ".tox", ".venv", "__pycache__", "node_modules", "venv"}


class WorkingTree:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    def paths(self) -> Collection[str]:
        """What git ignores is left out, so that a copy in a build folder does not make a name ambiguous."""
        return list(self._listed(self._root, ""))

    def text(self, path: str) -> str | None:
        try:
            file = self._root / path
            if not file.is_file():
                return None
            file = file.resolve()
            if ".git" in file.relative_to(self._root).parts or file.stat().st_size > LARGEST_NEW_FILE:
                return None
            return decode(file.read_bytes())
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
        is_submodule = {entry.partition("\t")[2]: entry.startswith("160000") for entry in tracked}
        for path in [*is_submodule, *new]:
            if not is_submodule.get(path):
                yield from [prefix + path] * (path not in deleted)
            elif (folder / path / ".git").exists() and not (folder / path).is_symlink():
                yield from self._listed(folder / path, f"{prefix}{path}/")


def _walked(root: Path, prefix: str) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in _NOT_SOURCE]
        inside = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        yield from (prefix + inside + name for name in names)
