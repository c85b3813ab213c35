"""What a page's buttons do. Each says first which calls it would make, and then acts through its command's function."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from okstra.fix.checkout import UNDO, apply_fix, refuse_unfit_checkout
from okstra.fix.examined import look_up
from okstra.fix.records import FixReport
from okstra.fix.request import FixRequest, fix
from okstra.model.base import Model, replace
from okstra.model.errors import Refused
from okstra.model.words import Mending, RunOutcome
from okstra.planning.records import PLANNING
from okstra.planning.revise import revise
from okstra.review.dismissals import SHARED_FILE, dismiss, own_dismissals, restore
from okstra.review.request import ReviewRequest
from okstra.review.target import Wanted
from okstra.run.detach import in_the_background
from okstra.run.published import read_record
from okstra.run.request import RunRequest
from okstra.run.results import RunResult
from okstra.run.resume import ResumeRequest, preview_resume, resume
from okstra.run.route import runs_to_continue
from okstra.run.session import Session
from okstra.run.start import preview, start
from okstra.store.catalog import listing_of
from okstra.store.layout import TaskFiles
from okstra.store.ledger import Ledger
from okstra.store.locks import drivers, holder, locked
from okstra.tasks.advance import advance
from okstra.tasks.ask import AskRequest, preview_ask
from okstra.text import counted, digest, first_few, printable

CAPS = {"max_calls": "Cap on calls (raise it, if it was met)", "max_cost": "Cap in dollars (raise it, if it was met)"}
_NO_CALL = "No model is called."
_LINES_OF_A_PATCH = 40
_IN_THE_BACKGROUND = Session(detach=True)


class ActionRequest(Model):
    """An action as a page sends it."""

    verb: Literal["next", "resume", "revise", "review", "fix", "apply", "ask", "dismiss", "restore"]
    seen: str
    finding: str | None = None
    inputs: dict[str, str] = {}
    shown: list[str] | None = None
    """The lines that the user has agreed to. Without them, nothing is done."""

    @property
    def words(self) -> str:
        return printable(self.inputs.get("words", "")).strip()


class TakenAction(Model):
    at: datetime
    asked: ActionRequest


class ActionResult(NamedTuple):
    said: str
    task_key: str | None = None
    """The task in which it started a run."""


class PreparedAction(NamedTuple):
    lines: list[str]
    do: Callable[[], ActionResult]


def actions_taken(task: TaskFiles) -> Ledger[TakenAction]:
    return Ledger(task.folder / "page-actions.jsonl", TakenAction)


def is_acting(task: TaskFiles) -> bool:
    return holder(task.lock_for("page")) is not None


def is_asking(task: TaskFiles) -> bool:
    return holder(task.lock_for("ask")) is not None


def ask_log(task: TaskFiles) -> Path:
    return task.asks.file("logs", "console", ".log")


def stamp_of(task: TaskFiles) -> str:
    """A digest of all that an action is decided on. Every run, answer, approval and action changes it."""
    files = (task.manifest, actions_taken(task).path)
    dismissed = own_dismissals(task.project) if task.is_review else []
    return digest(repr([[path.read_bytes() for path in files if path.exists()], dismissed, bool(drivers(task))]))


def prepare(task: TaskFiles, asked: ActionRequest) -> PreparedAction:
    """Say what an action would do, or refuse it. Nothing is written."""
    if asked.seen != stamp_of(task):
        raise Refused("The task has changed since this page showed it, so nothing was done.", "Look at it again.")
    return _VERBS[asked.verb](task, asked)


def take(task: TaskFiles, asked: ActionRequest) -> ActionResult:
    """Do what was shown, once: the entry in the ledger outdates every other page that offers it."""
    with locked(task.lock_for("page")):
        lines, do = prepare(task, asked)
        if lines != asked.shown:
            raise Refused("The calls are no longer those that were shown, so nothing was done.", "Look at them again.")
        actions_taken(task).append(TakenAction(at=datetime.now(UTC), asked=asked))
        return do()


def _run(lines: list[str], begin: Callable[[Session], Coroutine[Any, Any, RunResult]]) -> PreparedAction:
    def do() -> ActionResult:
        result = asyncio.run(begin(_IN_THE_BACKGROUND))
        if result.error:
            raise result.error
        if result.outcome is RunOutcome.RUNNING:
            return ActionResult("Started. It goes on if you close this page.", result.task_key)
        return ActionResult(
            result.record.final_verdict.headline if result.record else result.next_reason, result.task_key
        )

    return PreparedAction(lines, do)


def _next(task: TaskFiles, asked: ActionRequest) -> PreparedAction:
    request = RunRequest(root=task.project.root, task_key=task.key)
    if run := next(runs_to_continue(task), None):
        lines = preview_resume(replace(ResumeRequest.continuing(request), task_type=run.task_type, seq=run.seq))
    else:
        lines = preview(request).lines
    return _run(lines, lambda session: advance(request, session))


def _resume(task: TaskFiles, asked: ActionRequest) -> PreparedAction:
    latest, caps = listing_of(task).latest, {name: value for name, value in asked.inputs.items() if name in CAPS}
    request = ResumeRequest(root=task.project.root, task=task.key, flags=caps, wait=bool(latest and latest.resets_at))
    waiting = ["It first waits until the usage limit resets."] * request.wait
    return _run([*preview_resume(request), *waiting], lambda session: resume(request, session))


def _revise(task: TaskFiles, asked: ActionRequest) -> PreparedAction:
    request = RunRequest(root=task.project.root, task_key=task.key, task_type=PLANNING)
    lines = [*preview(request).lines, "The new plan needs your approval again."]
    return _run(lines, lambda session: revise(request, "", session))


def _review(task: TaskFiles, asked: ActionRequest) -> PreparedAction:
    request = ReviewRequest(root=task.project.root, wanted=Wanted())
    return _run(preview(request).lines, lambda session: start(request, session))


def _fix(task: TaskFiles, asked: ActionRequest) -> PreparedAction:
    latest = listing_of(task).latest
    findings = [asked.finding] if asked.finding else latest.fix_of if latest else ()
    fresh = bool(latest and latest.mending is Mending.FAILED)
    request = FixRequest(root=task.project.root, task=task.key, findings=findings, fresh=fresh)
    earlier = request.earlier(request.examined())
    made = earlier and earlier[1].published and not earlier[1].failed_calls
    lines = ["This fix was made before.", _NO_CALL] if made else preview(request).lines
    return _run([*lines, "Your files stay as they are until you apply it."], lambda session: fix(request, session))


def _apply(task: TaskFiles, asked: ActionRequest) -> PreparedAction:
    latest = listing_of(task).latest
    record = read_record(task.run(latest.task_type, latest.seq).record) if latest and latest.published else None
    if not (latest and record and (report := record.deliverable(FixReport))):
        raise Refused(f"{task.id} has no fix to apply.")
    request = FixRequest(root=task.project.root, task=task.key, findings=latest.fix_of)
    request.refuse_if_outdated(task.run(latest.task_type, latest.seq))
    refuse_unfit_checkout(task.project, report.branch, record.header.snapshot)

    def do() -> ActionResult:
        if paths := apply_fix(task.project, record):
            return ActionResult(f"Applied to {counted(len(paths), 'file')}: {first_few(paths)}. To undo it: {UNDO}")
        return ActionResult("Your files hold this fix already.")

    files, patch = [f"  {file.path}" for file in report.files], printable(report.patch).splitlines()
    more = ["… The fix's report has the rest."] * (len(patch) > _LINES_OF_A_PATCH)
    effect = "The patch is written into these files, and nothing is staged:"
    return PreparedAction([_NO_CALL, effect, *files, "", *patch[:_LINES_OF_A_PATCH], *more], do)


def _ask(task: TaskFiles, asked: ActionRequest) -> PreparedAction:
    if is_asking(task):
        raise Refused("Another question is being answered.", "Wait for it, then ask again.")
    root, finding = task.project.root, asked.finding or ""
    lines = preview_ask(AskRequest(root=root, task=task.key, finding=finding, question=asked.words)).lines

    def do() -> ActionResult:
        argv = ["ask", "--task-key", task.key, "--project-root", str(root), "--", finding, asked.words]
        ask_log(task).unlink(missing_ok=True)
        asyncio.run(in_the_background(argv, task.lock_for("ask"), ask_log(task)))
        return ActionResult("Asked. The answer will stand under the finding.")

    return PreparedAction(lines, do)


def _dismiss(task: TaskFiles, asked: ActionRequest) -> PreparedAction:
    identity = _identity(task, asked)
    effect = f"Your reason goes into {SHARED_FILE}. The finding fails no gate until its code changes."
    return PreparedAction(
        [_NO_CALL, effect], lambda: ActionResult(f"Dismissed: {dismiss(task.project, identity, asked.words).title}")
    )


def _restore(task: TaskFiles, asked: ActionRequest) -> PreparedAction:
    identity = _identity(task, asked)
    effect = f"The dismissal is taken out of {SHARED_FILE}, and the finding counts again."
    return PreparedAction(
        [_NO_CALL, effect], lambda: ActionResult(f"Restored: {restore(task.project, identity).title}")
    )


def _identity(task: TaskFiles, asked: ActionRequest) -> str:
    """The finding's lasting name. Its id would mean a finding of whichever branch was reviewed last."""
    if identity := look_up(task.project, [asked.finding or ""], task.key).findings[0].identity:
        return identity
    raise Refused("Only a review's findings can be dismissed.")


_VERBS: Mapping[str, Callable[[TaskFiles, ActionRequest], PreparedAction]] = {
    "next": _next,
    "resume": _resume,
    "revise": _revise,
    "review": _review,
    "fix": _fix,
    "apply": _apply,
    "ask": _ask,
    "dismiss": _dismiss,
    "restore": _restore,
}
