"""`okstra next`: one more step of a task, or several. No step passes a question or an approval."""

from collections.abc import Callable
from dataclasses import replace

from okstra.app.intake import RunRequest
from okstra.app.resume import ResumeRequest, resume
from okstra.app.session import Session
from okstra.app.start import start
from okstra.app.tasks import find_task, listing_of, next_step_of, project_at
from okstra.model.errors import OkstraError, Paused, Refused
from okstra.model.result import RunResult
from okstra.model.words import RunOutcome
from okstra.phases import load_phase, phase_names
from okstra.rules.outcome import ending_of
from okstra.store.catalog import Listing

_UNFINISHED = (RunOutcome.FAILED, RunOutcome.INTERRUPTED, RunOutcome.WAITING, RunOutcome.RUNNING)
_CHANGEABLE_ON_RESUMING = ("max_calls", "max_cost", "timeout", "jobs")


async def advance(
    request: RunRequest,
    session: Session,
    *,
    until: str | None = None,
    between: Callable[[RunResult], None] | None = None,
) -> RunResult:
    """The last run's result. `between` gets each earlier one, before the next run starts."""
    if until and session.detach:
        raise Refused("--until cannot run in the background.", "Leave out --detach, and go one phase at a time.")
    goal = load_phase(until).profile.name if until else None
    task = find_task(project_at(request.root), request.task_key)
    request = replace(request, task_key=task.key)
    result = await _step(listing_of(task), request, session)
    goal = goal or _past_the_choice(result)
    while goal and result.exit_code == 0 and _goes_on(result, listing := listing_of(task), goal):
        if between:
            between(result)
        result = await _step(listing, request, session)
    return result


def _past_the_choice(result: RunResult) -> str | None:
    """A run that only had to write down the user's answer is not the step that the user asked for."""
    if result.record and result.calls and all(call.reused or call.superseded for call in result.calls):
        return result.record.final_verdict.next_phase if result.record.clarification_items else None
    return None


def _goes_on(result: RunResult, listing: Listing, goal: str) -> bool:
    """A chain only moves forwards, and never past its goal."""
    if result.record is None or listing.next_phase is None or listing.next_phase not in phase_names():
        return False
    here, there, last = (
        load_phase(name).profile for name in (result.record.header.task_type, listing.next_phase, goal)
    )
    another_stage = (
        here is there and result.record.header.stage is not None and result.record.final_verdict.tone == "good"
    )
    return another_stage or here.position < there.position <= last.position


async def _step(listing: Listing, request: RunRequest, session: Session) -> RunResult:
    if gate := _gate(listing):
        return _held(listing, gate)
    if listing.latest and listing.latest.outcome in _UNFINISHED:
        return await resume(_as_resume(request), session)
    if listing.latest and listing.next_phase is None:
        fix = f"To run a phase: okstra run --task-key {listing.task.key} --task-type PHASE"
        raise Refused(f"The last run of {listing.task.id} ({listing.latest.task_type}) leads to no next phase.", fix)
    return await start(request, session)


def _gate(listing: Listing) -> Paused | None:
    if listing.open_questions:
        return Paused(f"The task waits for your answer to {', '.join(listing.open_questions)}.")
    return Paused("The plan waits for your approval.") if listing.awaiting_approval else None


def _held(listing: Listing, gate: OkstraError) -> RunResult:
    step, (outcome, exit_code) = next_step_of(listing), ending_of(gate)
    return RunResult(
        outcome=outcome,
        exit_code=exit_code,
        task_key=listing.task.key,
        next=step.command,
        next_reason=step.reason,
        error=gate,
    )


def _as_resume(request: RunRequest) -> ResumeRequest:
    """An unfinished run keeps the settings that it began with; other flags apply to the runs that follow it."""
    caps = {name: value for name, value in request.flags.items() if name in _CHANGEABLE_ON_RESUMING}
    return ResumeRequest(root=request.root, task=request.task_key, flags=caps)
