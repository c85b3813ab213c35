"""What is left to pay until a task has a verified branch: the calls, and what this project's own runs took."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from statistics import median

from okstra.agents.roster import choose_implementers
from okstra.model.base import replace
from okstra.model.calls import CallReport
from okstra.model.errors import OkstraError
from okstra.model.roster import Roster
from okstra.model.settings import Settings
from okstra.model.words import RunOutcome
from okstra.report.amounts import cost
from okstra.report.record import Record
from okstra.run.published import published_runs, read_record
from okstra.store.catalog import read_catalog
from okstra.store.layout import Project
from okstra.text import counted, duration, time_covered

_OPTIONS, _PLANNING = "implementation-option-selection", "implementation-planning"
_STAGE, _VERIFICATION = "implementation", "final-verification"
# The phases before the first stage, on the shortest way from each.
_BEFORE_STAGES = {
    "requirements-discovery": ["requirements-discovery", _PLANNING],
    "error-analysis": ["error-analysis", _PLANNING],
    _OPTIONS: [_OPTIONS, _PLANNING],
    _PLANNING: [_PLANNING],
}
_RUNS_CONSULTED = 5
_TASKS_CONSULTED = 50


def price_from(first: str, project: Project, roster: Roster, settings: Settings) -> list[str]:
    """The price of a task that starts in that phase; nothing if it does not lead to a branch."""
    if first not in _BEFORE_STAGES or roster.writer is None:
        return []
    calls = {phase: _calls_of(phase, roster, settings) for phase in _BEFORE_STAGES[first]}
    if first == "error-analysis":  # with an upheld cause, the planners' findings are not grouped
        calls[_PLANNING] = _calls_of(_PLANNING, roster, replace(settings, grouping="local"))
    calls |= _calls_to_deliver(roster, settings, left=1, stages=1)
    options = _calls_of(_OPTIONS, roster, settings)
    extras = [f"A phase whose agents find different things adds {len(roster.analysers)} votes."] * settings.convergence
    extras += [] if first in (_OPTIONS, _PLANNING) else [f"A choice between directions adds {options}."]
    usual = " ".join([f"{_in_words(calls)}, with one stage and no dispute.", *extras])
    return [usual, *_from_history(project, calls, stages=1)]


def price_of_stages(project: Project, roster: Roster, settings: Settings, *, left: int, stages: int) -> list[str]:
    """The price of carrying out a plan that has `left` of its stages still to do. `roster` made the plan."""
    calls = _calls_to_deliver(roster, settings, left=left, stages=stages)
    return [f"{_in_words(calls)}, with no dispute or fix round.", *_from_history(project, calls, stages=left)]


def _calls_of(phase: str, roster: Roster, settings: Settings) -> int:
    """Count the calls of a phase whose analysers all find the same. Directions and plans are voted on even then."""
    analysers = len(roster.analysers)
    grouping = analysers > 1 and settings.grouping == "model"
    is_voted_on = {_OPTIONS: settings.convergence, _PLANNING: settings.plan_verification}.get(phase, False)
    return analysers + grouping + bool(roster.critic) + analysers * is_voted_on + 1


def _calls_to_deliver(roster: Roster, settings: Settings, *, left: int, stages: int) -> dict[str, int]:
    verifiers = max(2, len(roster.analysers))
    with suppress(OkstraError):  # an executor is only needed later
        verifiers = len(choose_implementers(settings).analysers)
    critic = bool(roster.critic)
    second_check = len(roster.analysers) + critic if stages > 1 else 0
    calls = {_STAGE: left * (1 + verifiers + critic), _VERIFICATION: second_check + bool(roster.writer)}
    return {phase: count for phase, count in calls.items() if count}


def _in_words(calls: Mapping[str, int]) -> str:
    parts = ", ".join(f"{phase} {count}" for phase, count in calls.items())
    return f"To a verified branch: about {counted(sum(calls.values()), 'call')} ({parts})"


def _from_history(project: Project, calls: Mapping[str, int], *, stages: int) -> Iterator[str]:
    """Say what the phases ahead took in this project. A phase that never ran here is not guessed at."""
    runs = {phase: found for phase in calls if (found := list(islice(_completed(project, phase), _RUNS_CONSULTED)))}
    if not runs:
        return
    times = dict.fromkeys(runs, 1) | {_STAGE: stages}
    waited = sum(times[phase] * median(_waited(each.execution_status) for each in runs[phase]) for phase in runs)
    costs = {phase: [c for each in runs[phase] if (c := each.token_usage.grand.cost_usd) is not None] for phase in runs}
    dollars = sum(times[phase] * median(costs[phase]) for phase in runs) if all(costs.values()) else None
    what = "that takes" if runs.keys() == calls.keys() else f"{', '.join(runs)} alone will take"
    price = "; their cost was not reported" if dollars is None else f" and {cost(dollars, dollars)}"
    consulted = counted(sum(map(len, runs.values())), "earlier run")
    yield f"Going by {consulted} of this project, {what} about {duration(waited)} of calls{price}."


def _completed(project: Project, phase: str) -> Iterator[Record]:
    for listing in read_catalog(project).tasks[:_TASKS_CONSULTED]:
        with suppress(OkstraError):  # another task's damage must not stop this one
            for files in published_runs(listing.task, phase):
                record = read_record(files.record)
                if record.outcome is RunOutcome.COMPLETED and record.execution_status:
                    yield record


def _waited(calls: Sequence[CallReport]) -> float:
    """The milliseconds during which some call was under way."""
    return time_covered((round(1000 * c.started_at.timestamp()), c.duration_ms) for c in calls if c.started_at)
