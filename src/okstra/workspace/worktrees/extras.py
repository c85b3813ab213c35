"""Copying dependencies that git does not track, such as `.venv` or `node_modules`, into a worktree."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from okstra.model.errors import Failed, Refused
from okstra.workspace.folders import inside, remove
from okstra.workspace.git import Git, GitFailed

# Where a virtual environment writes down absolute paths: its scripts, and editable installs.
_NAMING_PATHS = ("bin/*", *(f"lib/*/site-packages/{name}" for name in ("*.pth", "*.egg-link", "*editable*.py")))
_LARGEST_SCRIPT = 1_000_000
_VERSION_FILES = ("_version.py", "__version__.py", "version.py")


def version_files(root: Path) -> list[str]:
    """The modules that a build such as setuptools-scm wrote, and git ignores. Their package fails to import without.

    No other ignored module is taken unasked, since it may hold secrets, as a `local_settings.py` does.
    """
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    try:
        ignored = Git(root).fields(*listing, "--", *(f":(glob)**/{name}" for name in _VERSION_FILES))
    except GitFailed:  # a folder without git, whose snapshot has them already
        return []
    return [path for path in ignored if Path(path).name in _VERSION_FILES and (root / path).is_file()]


def find_synced(root: Path, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The configured paths that exist, in plain form, and a note on each that does not."""
    found, notes = [], []
    for name in names:
        path = inside(root, name)
        if not path or {".git", ".okstra"} & set(path.relative_to(root).parts):
            raise Refused(f"worktree-sync names {name!r}, which is not part of the project.", "Take it off the list.")
        if not path.exists():
            notes.append(f"{name} was not copied in (worktree-sync): the project has no such path.")
        elif not path.resolve().is_relative_to(root.resolve()):
            notes.append(f"{name} was not copied in (worktree-sync): it is a link that leaves the project.")
        else:
            found.append(path.relative_to(root).as_posix())
    return found, notes


def copy_extras(source: Path, target: Path, paths: Sequence[str], *, keep: frozenset[str] = frozenset()) -> None:
    """Copy `paths` from one checkout to another, so that nothing in them leads back. Those in `keep` stay as is."""
    for name in paths:
        if place := inside(target, name):
            copy_extra(source / name, place, source, target, keep)


def copy_extra(old: Path, new: Path, source: Path, target: Path, keep: frozenset[str] = frozenset()) -> None:
    """Copy one path into the checkout `target`. What leads to `source` in it then leads there."""
    try:
        new.parent.mkdir(parents=True, exist_ok=True)
        _Copier(source, target, keep).copy(old, new)
    except OSError as error:
        problem = f"Cannot copy {new.relative_to(target)} into {target}: {error}."
        raise Failed(problem, "Mend that, then try again.") from error


class _Copier:
    def __init__(self, source: Path, target: Path, keep: frozenset[str]) -> None:
        self.source, self.target = source, target
        self.keep = {target / path for path in keep}

    def copy(self, old: Path, new: Path) -> None:
        if new in self.keep:
            return
        if old.is_dir() and not old.is_symlink():
            self._copy_folder(old, new)
            return
        remove(new)
        if old.is_symlink():
            new.symlink_to(self._retargeted(old, new))
        elif old.is_file():
            shutil.copy2(old, new)

    def _copy_folder(self, old: Path, new: Path) -> None:
        if new.is_symlink() or not new.is_dir():
            remove(new)
            new.mkdir()
        for child in old.iterdir():
            if child.name != "__pycache__":  # compiled files name their old place in every traceback
                self.copy(child, new / child.name)
        if (new / "pyvenv.cfg").is_file():
            for file in _naming_paths(new):
                _rewrite(file, self.source, self.target)

    def _retargeted(self, old: Path, new: Path) -> str:
        goal = Path(os.path.normpath(old.parent / old.readlink()))
        if goal.is_relative_to(self.source):
            return os.path.relpath(self.target / goal.relative_to(self.source), new.parent)
        return str(goal)


def _naming_paths(environment: Path) -> Iterator[Path]:
    for pattern in _NAMING_PATHS:
        for file in environment.glob(pattern):
            if file.resolve() == file and file.is_file() and file.stat().st_size <= _LARGEST_SCRIPT:
                yield file


def _rewrite(file: Path, source: Path, target: Path) -> None:
    old = file.read_bytes()
    new = re.sub(re.escape(bytes(source)) + rb"""(?=[/"'\r\n]|$)""", lambda _: bytes(target), old)
    if new != old and b"\0" not in old:
        mode = file.stat().st_mode
        file.unlink()  # it may be read-only
        file.write_bytes(_with_safe_shebang(new, target))
        file.chmod(mode)


def _with_safe_shebang(script: bytes, target: Path) -> bytes:
    """The script with a start that is both shell and Python, since `#!` can hold no space or long path."""
    first, _, rest = script.partition(b"\n")
    if not first.startswith(b"#!" + bytes(target)) or (len(first) < 128 and b" " not in bytes(target)):
        return script
    return b"#!/bin/sh\n'''exec' \"" + first[2:].strip() + b'" "$0" "$@"\n\' \'\'\'\n' + rest
