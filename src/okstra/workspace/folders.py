"""Making and removing folders whose content okstra does not control."""

import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath


def remove(path: Path) -> None:
    """Remove a file, link or folder, even one with read-only parts. Links are never followed."""
    if path.is_symlink() or not path.is_dir():
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        _unlock(path)
        shutil.rmtree(path)


def remove_inside(root: Path, names: Iterable[str]) -> None:
    for name in names:
        if path := inside(root, name):
            remove(path)


def _unlock(folder: Path) -> None:
    folder.chmod(stat.S_IRWXU)
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            _unlock(Path(entry.path))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="okstra-")).resolve()
    try:
        yield folder
    finally:
        remove(folder)


def inside(root: Path, name: str) -> Path | None:
    """`root/name`, unless that is `root` itself or the way there leaves it, by `..` or through a link."""
    if "\0" in name:
        return None
    path = Path(os.path.normpath(root / name))
    held = root in path.parents and Path(os.path.realpath(path.parent)).is_relative_to(os.path.realpath(root))
    return path if held else None


def fingerprint(path: Path) -> str:
    """Enough to tell whether anyone has touched a file."""
    try:
        facts = path.lstat()
    except OSError:
        return "absent"
    return f"{facts.st_size}:{facts.st_mtime_ns}:{facts.st_mode}"


def is_under(path: str, folders: Collection[str]) -> bool:
    """Whether a relative path is one of `folders`, or lies in one."""
    place = PurePosixPath(path)
    return bool(folders) and any(str(step) in folders for step in (place, *place.parents))
