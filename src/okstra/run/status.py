"""Where a task stands: its state, its summary, and the one command that moves it on. Every view takes them here."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from okstra.model.words import Mending, RunOutcome, WorkStatus
from okstra.store.catalog import Catalog, LatestRun, Listing, read_catalog, short_name
from okstra.store.locks import holder

REVIEW, ERROR_ANALYSIS = "code-review", "error-analysis"
FIXABLE = (REVIEW, ERROR_ANALYSIS)
"""The task types whose findings `fix`, `show` and `ask` take."""

_PLANNING = "implementation-planning"
_BUILT_ON_A_PLAN = ("implementation", "final-verification", "release-handoff")
_REPAIRS = {
    RunOutcome.FAILED: "Mend what failed, then go on; no answer is paid for twice.",
    RunOutcome.INCONCLUSIVE: "Try the failed calls again; no answer is paid for twice.",
    RunOutcome.INTERRUPTED: "Go on where the run stopped; no answer is paid for twice.",
    RunOutcome.WAITING: "Go on where the run stopped; no answer is paid for twice.",
}


class NextStep(NamedTuple):
    command: str
    reason: str

    @property
    def verb(self) -> str:
        return self.command.split()[1]


class State(NamedTuple):
    words: str
    tone: Literal["good", "warn", "bad", "neutral"] = "neutral"
    awaits_user: bool = False


_AWAITED = {"answer": "needs your answer", "approve": "needs your approval", "revise": "needs a new plan"}


def state_of(listing: Listing) -> State:
    """The state of a task as a whole. Its latest run's outcome alone would call a half-done task completed."""
    latest = listing.latest
    if question_at_the_terminal(listing):
        return State("waits in its terminal", "warn", awaits_user=True)
    if (latest and latest.outcome is RunOutcome.RUNNING) or _goes_on(listing):
        return State("waits for a usage limit" if latest and latest.resets_at else "running")
    if listing.work_status in (WorkStatus.DONE, WorkStatus.BLOCKED):
        return State(listing.work_status, "good" if listing.work_status is WorkStatus.DONE else "bad")
    if words := _AWAITED.get(_step_by_route(listing, listing.task.id).verb):
        return State(words, "warn", awaits_user=True)
    return _state_after(latest, listing.next_phase) if latest else State("not run yet")


def _state_after(latest: LatestRun, next_phase: str | None) -> State:
    if latest.outcome is RunOutcome.WAITING:
        return State("ready to resume" if latest.published else "paused", "warn", awaits_user=True)
    if latest.mending is Mending.APPLIED:
        return State("fix applied")
    if latest.mending is Mending.BRANCHED:
        return State("fix on a branch")
    if latest.mending is Mending.READY and latest.outcome is RunOutcome.COMPLETED:
        return State("fix ready to apply", "warn", awaits_user=True)
    if latest.result != RunOutcome.COMPLETED:
        return State(latest.result, "bad" if latest.needs_attention or latest.outcome is RunOutcome.FAILED else "warn")
    if next_phase:
        return State(f"ready for {next_phase.replace('-', ' ')}")
    return State("has findings to fix", "warn") if latest.mending is Mending.DUE else State("finished", "good")


def _goes_on(listing: Listing) -> bool:
    """Whether another process will start the task's next run by itself."""
    return holder(listing.task.going_on_lock) not in (None, os.getpid())


def question_at_the_terminal(listing: Listing) -> str | None:
    """The id of the question at which a live run stands still: nothing but signs of life has been logged since."""
    latest = listing.latest
    if latest and latest.outcome is RunOutcome.RUNNING:
        with suppress(OSError, ValueError, LookupError):  # no log yet, or its last line is being written
            for line in reversed(listing.task.run(latest.task_type, latest.seq).events.read_bytes().splitlines()):
                if (event := json.loads(line)["event"]).get("id") != "phase-5-poll":
                    return str(event["words"].split()[0]) if event.get("id") == "user-confirm" else None
    return None


def next_step(
    name: str,
    outcome: RunOutcome | None,
    *,
    open_questions: Sequence[str] = (),
    awaiting_approval: bool = False,
    changes_asked: Sequence[str] = (),
    phase: str | None = None,
    next_phase: str | None = None,
    resumable: bool = True,
    needs_attention: bool = False,
    limit_resets: bool = False,
    refused: Sequence[str] = (),
    mending: Mending | None = None,
    fix_of: Sequence[str] = (),
    is_latest: bool = True,
) -> NextStep:
    """Choose the command that moves a task on.

    `outcome` and `phase` are of the task's latest run. It is not `resumable` if resuming would end alike.
    Unless the task `is_latest` in its project, the commands that take the latest findings have to name it.
    """
    if outcome is RunOutcome.RUNNING:
        return NextStep(f"okstra status {name}", "The run is under way.")
    is_fix = mending not in (None, Mending.OPTIONAL, Mending.DUE)  # it stands beside the task's route
    replans = phase == _PLANNING and outcome in _REPAIRS and resumable  # which takes the answers in as well
    changes = changes_asked if (awaiting_approval or next_phase in _BUILT_ON_A_PLAN) and not replans else ()
    if not is_fix and (decision := _decision(name, open_questions, changes, awaiting_approval)):
        return decision
    if refused and outcome in (RunOutcome.FAILED, RunOutcome.INCONCLUSIVE):
        return _after_refusal(name, refused)
    if outcome in _REPAIRS and resumable:
        return NextStep(f"okstra resume {name}{' --wait' * limit_resets}", _REPAIRS[outcome])
    if mending and not (mending is Mending.OPTIONAL and next_phase):
        step = mending_step(mending, fix_of, None if is_latest else name)
        planned = f" For a larger change, run `okstra next {name}`." * bool(next_phase and mending is Mending.DUE)
        return step._replace(reason=step.reason + planned)
    if next_phase or outcome is None:
        return NextStep(f"okstra next {name}", _reason_to_go_on(phase, outcome, next_phase))
    if outcome is RunOutcome.INCONCLUSIVE:
        return NextStep(f"okstra report {name}", "Resuming would end alike. The report says what is in doubt.")
    if needs_attention:
        return NextStep(f"okstra report {name}", "Read the report: it holds findings to act on.")
    return NextStep(f"okstra report {name}", "This is done. The report has all that was found and decided.")


def _decision(name: str, questions: Sequence[str], changes: Sequence[str], awaiting_approval: bool) -> NextStep | None:
    if questions:
        return NextStep(f"okstra answer {name}", f"Answer {', '.join(questions)}.")
    if changes:
        return NextStep(f"okstra revise {name}", f"Have the plan changed as you asked in {', '.join(changes)}.")
    if awaiting_approval:
        return NextStep(f"okstra approve {name}", "Read the plan, and approve it if you agree.")
    return None


def mending_step(mending: Mending, findings: Sequence[str] = (), task: str | None = None) -> NextStep:
    which = [*findings, *(["--task-key", task] if task else [])]
    fix, show = (" ".join(["okstra", verb, *which]) for verb in ("fix", "show"))
    report = f"okstra report {task}" if task else "okstra report"
    return {
        Mending.OPTIONAL: NextStep(show, "Judge what is left. `okstra fix` mends such a finding only if you name it."),
        Mending.DUE: NextStep(fix, f"Mend {'that' if findings else 'what was upheld'}, in a copy of your files."),
        Mending.FAILED: NextStep(f"{fix} --fresh", "Try again; --directive or another --executor can steer it."),
        Mending.READY: NextStep(f"{fix} --apply", "Write the patch into your files; that makes no new call."),
        Mending.APPLIED: NextStep("okstra review", "Check your files as they are now; nothing was staged."),
        Mending.BRANCHED: NextStep(report, "The fix is committed on the branch that you named."),
    }[mending]


def _after_refusal(name: str, workers: Sequence[str]) -> NextStep:
    swaps = " ".join(f"--replace {worker}=PROVIDER:MODEL" for worker in workers)
    reason = "A call that a safety filter refused is not sent again. Name another model, or use --without WORKER."
    return NextStep(f"okstra resume {name} {swaps}", reason)


def next_step_of(listing: Listing, name: str | None = None, catalog: Catalog | None = None) -> NextStep:
    latest, name = listing.latest, name or short_name(listing.task)
    if asked := question_at_the_terminal(listing):
        how = "Answer it there, or elsewhere and then press Enter there."
        if asked in listing.open_questions:
            return NextStep(f"okstra answer {name}", f"The run asks {asked} in the terminal that started it. {how}")
        return NextStep(f"okstra status {name}", f"The run waits at {asked} in its terminal. Press Enter there.")
    if _goes_on(listing):
        return NextStep(f"okstra status {name}", "Okstra goes on by itself.")
    if listing.work_status is WorkStatus.DONE and not (latest and latest.outcome is RunOutcome.RUNNING):
        verb = "report" if latest and latest.published else "task-show"
        return NextStep(f"okstra {verb} {name}", "This is done.")
    return _step_by_route(listing, name, is_latest=not (latest and latest.mending) or _is_latest(listing, catalog))


def _step_by_route(listing: Listing, name: str, *, is_latest: bool = True) -> NextStep:
    latest = listing.latest
    return next_step(
        name,
        latest.outcome if latest else None,
        open_questions=listing.open_questions,
        awaiting_approval=listing.awaiting_approval,
        changes_asked=listing.changes_asked,
        phase=latest.task_type if latest else None,
        next_phase=listing.next_phase,
        resumable=bool(latest and latest.resumable),
        needs_attention=bool(latest and latest.needs_attention),
        limit_resets=bool(latest and latest.resets_at),
        refused=latest.refused_workers if latest else (),
        mending=latest.mending if latest else None,
        fix_of=latest.fix_of if latest else (),
        is_latest=is_latest,
    )


def next_step_after_showing(listing: Listing, mending: Mending, findings: Sequence[str]) -> NextStep:
    """The step for a user who has just seen findings as they stand now. A run that has come since goes first."""
    latest = listing.latest
    if latest and latest.task_type in FIXABLE and not (latest.resumable or listing.open_questions):
        return mending_step(mending, findings, None if _is_latest(listing, None) else short_name(listing.task))
    return next_step_of(listing)


def _is_latest(listing: Listing, catalog: Catalog | None) -> bool:
    return [each.task for each in (catalog or read_catalog(listing.task.project)).tasks[:1]] == [listing.task]


def summary_of(listing: Listing, name: str | None = None, catalog: Catalog | None = None) -> dict[str, object]:
    """A task as `--json` prints it."""
    latest = listing.latest
    files = listing.task.run(latest.task_type, latest.seq) if latest and latest.published else None
    return {
        "taskKey": listing.task.key,
        "title": listing.title,
        "workStatus": listing.work_status,
        "state": state_of(listing).words,
        "taskType": latest and latest.task_type,
        "seq": latest and latest.seq,
        "outcome": latest and latest.outcome,
        "verdict": latest and latest.verdict,
        "headline": latest and latest.headline,
        "failedCalls": latest and latest.failed_calls,
        "record": files and str(files.record),
        "html": files and str(files.report(".html")),
        "openQuestions": listing.open_questions,
        "awaitingApproval": listing.awaiting_approval,
        "nextRecommendedPhase": listing.next_phase,
        "next": next_step_of(listing, name, catalog).command,
    }


def summaries_of(listings: Sequence[Listing], catalog: Catalog) -> list[dict[str, object]]:
    """Summarise many tasks. With the whole catalog at hand, no folder has to be searched for a task's namesakes."""
    uses = Counter(entry.task.id for entries in catalog for entry in entries)
    return [summary_of(each, each.task.key if uses[each.task.id] > 1 else each.task.id, catalog) for each in listings]


def _reason_to_go_on(phase: str | None, outcome: RunOutcome | None, next_phase: str | None) -> str:
    words = (next_phase or "the first phase").replace("-", " ")
    if phase is None or next_phase != phase:
        return f"Go on to {words}."
    if phase != "implementation":
        return f"Run {words} again; --directive can steer it."
    if outcome is RunOutcome.FAILED:
        return "Try the stage again, or change the plan with `okstra revise`."
    return "Go on to the next stage."
