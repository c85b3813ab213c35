"""What a run says before it spends anything."""

from collections.abc import Sequence
from functools import partial

from okstra import __version__
from okstra.lead.briefing import Briefing
from okstra.lead.phase import Phase
from okstra.lead.run import Run
from okstra.lead.translate import wanted_language
from okstra.model.calls import CallStatus
from okstra.model.events import CallState, Event, Notice
from okstra.model.record import Caveat
from okstra.model.roster import Roster, Worker
from okstra.model.settings import Settings
from okstra.rules.caveats import of_roster
from okstra.rules.text import counted


def announce(run: Run, phase: Phase) -> None:
    calls = most_calls(phase, run.briefing, run.roster)
    for line in announcement(run.roster, calls, run.settings, run.manifest.caveats):
        run.progress(Notice(text=line))
    latest = {(call.worker, call.step): call.status for call in run.agents.reports()}
    if answered := {call for call, status in latest.items() if status is CallStatus.COMPLETED}:
        run.progress(Notice(text=f"It has {counted(len(answered), 'answer')} from before, to use again."))
        run.progress.listeners.append(partial(_warn_of_paying_again, run, answered))


def most_calls(phase: Phase, briefing: Briefing, roster: Roster) -> int:
    """The phase's own calls and the translator's."""
    own = phase.most_calls(briefing, roster)
    return own + bool(own and wanted_language(briefing))


def announcement(roster: Roster, most_calls: int, settings: Settings, caveats: Sequence[Caveat]) -> list[str]:
    notes = [caveat.text for caveat in (*of_roster(roster), *caveats)]
    if not most_calls:
        return ["No model is called.", *notes]
    width = max(len(worker.id) for worker in roster.everyone)
    return [*(_row(worker, width) for worker in roster.everyone), _budget(most_calls, settings), *notes]


def _warn_of_paying_again(run: Run, answered: set[tuple[str, str]], event: Event) -> None:
    """A call that the journal can answer is never queued."""
    if isinstance(event, CallState) and event.state == "queued" and (event.worker, event.step) in answered:
        began_with = run.manifest.okstra_version
        upgrade = f" since okstra {began_with} asked it" if began_with != __version__ else ""
        why = f"the question has changed{upgrade}, so the earlier answer does not fit"
        run.progress(Notice(text=f"{event.worker} ({event.step}) is asked, and paid, again: {why}."))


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
