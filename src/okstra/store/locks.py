"""Locks that the kernel frees when their holder dies, so that a lock also tells whether a run is alive."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO

from okstra.model.errors import OkstraError, Refused
from okstra.store.files import make_folder, write_file
from okstra.store.layout import TaskFiles, okstra_home
from okstra.text import digest

# `holder` takes a lock for an instant to test it, which must not be mistaken for a rival.
_PATIENCE_SECONDS = 0.2


@contextmanager
def locked(path: Path, busy: OkstraError | None = None) -> Iterator[int]:
    """Hold the lock. If another holds it, wait, or raise `busy` where one is given.

    Yields its file descriptor. A child that inherits that holds the lock too, even if this process dies.
    """
    make_folder(path.parent)
    with path.open("a") as file:
        if busy is None:
            fcntl.flock(file, fcntl.LOCK_EX)
        elif not wait_until(lambda: _take(file, fcntl.LOCK_EX), _PATIENCE_SECONDS):
            raise busy
        file.truncate(0)
        os.write(file.fileno(), str(os.getpid()).encode())
        yield file.fileno()


def holder(path: Path) -> int | None:
    """The process id of whoever holds the lock; 0 if it has not written that down yet."""
    try:
        with path.open() as file:
            return None if _take(file, fcntl.LOCK_SH) else int(file.read() or 0)
    except FileNotFoundError:
        return None


def drivers(task: TaskFiles) -> set[int]:
    """The processes that are at work on the task, if only to prepare a run or to wait for a limit."""
    return {pid for lock in (task.lock(), task.going_on_lock, *task.stage_locks()) if (pid := holder(lock))}


def going_on(task: TaskFiles) -> AbstractContextManager[object]:
    """Show other processes that the task needs nobody, even while none of its runs is under way."""
    if holder(task.going_on_lock) is not None:
        return nullcontext()
    return locked(task.going_on_lock, Refused(f"{task.id} is already running."))


def wait_until(holds: Callable[[], bool], seconds: float) -> bool:
    """Poll until `holds` is true; False if the time ran out. A lock cannot be waited for with a deadline."""
    give_up = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > give_up:
            return False
        time.sleep(0.01)
    return True


@contextmanager
def ticket_for(task: TaskFiles) -> Iterator[Callable[[], bool]]:
    """Mark the task as driven by a process that drives others too. Yields a test of whether it was asked to stop."""
    ticket = _ticket(task, os.getpid())
    write_file(ticket, "", sync=False)
    try:
        yield lambda: ticket.exists() and ticket.stat().st_size > 0
    finally:
        ticket.unlink(missing_ok=True)


def ask_to_stop(task: TaskFiles, pid: int) -> bool:
    """Ask that process to stop driving the task. False if it holds no ticket."""
    try:
        with _ticket(task, pid).open("r+") as ticket:
            ticket.write("stop")
    except FileNotFoundError:
        return False
    return True


def _take(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _ticket(task: TaskFiles, pid: int) -> Path:
    return okstra_home() / "tickets" / f"{pid}-{digest(bytes(task.folder.resolve()))[:16]}"
