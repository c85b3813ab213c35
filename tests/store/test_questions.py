from okstra.model.base import replace
from okstra.model.brief import Brief
from okstra.model.questions import Question, QuestionState
from okstra.store.layout import Project
from okstra.store.questions import QuestionLedger
from okstra.store.tasks import register


def ledger_in(folder):
    task = Project(folder, "shop").task("default", "t")
    register(task, Brief(text="Do it.", title="Do it.", sha256=""))
    return QuestionLedger(task)


def question(key, statement="Which?", **more):
    return Question(key=key, kind="test", statement=statement, origin="F-001", **more)


def test_a_question_with_an_id_of_its_own_takes_no_number(tmp_path):
    ledger = ledger_in(tmp_path)
    ledger.enter([question("a"), question("b", id="PREP-007")])
    ledger.enter([question("c")])
    assert [each.id for each in ledger.all()] == ["C-001", "PREP-007", "C-002"]


def test_a_question_takes_new_words_only_while_it_is_open(tmp_path):
    ledger = ledger_in(tmp_path)
    _, second = ledger.enter([question("a"), question("b")])
    ledger.change(lambda _: [replace(second, state=QuestionState.ANSWERED)])
    again = ledger.enter([question("a", "Which now?"), question("b", "Which now?")])
    assert [(each.id, each.statement) for each in again] == [("C-001", "Which now?"), ("C-002", "Which?")]
    assert again == ledger.all()
