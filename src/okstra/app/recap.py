"""A task's history: its runs, and what the user decided on the way."""

from contextlib import suppress

from okstra.app.work_status import work_records
from okstra.model.errors import Damaged
from okstra.model.plan_record import Approval
from okstra.model.questions import Channel, Question, UserAnswer
from okstra.model.record import Decision
from okstra.model.task import TaskManifest
from okstra.rules.questions import answer_in_words
from okstra.store.approvals import approvals
from okstra.store.catalog import true_outcome
from okstra.store.layout import TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.runs import amendments
from okstra.store.tasks import read_task


class Recap(TaskManifest):
    questions: list[Question]
    decisions: list[Decision]


def recap(task: TaskFiles) -> Recap:
    manifest, questions = read_task(task), QuestionLedger(task).all()
    runs = [run.but(outcome=true_outcome(task, run.outcome, run.stage)) for run in manifest.runs]
    decisions = [
        *(_of_answer(question, question.answer) for question in questions if question.answer),
        *map(_of_approval, approvals(task)),
        *(made for run in runs for change in amendments(task.run(run.task_type, run.seq)) for made in change.decisions),
    ]
    with suppress(Damaged):
        decisions += [Decision(text=f"{each.work_status}: {each.note}", at=each.at) for each in work_records(task)]
    return Recap(
        **dict(manifest.but(runs=runs)), questions=questions, decisions=sorted(decisions, key=lambda made: made.at)
    )


def _of_answer(question: Question, answer: UserAnswer) -> Decision:
    how = " (relayed by an agent)" if answer.via is Channel.RELAYED else ""
    return Decision(text=f"{question.id} {question.statement} → {answer_in_words(question)}{how}", at=answer.at)


def _of_approval(approval: Approval) -> Decision:
    if approval.action == "withdrawn":
        return Decision(text=f"Withdrew the approval of plan {approval.seq}.", at=approval.at)
    option = f", with option {approval.option}" if approval.option else ""
    return Decision(text=f"Approved plan {approval.seq}{option}.", at=approval.at)
