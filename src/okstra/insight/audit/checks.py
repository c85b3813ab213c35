"""The checks of an audit that need no replay: approvals, invariants, prompts and stored answers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from okstra.agents.journal import Journal
from okstra.agents.reports import result_text
from okstra.delivery.records import StageInputs
from okstra.model.calls import Outcome
from okstra.model.errors import Refused
from okstra.model.questions import Channel, Question, QuestionState
from okstra.model.secrets import REDACTED
from okstra.model.task import RunEntry
from okstra.model.words import Word
from okstra.planning.approval import approvals, plan_in
from okstra.planning.records import PLANNING, REWRITE_STEP, Approval
from okstra.planning.rules.approval import obstacles, stands_for
from okstra.report.record import Record
from okstra.run.assemble import breaches
from okstra.run.published import read_record
from okstra.store.files import file_digest
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_inputs, read_manifest
from okstra.text import clock


class Result(Word):
    PASSED = "passed"
    FAILED = "failed"
    UNCHECKED = "unchecked"
    NO_RECORD = "no-record"


class AuditCheck(Word):
    DAMAGED = "damaged"
    RECORD = "record"
    """It is not what the answers lead to."""
    ANSWER = "raw-answer"
    PROMPT = "prompt"
    INVARIANT = "invariant"
    CHECKPOINT = "checkpoint"
    REWRITE = "rewrite"
    APPROVAL = "approval"


@dataclass(frozen=True)
class Fault:
    check: AuditCheck
    text: str


def faults_in(files: RunFiles, entry: RunEntry, record: Record) -> Iterator[Fault]:
    """Check a record against itself, its task's manifest and its task's questions."""
    yield from (Fault(AuditCheck.INVARIANT, text) for text in breaches(record))
    yield from _unequal_prompts(record)
    yield from _extra_rewrites(record)
    if entry.published and entry.ended_at != record.header.created_at:
        yield Fault(AuditCheck.RECORD, "The record's date is not the one that its task noted.")
    ever = QuestionLedger(files.task).history()
    for question in record.clarification_items:
        if question not in ever:
            yield Fault(AuditCheck.RECORD, f"{question.id} never stood in the task's questions as the record has it.")


def unsound_approvals(task: TaskFiles) -> dict[RunFiles, list[Fault]]:
    """Find the approvals that should not stand, by the run whose plan they name.

    Each is judged as things stood when it was given.
    """
    faults = defaultdict(list)
    for approval in (each for each in approvals(task) if each.action == "approved"):
        files = task.run(PLANNING, approval.seq)
        for reason in _against(approval, files):
            text = f"The approval of {clock(approval.at)} should not stand. {reason}"
            faults[files].append(Fault(AuditCheck.APPROVAL, text))
    return faults


def missing_approval(files: RunFiles, entry: RunEntry) -> Iterator[Fault]:
    """Report an implementation whose plan was not the approved one when it last began."""
    if entry.task_type != "implementation":
        return
    plan_digest = read_inputs(files.task, read_manifest(files)).phase_inputs(StageInputs).plan_digest
    in_force = [each for each in approvals(files.task) if each.at <= entry.started_at][-1:]
    if not any(each.action == "approved" and each.plan_digest == plan_digest for each in in_force):
        yield Fault(AuditCheck.APPROVAL, "Its plan was not approved when it began.")


def altered_files(files: RunFiles, outcomes: Sequence[Outcome[Any]]) -> Iterator[Fault]:
    """Find prompts, answers and logs that differ from the journal, which `files` owns.

    A file that was deleted, to save room, is no fault.
    """
    histories = Journal(files).histories
    attempts = sorted(
        ((digest, attempt) for digest, history in histories.items() for attempt in history.attempts),
        key=lambda each: each[1].begun.started_at,
    )
    # A worker's step has one prompt file and one result file, and they are those of its latest call.
    latest = {f"{attempt.begun.worker.id}-{attempt.begun.step}": (digest, attempt) for digest, attempt in attempts}
    for outcome in outcomes:
        name = f"{outcome.call.worker.id}-{outcome.call.step}"
        digest, attempt = latest.get(name, (None, None))
        if attempt and digest == outcome.report.digest:
            overflowed = bool(attempt.ended and attempt.ended.reply.overflowed)
            yield from _altered_texts(files, name, outcome, whole=not overflowed)
    for _, attempt in attempts:
        log = files.file("logs", attempt.begun.name, ".log")
        if attempt.ended and attempt.ended.log_digest and file_digest(log) not in (None, attempt.ended.log_digest):
            yield Fault(AuditCheck.ANSWER, f"{_name(log)} has changed since the agent printed it.")


def _extra_rewrites(record: Record) -> Iterator[Fault]:
    """Report a plan that had more than one automatic rewrite."""
    plan = plan_in(record)
    noted = sum(rewrite.automatic for rewrite in plan.verification.rewrites) if plan else 0
    called = sum(call.step.startswith(REWRITE_STEP) for call in record.execution_status)
    if (times := max(noted, called)) > 1:
        yield Fault(AuditCheck.REWRITE, f"The plan had {times} automatic rewrites, and may have one.")


def _against(approval: Approval, files: RunFiles) -> list[str]:
    try:
        record = read_record(files.record)
        plan = plan_in(record)
    except Refused:
        return ["The plan that it names cannot be read."]
    if plan is None:
        return ["The run that it names made no plan."]
    if approval.via is Channel.RELAYED:
        return ["It was relayed, and only the user can approve."]
    if found := obstacles(record, plan, _questions_then(approval, record, files.task), files.task.id):
        return [each.problem for each in found]
    return [] if stands_for(approval, record, plan) else ["It was given for another plan than this one."]


def _questions_then(approval: Approval, record: Record, task: TaskFiles) -> list[Question]:
    """The questions that had been answered when the approval was given. The record has the others."""
    answered = {
        each.id: each for each in QuestionLedger(task).history() if each.answer and each.answer.at <= approval.at
    }
    raised = {each.id for each in record.clarification_items}
    return [each for each in answered.values() if each.id in raised or each.state is not QuestionState.OBSOLETE]


def _unequal_prompts(record: Record) -> Iterator[Fault]:
    steps: dict[str, dict[str, str]] = defaultdict(dict)
    for call in record.execution_status:
        if call.call == "analyse" and call.attempts and not call.superseded:
            steps[call.step][call.worker] = call.prompt_digest
    for step, digests in steps.items():
        if len(set(digests.values())) > 1:
            yield Fault(
                AuditCheck.PROMPT, f"The analysers ({', '.join(digests)}) did not get the same prompt for {step}."
            )


def _altered_texts(files: RunFiles, name: str, outcome: Outcome[Any], *, whole: bool) -> Iterator[Fault]:
    """Compare one call's prompt and result files. `whole` is false if the journal could not keep all the output."""
    prompt, result = files.file("prompts", name, ".md"), files.file("worker-results", name, ".md")
    if prompt.is_file() and not _same(prompt, outcome.call.prompt):
        yield Fault(AuditCheck.PROMPT, f"{_name(prompt)} is not the prompt that the run's inputs lead to.")
    if whole and outcome.answer and result.is_file() and not _same(result, result_text(outcome.call, outcome.answer)):
        yield Fault(AuditCheck.ANSWER, f"{_name(result)} and the journal do not hold the same answer.")


def _same(path: Path, text: str) -> bool:
    """Whether the file holds this text, but for the secrets that were redacted in it."""
    wanted = text.encode(errors="replace")
    first, *rest = path.read_bytes().split(REDACTED.encode())
    if not rest:
        return first == wanted
    position = len(first)
    for piece in rest:
        if (found := wanted.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return wanted.startswith(first) and wanted.endswith(rest[-1])


def _name(path: Path) -> str:
    return f"{path.parent.name}/{path.name}"
