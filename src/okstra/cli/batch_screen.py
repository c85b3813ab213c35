"""Following a batch, and summing it up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from okstra.cli.output import can_redraw, say, say_json, say_table, say_wrapped
from okstra.model.events import Event, Notice
from okstra.model.words import RunOutcome
from okstra.run.batch import BatchResult, Row
from okstra.run.outcome import GATE_FAILED
from okstra.text import counted, first_few, one_line

_TO_MEND = (RunOutcome.REFUSED, RunOutcome.FAILED)


class BatchLines:
    """Prints a line for each brief that ends."""

    def __init__(self, total: int, *, err: bool = False) -> None:
        self._total, self._err = total, err
        self._ended: dict[Path, str] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice):
            say(event.text, err=self._err)

    def ended(self, row: Row) -> None:
        self._ended[row.brief] = _state(row)
        self._show(row)

    def _show(self, row: Row) -> None:
        say(f"[{len(self._ended)}/{self._total}] {one_line(str(row.brief))}: {_state(row)}", err=self._err)

    def close(self) -> None:
        say(err=self._err)


class BatchProgressBar(BatchLines):
    def __init__(self, total: int) -> None:
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

        super().__init__(total)
        columns = (BarColumn(24), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}"))
        self._bar = Progress(*columns, transient=True, refresh_per_second=2)
        self._task = self._bar.add_task("", total=total)
        self._bar.start()

    def __call__(self, event: Event) -> None:
        self._bar.stop()
        super().__call__(event)
        self._bar.start()

    def _show(self, row: Row) -> None:
        self._bar.update(self._task, completed=len(self._ended), description=_tally(self._ended.values()))

    def close(self) -> None:
        self._bar.stop()


@contextmanager
def following(total: int, as_json: bool) -> Iterator[BatchLines]:
    screen = BatchProgressBar(total) if can_redraw() and not as_json else BatchLines(total, err=as_json)
    try:
        yield screen
    finally:
        screen.close()


def show_json(result: BatchResult) -> None:
    say_json({"calls": result.calls, "briefs": [_as_json(row) for row in result.rows]})


def _as_json(row: Row) -> dict[str, object]:
    more = {"exitCode": row.exit_code, "skipped": row.skipped, "problem": row.problem}
    return {"brief": str(row.brief), **row.summary, **more}


def show_summary(result: BatchResult) -> None:
    rows = result.rows
    say_table(("Brief", "Outcome", "Findings", "Failed calls"), [_cells(row) for row in rows], left=2)
    for problem, briefs in _by_problem(rows).items():
        say(f"\n{first_few(briefs)}:", bold=True)
        say_wrapped(problem, first="  ")
    say()
    say_wrapped(f"{counted(len(rows), 'brief')}: {_tally(map(_state, rows))}. {counted(result.calls, 'call')} made.")
    for line in _advice(result):
        say_wrapped(line)


def _cells(row: Row) -> list[object]:
    return [row.brief, _state(row), "-" if row.findings is None else row.findings, row.failed_calls or ""]


def _state(row: Row) -> str:
    state = "gate failed" if row.exit_code == GATE_FAILED.exit_code else str(row.outcome)
    return f"{state} earlier" if row.skipped else state


def _tally(states: Iterable[str]) -> str:
    return ", ".join(f"{count} {state}" for state, count in Counter(states).most_common())


def _by_problem(rows: list[Row]) -> dict[str, list[Path]]:
    briefs = defaultdict(list)
    for row in rows:
        if row.problem:
            briefs[row.problem].append(row.brief)
    return briefs


def _advice(result: BatchResult) -> Iterator[str]:
    if result.cap:
        yield f"{result.cap} It counts from nothing each time."
    if any(row.problem or row.outcome is RunOutcome.INTERRUPTED for row in result.rows):
        how = " with --wait" if any(row.until for row in result.rows) else ""
        mend = " mend what is named above and" if any(row.outcome in _TO_MEND for row in result.rows) else ""
        yield f"To go on,{mend} run the same command again{how}; no answer is paid for twice."
    if any(row.summary["record"] for row in result.rows):
        yield "`okstra status` lists the tasks, and `okstra report TASK` opens a report."
