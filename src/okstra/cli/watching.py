"""Following a run: a live table at a terminal, and one line a checkpoint anywhere else."""

from collections.abc import Iterator
from contextlib import contextmanager

from okstra.cli.output import can_redraw, say
from okstra.model.events import Checkpoint, Event, Notice


class Watcher:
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
    if as_json or not can_redraw():
        watcher = Watcher(err=as_json)
    else:
        from okstra.cli.live_table import LiveTable

        watcher = LiveTable()
    try:
        yield watcher
    finally:
        watcher.pause()
