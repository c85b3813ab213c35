"""The private folder of each call in flight. It is away from the project, where other workers' answers lie."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from okstra.store.files import cannot_write
from okstra.store.layout import okstra_home
from okstra.store.locks import holder, locked
from okstra.text import digest

_LOCK = ".lock"


def scratch_of(log: Path) -> Path:
    """A call's folder, named after its log so that a resumed run finds what a crash left."""
    return okstra_home() / "scratch" / digest(bytes(log))[:16]


@contextmanager
def using_scratch(log: Path) -> Iterator[Path]:
    """Hold a call's folder, which is empty at first and removed afterwards."""
    folder = scratch_of(log)
    discard_scratch(folder)
    with ExitStack() as held:
        try:
            held.enter_context(locked(folder / _LOCK))
        except OSError as error:
            raise cannot_write(folder, error) from error
        held.callback(discard_scratch, folder)
        yield folder


def discard_scratch(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def abandoned_scratch() -> list[Path]:
    """The folders of calls whose run was killed."""
    folders = sorted(path for path in okstra_home().glob("scratch/*") if path.is_dir())
    return [folder for folder in folders if holder(folder / _LOCK) is None]
