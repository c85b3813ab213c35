"""`okstra next`: one more step of a task, or several. No step passes a question or an approval."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

from okstra.delivery.stages import STAGED_PHASE, run_all_stages
from okstra.fix.records import TASK_TYPE as FIX
from okstra.fix.request import FixRequest, fix
from okstra.model.errors import OkstraError, Paused, Refused
from okstra.model.events import Notice
from okstra.model.manifest import RunOptions
from okstra.model.words import Mending
from okstra.run.outcome import ending_of
from okstra.run.phase import load_phase
from okstra.run.request import RunRequest
from okstra.run.results import RunResult
from okstra.run.resume import ResumeRequest, resume
from okstra.run.route import runs_to_continue, waits
from okstra.run.session import Session
from okstra.run.start import start
from okstra.run.status import next_step_of
from okstra.store.catalog import Listing, find_task, listing_of
from okstra.store.locks import going_on
from okstra.store.project import project_at
from okstra.workspace.git.provenance import refuse_planted_links
from okstra.workspace.threads import in_thread

_KEEPS_ITS_SETTINGS = (
    "The unfinished run goes on with the settings that it began with; of your flags, only caps, the deadline and "
    "--allow-network apply to it. `okstra run` would start afresh."
)


async def advance(
    request: RunRequest,
    session: Session,
    *,
    until: str | None = None,
    between: Callable[[RunResult], None] | None = None,
) -> RunResult:
    """Run a task's next phase, or each up to `until`, and return the last result. `between` gets the earlier ones."""
    if until and session.detach:
        raise Refused("--until cannot run in the background.", "Leave out --detach, and go one phase at a time.")
    if until and request.options.stage:
        raise Refused("--stage N is for one run, and --until for several.", "Leave one out, or use --stage all.")
    goal = load_phase(until).profile.name if until else None
    task = find_task(project_at(request.root), request.task_key, or_review=True)
    listing, is_bare = listing_of(task), request.task_key is None
    request = replace(request, task_key=task.key)
    if goal and task.is_review:
        problem = f"--until is for a task, and {'what was last run' if is_bare else task.id} is a review."
        raise Refused(problem, f"Name the task: okstra next TASK --until {goal}")
    if (task.is_review or (is_bare and not goal and _was_last_fixed(listing))) and not _run_to_resume(listing, request):
        return await _mend(listing, request, session)
    if goal and not (_pause_for_user(listing) or any(map(waits, runs_to_continue(task)))):
        _refuse_passed_goal(listing, goal)
    await in_thread(refuse_planted_links, task.project)
    with going_on(task) if goal else nullcontext():
        return await _steps(listing, request, session, goal, between)


async def _steps(
    listing: Listing,
    request: RunRequest,
    session: Session,
    goal: str | None,
    between: Callable[[RunResult], None] | None,
) -> RunResult:
    result = await _step(listing, request, session, between)
    goal = goal or _phase_after_recorded_answer(result)
    while goal and result.exit_code == 0 and _continues(result, listing := listing_of(listing.task), goal):
        if pause := _pause_for_user(listing):  # the last run's screen says it all, but the goal is not reached
            outcome, exit_code = ending_of(pause)
            return replace(result, outcome=outcome, exit_code=exit_code, error=pause)
        if between:
            between(result)
        result = await _step(listing, _with_options_for(request, str(listing.next_phase)), session, between)
    return result


def _was_last_fixed(listing: Listing) -> bool:
    return listing.latest is not None and listing.latest.task_type == FIX


async def _mend(listing: Listing, request: RunRequest, session: Session) -> RunResult:
    """Go on round the loop of review and fix. That ends short of the user's files, which only `--apply` writes."""
    latest = listing.latest
    if latest and latest.resumable:
        return await resume(ResumeRequest.continuing(request), session)
    if latest and latest.mending is Mending.DUE:
        options = RunOptions(directive=request.options.directive, repro=request.options.repro)
        if options != request.options:
            raise Refused("The next step is a fix, which does not take those flags.", "See: okstra fix --help")
        return await fix(
            FixRequest(root=request.root, task=request.task_key, flags=request.flags, options=options), session
        )
    if latest and latest.mending is Mending.READY:
        return _result_without_a_run(
            listing, Paused("The fix waits for you to apply it: `okstra next` never writes your files.")
        )
    problem = f"Nothing is left for `okstra next` to run in {listing.task.id}."
    return _result_without_a_run(listing, Refused(problem, f"Go on with: {next_step_of(listing).command}"))


def _refuse_passed_goal(listing: Listing, goal: str) -> None:
    upcoming = listing.next_phase
    if upcoming and load_phase(upcoming).profile.position > load_phase(goal).profile.position:
        how = f"To run it all the same: okstra run --task-key {listing.task.key} --task-type {goal}"
        raise Refused(f"{goal} does not lie ahead of {listing.task.id}, whose next phase is {upcoming}.", how)


def _with_options_for(request: RunRequest, phase: str) -> RunRequest:
    """Drop the options that `phase` does not take, so that one meant for an earlier run does not stop it."""
    taken = load_phase(phase).profile.options
    return replace(request, options=RunOptions(**{name: value for name, value in request.options if name in taken}))


def _phase_after_recorded_answer(result: RunResult) -> str | None:
    """The next phase, if this run only wrote down the user's answer and so was not the step that was asked for."""
    if result.record and result.calls and all(call.reused or call.superseded for call in result.calls):
        return result.record.final_verdict.next_phase if result.record.clarification_items else None
    return None


def _continues(result: RunResult, listing: Listing, goal: str) -> bool:
    """Whether to go on: only forwards, and never past the goal or past a stage that the user should look at."""
    if result.record is None or listing.next_phase is None:
        return False
    here, there, last = (
        load_phase(name).profile for name in (result.record.header.task_type, listing.next_phase, goal)
    )
    if result.record.header.stage is None:
        return here.position < there.position <= last.position
    return result.record.final_verdict.tone == "good" and here.position <= there.position <= last.position


async def _step(
    listing: Listing, request: RunRequest, session: Session, between: Callable[[RunResult], None] | None
) -> RunResult:
    if pause := _pause_for_user(listing):
        return _result_without_a_run(listing, pause)
    if request.all_stages and listing.next_phase == STAGED_PHASE:
        return await run_all_stages(request, session, between)
    if unfinished := _run_to_resume(listing, request):
        if unfinished.flags != request.flags or request.options != RunOptions(stage=request.options.stage):
            session.watcher(Notice(text=_KEEPS_ITS_SETTINGS))
        return await resume(unfinished, session)
    if listing.latest and listing.next_phase is None:
        how = f"To run a phase: okstra run --task-key {listing.task.key} --task-type PHASE"
        raise Refused(f"The last run of {listing.task.id} ({listing.latest.task_type}) leads to no next phase.", how)
    return await start(request, session)


def _run_to_resume(listing: Listing, request: RunRequest) -> ResumeRequest | None:
    """The request that continues a stopped or waiting run, which comes before anything new is paid for."""
    continuation = ResumeRequest.continuing(request)
    for run in runs_to_continue(listing.task):
        if continuation.stage in (None, run.stage):
            return replace(continuation, task_type=run.task_type, seq=run.seq)
    return None


def _pause_for_user(listing: Listing) -> Paused | None:
    if listing.open_questions:
        return Paused(f"The task waits for your answer to {', '.join(listing.open_questions)}.")
    return Paused("The plan waits for your approval.") if listing.awaiting_approval else None


def _result_without_a_run(listing: Listing, pause: OkstraError) -> RunResult:
    step, (outcome, exit_code) = next_step_of(listing), ending_of(pause)
    return RunResult(
        outcome=outcome,
        exit_code=exit_code,
        task_key=listing.task.key,
        next=step.command,
        next_reason=step.reason,
        error=pause,
    )
