"""Publishing a run's record, and the closing steps that follow from it."""

from collections.abc import Sequence
from datetime import UTC, datetime

from okstra.agents.redaction import Redactor
from okstra.crosscheck.context import Run
from okstra.crosscheck.narrative import FollowUpTask
from okstra.model.base import replace
from okstra.model.calls import CallReport, refused_workers
from okstra.model.errors import Failed
from okstra.model.questions import closed_by_run
from okstra.model.task import RunEntry, TaskManifest, Workflow
from okstra.model.words import RunOutcome
from okstra.report.language import ENGLISH, Language
from okstra.report.record import Record
from okstra.run.assemble import assemble, breaches
from okstra.run.brief import parse_brief
from okstra.run.outcome import Conclusion
from okstra.run.phase import Phase
from okstra.run.views import write_html, write_translation
from okstra.store.catalog import short_name
from okstra.store.files import write_model
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_inputs, read_manifest
from okstra.store.tasks import read_task, register, remember, update_task
from okstra.text import one_line, slug


def publish(run: Run, phase: Phase, conclusion: Conclusion, language: Language = ENGLISH) -> Record:
    """Write the run's record and its translation, then close the run."""
    record = record_of(run, conclusion)
    if language != ENGLISH:  # first, so that a kill cannot leave a record without it
        write_translation(run.files.record, record, language)
    write_model(run.files.record, record)
    close(run.files, phase, record)
    return record


def record_of(run: Run, conclusion: Conclusion, calls: Sequence[CallReport] | None = None) -> Record:
    """Assemble, validate and redact the record, without writing it."""
    record = assemble(
        replace(run.manifest, caveats=[*run.manifest.caveats, *run.notes.caveats]),
        run.inputs.brief,
        conclusion,
        calls=run.agents.reports() if calls is None else calls,
        questions=list(run.notes.questions),
        repro=run.briefing.repro,
        task_name=short_name(run.files.task),
        at=datetime.now(UTC),
    )
    if wrong := list(breaches(record)):
        raise Failed(f"The record did not validate: {' '.join(wrong)}", "This is a fault in okstra; please report it.")
    return Redactor(run.settings).model(record)


def close(files: RunFiles, phase: Phase, record: Record) -> None:
    """Draw the report, update the task from the record, and then share it. It is safe to repeat."""
    write_html(files.record, record, phase)
    _update_task(files, phase, record)
    phase.share(files, record)


def _update_task(files: RunFiles, phase: Phase, record: Record) -> None:
    """The run is marked as published last, and once it is marked nothing is done again."""
    entry = read_task(files.task).run(files.task_type, files.seq)
    if entry is None or entry.published:
        return
    phase.close(files, record)
    if record.outcome is not RunOutcome.WAITING and record.deliverable(phase.deliverable_type):
        adopt(files, record)
    ended, is_detour = _ended(entry, record), bool(read_manifest(files).detour_from)

    def closed(task: TaskManifest) -> TaskManifest:
        task = task if is_detour else _advanced(task, record, phase.next_phase(files.task, record))
        return task.with_run(ended)

    update_task(files.task, closed)


def adopt(files: RunFiles, record: Record) -> None:
    """Make the record's result the task's: close its questions, make its follow-ups and note its headline."""
    _close_questions(files, record)
    spawn_follow_ups(files.task, record)
    remember(files.task, f"{files.task_type}, {record.outcome}: {record.final_verdict.headline}")


def follow_ups_by_id(record: Record) -> dict[str, FollowUpTask]:
    """The follow-ups that become tasks, by an id made from the title, so that making one again finds it there."""
    found: dict[str, FollowUpTask] = {}
    for each in record.follow_up_tasks:
        if each.title.strip() and not each.continues_task:
            found.setdefault(slug(each.title), each)
    return found


def spawn_follow_ups(parent: TaskFiles, record: Record) -> None:
    """Register a task for each follow-up that has none yet."""
    for name, follow_up in follow_ups_by_id(record).items():
        stub = parent.project.task(parent.group, name)
        if not stub.manifest.exists():
            workflow = Workflow(next_recommended_phase=follow_up.task_type)
            register(stub, parse_brief(_brief(parent, follow_up)), registration_source="follow-up", workflow=workflow)


def _close_questions(files: RunFiles, record: Record) -> None:
    """Close the questions whose answers the run used. A detour sees those of other phases, but closes only its own."""
    manifest = read_manifest(files)
    seen = [*read_inputs(files.task, manifest).questions, *record.clarification_items]
    own = (each for each in seen if manifest.detour_from is None or each.task_type == files.task_type)
    used = {question.id for question in own if question.answer}
    raised = {question.id for question in record.clarification_items}
    QuestionLedger(files.task).change(
        lambda ledger: closed_by_run(ledger, files.task_type, record.header.stage, used, raised)
    )


def _ended(entry: RunEntry, record: Record) -> RunEntry:
    verdict = record.final_verdict
    return replace(
        entry,
        outcome=record.outcome,
        ended_at=record.header.created_at,
        published=True,
        verdict=verdict.verdict_token,
        needs_attention=record.outcome is RunOutcome.COMPLETED and verdict.tone == "bad",
        mending=verdict.mending,
        fix_of=verdict.fix_of,
        headline=verdict.headline,
        failed_calls=sum(call.failed for call in record.execution_status),
        refused_workers=refused_workers(record.execution_status),
    )


def _advanced(task: TaskManifest, record: Record, next_phase: str | None) -> TaskManifest:
    """The task with its next phase set. A run that waits and has no phase after it is itself what comes next."""
    verdict, itself = record.final_verdict, record.header.task_type if record.outcome is RunOutcome.WAITING else None
    return task.with_workflow(next_recommended_phase=next_phase or itself, awaiting_approval=verdict.awaiting_approval)


def _brief(parent: TaskFiles, follow_up: FollowUpTask) -> str:
    items = [f"- {item.id}: {item.text}" for item in follow_up.items]
    lines = [
        *([f"---\neffort: {follow_up.effort}\n---"] if follow_up.effort else []),
        f"# {one_line(follow_up.title)}\n\n{one_line(follow_up.reason)}\n",
        *(["## Expected Outcome\n", *items, ""] if items else []),
        "## Related Task Graph\n",
        f"- parent: {parent.group}:{parent.id}",
        *(f"- depends-on: {parent.group}:{slug(title)}" for title in follow_up.depends_on),
    ]
    return "\n".join(lines) + "\n"
