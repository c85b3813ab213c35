"""Making and removing folders whose content okstra does not control."""

import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from okstra.model.code import BASE_FOLDER
from okstra.store.files import write_file

_SCRATCH_PREFIX = "okstra-tmp-"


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
    """A temporary folder. It is locked while in use, so that one which a kill has left can be told."""
    while True:
        folder = Path(tempfile.mkdtemp(prefix=_SCRATCH_PREFIX)).resolve()
        with _holding(folder) as held:
            if held and folder.exists():  # `okstra clean` may have come between making and locking it
                try:
                    yield folder
                finally:
                    remove(folder)
                return


def abandoned_folders() -> list[Path]:
    """This user's temporary folders whose process is dead."""
    return [folder for folder in sorted(Path(tempfile.gettempdir()).glob(f"{_SCRATCH_PREFIX}*")) if _is_free(folder)]


def discard_abandoned(folder: Path) -> bool:
    """Remove a temporary folder, unless it is in use after all."""
    with _holding(folder) as held:
        if held:
            remove(folder)
        return held


def _is_free(folder: Path) -> bool:
    with suppress(OSError):  # gone by now, or no folder
        if folder.lstat().st_uid == os.getuid():
            with _holding(folder) as held:
                return held
    return False


@contextmanager
def _holding(folder: Path) -> Iterator[bool]:
    """Lock the folder itself. False if another has it, or it is gone."""
    with ExitStack() as opened:
        try:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            opened.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = True
        except (BlockingIOError, FileNotFoundError):
            held = False
        yield held


def inside(root: Path, name: str) -> Path | None:
    """`root/name`, unless that is `root` itself or the way there leaves it, by `..` or through a link."""
    if "\0" in name:
        return None
    path = Path(os.path.normpath(root / name))
    held = root in path.parents and Path(os.path.realpath(path.parent)).is_relative_to(os.path.realpath(root))
    return path if held else None


def lay_out_base(workdir: Path, texts: Mapping[str, str]) -> None:
    """Write the files of before a change into a reader's folder. Others may be reading them meanwhile."""
    folder = workdir / BASE_FOLDER
    if texts and (folder.is_symlink() or folder.is_file()):
        folder.unlink(missing_ok=True)
    for name, text in texts.items():
        if path := inside(folder, name):
            write_file(path, text, sync=False)


def fingerprint(path: Path) -> str:
    """A value that changes whenever anyone touches the file."""
    try:
        facts = path.lstat()
    except OSError:
        return "absent"
    return f"{facts.st_size}:{facts.st_mtime_ns}:{facts.st_mode}"


def is_under(path: str, folders: Collection[str]) -> bool:
    """Whether a relative path is one of `folders`, or lies in one."""
    place = PurePosixPath(path)
    return bool(folders) and any(str(step) in folders for step in (place, *place.parents))
