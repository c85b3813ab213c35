"""A command's link to its user: who watches, who answers questions, and the signals that stop it."""

import asyncio
import signal
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from okstra.model.events import Event, EventSink
from okstra.model.questions import User

if TYPE_CHECKING:
    from okstra.agents.capacity import Capacity

T = TypeVar("T")

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _unwatched(event: Event) -> None:
    return None


@dataclass(frozen=True, kw_only=True)
class Session:
    """Where a command's events go, and whom it can ask."""

    watcher: EventSink = _unwatched
    user: User | None = None
    detach: bool = False
    """Leave the run to a background process, and return once that has taken it over."""
    capacity: "Capacity | None" = None
    """Slots and caps that it shares with other runs, in place of its own."""
    is_batch: bool = False


def until_stopped(work: Coroutine[Any, Any, T]) -> T:
    """Run `work`. Ctrl-C, `okstra cancel` and a closed terminal all cancel it, so it can end in good order."""

    async def guarded() -> T:
        task = asyncio.ensure_future(work)
        for stop in STOP_SIGNALS:
            if stop != signal.SIGHUP or signal.getsignal(stop) != signal.SIG_IGN:  # respect nohup
                asyncio.get_running_loop().add_signal_handler(stop, task.cancel)
        return await task

    try:
        return asyncio.run(guarded())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
