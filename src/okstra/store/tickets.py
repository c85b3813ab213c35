"""How `okstra cancel` stops one task of a process that drives many, where a signal would stop them all."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from okstra.rules.text import digest
from okstra.store.files import write_file
from okstra.store.layout import TaskFiles, okstra_home


@contextmanager
def ticket_for(task: TaskFiles) -> Iterator[Callable[[], bool]]:
    """Held by such a process while it drives the task. Yields a way to see whether it was asked to stop."""
    ticket = _ticket(task, os.getpid())
    write_file(ticket, "", sync=False)
    try:
        yield lambda: ticket.exists() and ticket.stat().st_size > 0
    finally:
        ticket.unlink(missing_ok=True)


def ask_to_stop(task: TaskFiles, pid: int) -> bool:
    """False if that process holds no ticket."""
    try:
        with _ticket(task, pid).open("r+") as ticket:
            ticket.write("stop")
    except FileNotFoundError:
        return False
    return True


def _ticket(task: TaskFiles, pid: int) -> Path:
    return okstra_home() / "tickets" / f"{pid}-{digest(bytes(task.folder.resolve()))[:16]}"
