"""A task's history: the status and notes that the user keeps, and the recap of its runs and decisions."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from okstra.model.base import replace
from okstra.model.errors import Damaged, Refused
from okstra.model.manifest import Decision
from okstra.model.questions import Channel, Question, UserAnswer, answer_in_words
from okstra.model.task import TaskManifest, WorkRecord
from okstra.model.words import WorkStatus
from okstra.planning.approval import approvals
from okstra.planning.records import Approval
from okstra.run.brief import parse_brief
from okstra.run.briefs import BriefSource, brief_file
from okstra.run.related import refuse_cycles
from okstra.run.request import task_for
from okstra.store.catalog import find_task, tasks_named, true_outcome
from okstra.store.files import read_model, write_file
from okstra.store.layout import Project, TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.runs import amendments
from okstra.store.tasks import read_task, register, remember, update_task
from okstra.text import digest


class Recap(TaskManifest):
    """A task's manifest, with its questions and all that the user has decided."""

    questions: list[Question]
    decisions: list[Decision]


def set_work_status(project: Project, name: str, status: WorkStatus, note: str, brief: Path | None) -> TaskFiles:
    """Record the user's status of a task, and their note.

    `name` is a task, or a brief that has none yet: by its path, or by its name under `.okstra/briefs/`.
    """
    note = note.strip()
    if brief is None and (tasks_named(project, name) or not _brief_named(project, name)):
        task = find_task(project, name)
    else:
        path = brief or _brief_named(project, name) or Path(name)
        task = _register_brief(project, brief_file(path), None if path == Path(name) else name, status, note)
    if not read_task(task).runs:
        _require_note(status, note)
    update_task(task, lambda manifest: _with_status(task, manifest, status, note))
    if note:
        remember(task, f"{status}, by the user's own account, not cross-verified: {note}")
    return task


def work_records(task: TaskFiles) -> list[WorkRecord]:
    """The user's notes on a task, oldest first."""
    records = (read_model(path, WorkRecord) for path in task.folder.glob("work-records/*.json"))
    return sorted(records, key=lambda record: record.at)


def recap(task: TaskFiles) -> Recap:
    manifest, questions = read_task(task), QuestionLedger(task).all()
    runs = [replace(run, outcome=true_outcome(task, run.outcome, run.stage)) for run in manifest.runs]
    decisions = [
        *(_answer_as_decision(question, question.answer) for question in questions if question.answer),
        *map(_approval_as_decision, approvals(task)),
        *(made for run in runs for change in amendments(task.run(run.task_type, run.seq)) for made in change.decisions),
    ]
    with suppress(Damaged):
        decisions += [Decision(text=f"{each.work_status}: {each.note}", at=each.at) for each in work_records(task)]
    return Recap(
        **dict(replace(manifest, runs=runs)), questions=questions, decisions=sorted(decisions, key=lambda made: made.at)
    )


def _brief_named(project: Project, name: str) -> Path | None:
    stored = (path for path in sorted(project.folder.glob("briefs/**/*.md")) if path.stem == name.rpartition(":")[2])
    return Path(name) if Path(name).is_file() else next(stored, None)


def _register_brief(project: Project, source: BriefSource, key: str | None, status: WorkStatus, note: str) -> TaskFiles:
    brief = parse_brief(source.text)
    task = task_for(project, brief, source.path, key=key)
    if not task.manifest.exists():
        _require_note(status, note)
        refuse_cycles(task, brief.related)
        register(task, brief, registration_source="direct", brief_path=source.path_in(project))
    return task


def _require_note(status: WorkStatus, note: str) -> None:
    if status is WorkStatus.DONE and not note:
        raise Refused("Okstra has no run of this task, so finishing it needs a note.", "Say what was done with --note.")


def _with_status(task: TaskFiles, manifest: TaskManifest, status: WorkStatus, note: str) -> TaskManifest:
    if not note:
        return replace(manifest, work_status=status)
    previous, now = manifest.latest_work_record, datetime.now(UTC)
    record = WorkRecord(task_key=task.key, work_status=status, note=note, previous=previous, at=now)
    content = record.model_dump_json(indent=2) + "\n"
    write_file(task.folder / "work-records" / f"{digest(content)}.json", content)
    return replace(manifest, work_status=status, latest_work_record=digest(content))


def _answer_as_decision(question: Question, answer: UserAnswer) -> Decision:
    how = " (relayed by an agent)" if answer.via is Channel.RELAYED else ""
    return Decision(text=f"{question.id} {question.statement} → {answer_in_words(question)}{how}", at=answer.at)


def _approval_as_decision(approval: Approval) -> Decision:
    if approval.action == "withdrawn":
        return Decision(text=f"Withdrew the approval of plan {approval.seq}.", at=approval.at)
    option = f", with option {approval.option}" if approval.option else ""
    return Decision(text=f"Approved plan {approval.seq}{option}.", at=approval.at)
