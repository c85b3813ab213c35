"""Following a run: a live table at a terminal, and one line a checkpoint anywhere else."""

from collections.abc import Iterator
from contextlib import contextmanager

from okstra.cli.output import can_redraw, say
from okstra.model.events import Checkpoint, Event, Notice


class Watcher:
    """Prints a line for each checkpoint and notice."""

    def __init__(self, *, err: bool = False) -> None:
        self._err = err

    def __call__(self, event: Event) -> None:
        match event:
            case Checkpoint():
                say(f"PROGRESS: {event.id} {event.words}".rstrip(), err=self._err)
            case Notice():
                say(event.text, err=self._err)

    def pause(self) -> None:
        """Leave the screen to someone else until the next event."""


@contextmanager
def watcher_for(as_json: bool) -> Iterator[Watcher]:
    watcher = Watcher(err=as_json)
    if can_redraw() and not as_json:
        from okstra.cli.live_table import LiveTable

        watcher = LiveTable()
    try:
        yield watcher
    finally:
        watcher.pause()
