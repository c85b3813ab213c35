"""A task's ledger of questions. Each line is a question as it then stood; its last line counts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from okstra.model.base import replace
from okstra.model.questions import Question, QuestionState, key_of, needs_new_plan, waits
from okstra.store.layout import TaskFiles
from okstra.store.ledger import Ledger
from okstra.store.locks import locked
from okstra.store.tasks import update_task


@dataclass(frozen=True)
class AsIfAnswered(TaskFiles):
    """A task as it will stand once some answers are recorded. It is only for reading."""

    answered: tuple[Question, ...] = ()


class QuestionLedger:
    """Reads and changes a task's questions, and keeps its manifest's list of open ones up to date."""

    def __init__(self, task: TaskFiles) -> None:
        self._task = task
        self.path = task.folder / "questions.jsonl"
        self._lines = Ledger(self.path, Question)

    def all(self) -> list[Question]:
        unrecorded = self._task.answered if isinstance(self._task, AsIfAnswered) else ()
        return list({question.id: question for question in (*self._lines, *unrecorded)}.values())

    def history(self) -> list[Question]:
        """Each question in every state that it has been in, oldest first."""
        return list(self._lines)

    def enter(self, questions: Sequence[Question]) -> list[Question]:
        """Number the new ones. One that was asked before is given as it stands; if open, in its latest words."""
        if not questions:
            return []
        with locked(self._task.lock_for("questions")):
            known = self.all()
            by_key = {question.key: question for question in known if question.state is not QuestionState.OBSOLETE}
            fresh = {key_of(question): question for question in questions if key_of(question) not in by_key}
            ids = _free_ids(known)
            changed = [replace(new, id=new.id or next(ids), key=key) for key, new in fresh.items()]
            changed += _reworded(questions, by_key)
            self._append(changed)
        by_key |= {question.key: question for question in changed}
        return [by_key[key] for key in dict.fromkeys(map(key_of, questions))]

    def change(self, changed: Callable[[list[Question]], Sequence[Question]]) -> None:
        """Store the questions that `changed` returns, given all as they stand. If it raises, nothing is stored."""
        with locked(self._task.lock_for("questions")):
            self._append(changed(self.all()))

    def withdraw(self, *task_types: str) -> None:
        """Make the open questions of these phases obsolete, since their result has been replaced."""

        def lapsed(ledger: list[Question]) -> list[Question]:
            gone = (each for each in ledger if each.state is QuestionState.OPEN and each.task_type in task_types)
            return [replace(each, state=QuestionState.OBSOLETE) for each in gone]

        self.change(lapsed)

    def _append(self, questions: Sequence[Question]) -> None:
        for question in questions:
            self._lines.append(question)
        if questions:
            known = self.all()
            waiting, changes = ([each.id for each in known if test(each)] for test in (waits, needs_new_plan))
            update_task(self._task, lambda task: task.with_workflow(open_questions=waiting, changes_asked=changes))


def _free_ids(known: Sequence[Question]) -> Iterator[str]:
    taken = (int(question.id.removeprefix("C-")) for question in known if question.id.startswith("C-"))
    return (f"C-{number:03}" for number in count(1 + max(taken, default=0)))


def _reworded(questions: Sequence[Question], by_key: Mapping[str, Question]) -> Iterator[Question]:
    for question in questions:
        old = by_key.get(key_of(question))
        if old and old.state is QuestionState.OPEN:
            new = replace(question, id=old.id, key=old.key, asking=old.asking)
            if new != old:
                yield new
