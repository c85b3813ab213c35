"""Following a run at a terminal. It stands apart since rich is slow to import, and nothing else here needs it."""

from datetime import UTC, datetime

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from okstra.cli.output import say_wrapped
from okstra.cli.watching import Watcher
from okstra.model.events import CallState, Checkpoint, Event, Notice
from okstra.text import one_line

_STYLES = {"completed": "green", "running": "cyan", "queued": "dim"}
_STYLES |= dict.fromkeys(("waiting", "retrying", "stalled"), "yellow")
_STEPS_WITHOUT_CALLS = ("phase-7-persist", "user-confirm")
# The terminal echoes ^C after the last row. If that wrapped, the table would be redrawn a line too low.
_ROOM_FOR_CTRL_C = 3


class LiveTable(Watcher):
    """Redraws a row for each worker's latest call."""

    def __init__(self) -> None:
        self._console = Console()
        self._latest: dict[str, CallState] = {}
        self._tokens: dict[tuple[str, str], int] = {}
        self._live: Live | None = None

    def __call__(self, event: Event) -> None:
        match event:
            case CallState():
                self._show(event)
            case Notice():
                unfinished = [call for call in self._latest.values() if call.ended_at is None]
                self.pause()
                say_wrapped(event.text, indent=4)
                self._latest = {call.worker: call for call in unfinished}  # a silent worker would lose its row
            case Checkpoint() if event.id in _STEPS_WITHOUT_CALLS:
                self.pause()

    def pause(self) -> None:
        if self._live:
            self._live.stop()
            self._live, self._latest, self._tokens = None, {}, {}

    def _show(self, call: CallState) -> None:
        # New dicts, since rich draws from a thread of its own.
        self._latest = self._latest | {call.worker: call}
        if call.tokens is not None:
            self._tokens = self._tokens | {(call.worker, call.step): call.tokens}
        if self._live is None:
            self._live = Live(console=self._console, get_renderable=self._table, refresh_per_second=4)
            self._console.print()
            self._live.start()

    def _table(self) -> Table:
        table = Table(box=None, header_style="dim", pad_edge=False, width=self._console.width - _ROOM_FOR_CTRL_C)
        for title in ("Worker", "Model", "State"):
            table.add_column(title, no_wrap=True, max_width=18)
        table.add_column("Activity", no_wrap=True, ratio=1)
        for title in ("Time", "Tokens"):
            table.add_column(title, no_wrap=True, justify="right")
        for call in self._latest.values():
            table.add_row(*self._row(call))
        return table

    def _row(self, call: CallState) -> list[Text]:
        tokens = [count for (worker, _), count in self._tokens.items() if worker == call.worker]
        return [
            Text(one_line(call.worker)),
            Text(one_line(call.model)),
            Text("reused" if call.reused else call.state, _STYLES.get(call.state, "red")),
            Text(one_line(f"{call.step}: {call.activity}" if call.activity else call.step)),
            Text(_elapsed(call)),
            Text(f"{sum(tokens):,}" if tokens else "-"),
        ]


def _elapsed(call: CallState) -> str:
    if call.started_at is None:
        return ""
    minutes, seconds = divmod(int(((call.ended_at or datetime.now(UTC)) - call.started_at).total_seconds()), 60)
    return f"{minutes}:{seconds:02}"
