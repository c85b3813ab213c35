"""A task's history: its runs, and what the user decided on the way."""

from contextlib import suppress

from okstra.app.work_status import work_records
from okstra.model.errors import Damaged
from okstra.model.questions import Question
from okstra.model.record import Decision
from okstra.model.task import TaskManifest
from okstra.rules.questions import answer_in_words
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
        *(Decision(text=f"{q.id} {q.statement} → {answer_in_words(q)}", at=q.answer.at) for q in questions if q.answer),
        *(made for run in runs for change in amendments(task.run(run.task_type, run.seq)) for made in change.decisions),
    ]
    with suppress(Damaged):
        decisions += [Decision(text=f"{each.work_status}: {each.note}", at=each.at) for each in work_records(task)]
    return Recap(
        **dict(manifest.but(runs=runs)), questions=questions, decisions=sorted(decisions, key=lambda made: made.at)
    )
