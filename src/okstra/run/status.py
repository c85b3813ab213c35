"""Where a task stands: its summary, and the one command that moves it on."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from okstra.model.words import Mending, RunOutcome
from okstra.store.catalog import Catalog, Listing, read_catalog, short_name

REVIEW, ERROR_ANALYSIS = "code-review", "error-analysis"
FIXABLE = (REVIEW, ERROR_ANALYSIS)
"""The task types whose findings `fix`, `show` and `ask` take."""

_REPAIRS = {
    RunOutcome.FAILED: "Mend what failed, then go on; no answer is paid for twice.",
    RunOutcome.INCONCLUSIVE: "Try the failed calls again; no answer is paid for twice.",
    RunOutcome.INTERRUPTED: "Go on where the run stopped; no answer is paid for twice.",
    RunOutcome.WAITING: "Go on where the run stopped; no answer is paid for twice.",
}


class NextStep(NamedTuple):
    command: str
    reason: str


def next_step(
    name: str,
    outcome: RunOutcome | None,
    *,
    open_questions: Sequence[str] = (),
    awaiting_approval: bool = False,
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
    is_fix = mending in (Mending.FAILED, Mending.READY, Mending.APPLIED)  # it stands beside the task's route
    if open_questions and not is_fix:
        return NextStep(f"okstra answer {name}", f"Answer {', '.join(open_questions)}.")
    if awaiting_approval and not is_fix:
        return NextStep(f"okstra approve {name}", "Read the plan, and approve it if you agree.")
    if refused and outcome in (RunOutcome.FAILED, RunOutcome.INCONCLUSIVE):
        return _after_refusal(name, refused)
    if outcome in _REPAIRS and resumable:
        return NextStep(f"okstra resume {name}{' --wait' * limit_resets}", _REPAIRS[outcome])
    if mending and not (mending is Mending.OPTIONAL and next_phase):
        step = mending_step(mending, fix_of, None if is_latest else name)
        planned = f" To plan a larger change instead: okstra next {name}" * bool(next_phase and mending is Mending.DUE)
        return step._replace(reason=step.reason + planned)
    if next_phase or outcome is None:
        return NextStep(f"okstra next {name}", _reason_to_go_on(phase, outcome, next_phase))
    if outcome is RunOutcome.INCONCLUSIVE:
        return NextStep(f"okstra report {name}", "Resuming would end alike. The report says what is in doubt.")
    if needs_attention:
        return NextStep(f"okstra report {name}", "Read the report: it holds findings to act on.")
    return NextStep(f"okstra report {name}", "This is done. The report has all that was found and decided.")


def mending_step(mending: Mending, findings: Sequence[str] = (), task: str | None = None) -> NextStep:
    which = [*findings, *(["--task-key", task] if task else [])]
    fix, show = (" ".join(["okstra", verb, *which]) for verb in ("fix", "show"))
    return {
        Mending.OPTIONAL: NextStep(show, "Judge what is left. `okstra fix` mends such a finding only if you name it."),
        Mending.DUE: NextStep(fix, f"Mend {'that' if findings else 'what was upheld'}, in a copy of your files."),
        Mending.FAILED: NextStep(f"{fix} --fresh", "Try again; --directive or another --executor can steer it."),
        Mending.READY: NextStep(f"{fix} --apply", "Write the patch into your files; that makes no new call."),
        Mending.APPLIED: NextStep("okstra review", "Check your files as they are now; nothing was staged."),
    }[mending]


def _after_refusal(name: str, workers: Sequence[str]) -> NextStep:
    swaps = " ".join(f"--replace {worker}=PROVIDER:MODEL" for worker in workers)
    reason = "A call that a safety filter refused is not sent again. Name another model, or use --without WORKER."
    return NextStep(f"okstra resume {name} {swaps}", reason)


def next_step_of(listing: Listing, name: str | None = None, catalog: Catalog | None = None) -> NextStep:
    latest = listing.latest
    return next_step(
        name or short_name(listing.task),
        latest.outcome if latest else None,
        open_questions=listing.open_questions,
        awaiting_approval=listing.awaiting_approval,
        phase=latest.task_type if latest else None,
        next_phase=listing.next_phase,
        resumable=bool(latest and latest.resumable),
        needs_attention=bool(latest and latest.needs_attention),
        limit_resets=bool(latest and latest.resets_at),
        refused=latest.refused_workers if latest else (),
        mending=latest.mending if latest else None,
        fix_of=latest.fix_of if latest else (),
        is_latest=not (latest and latest.mending) or _is_latest(listing, catalog),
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
