"""What a run says before it spends anything."""

from collections.abc import Sequence

from okstra.model.record import Caveat
from okstra.model.roster import Roster, Worker
from okstra.model.settings import Settings
from okstra.rules.caveats import of_roster
from okstra.rules.text import counted


def announcement(roster: Roster, most_calls: int, settings: Settings, caveats: Sequence[Caveat]) -> list[str]:
    notes = [caveat.text for caveat in (*of_roster(roster), *caveats)]
    if not most_calls:
        return ["No model is called.", *notes]
    width = max(len(worker.id) for worker in roster.everyone)
    return [*(_row(worker, width) for worker in roster.everyone), _budget(most_calls, settings), *notes]


def _row(worker: Worker, width: int) -> str:
    billed = f", billed to {worker.account}" if worker.account else ""
    return f"  {worker.id:{width}}  {worker.provider}:{worker.model}{billed}"


def _budget(most_calls: int, settings: Settings) -> str:
    caps = [
        *([counted(settings.max_calls, "call")] if settings.max_calls else []),
        *([f"about ${settings.max_cost:.2f}"] if settings.max_cost else []),
    ]
    capped = f" It pauses at {' or '.join(caps)}." if caps else ""
    return f"At most {counted(most_calls, 'call')}, and one more for each retry or answer of yours.{capped}"
