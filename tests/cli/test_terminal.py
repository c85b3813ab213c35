import pytest

from tests.support.phases import SURVEYS
from tests.support.scripted import ASKS, FAILURE, record_of
from tests.support.terminal import terminal

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]

CTRL_C = "\x03"


def test_a_question_is_asked_at_once_survives_ctrl_c_and_its_answer_is_used_in_the_same_run(world, pair):
    pair.script("alpha", write=ASKS)
    with terminal(world, "run", FAILURE) as screen:
        screen.answer("leave it open: ", CTRL_C)
        screen.ends_with(130)
    with terminal(world, "resume") as screen:
        screen.answer("leave it open: ", "2\n")
        screen.ends_with(0)

    record = record_of(world.json("status"))
    assert (record["header"]["seq"], record["finalVerdict"]["headline"]) == (1, "As you decided.")
    assert [question["asking"] for question in record["clarificationItems"]] == ["asked-and-answered"]
    assert [len(pair.calls(call)) for call in ("analyse", "write")] == [2, 2]


def test_a_bare_run_asks_for_the_task_the_phase_and_the_roster(world, pair):
    with terminal(world, "run") as screen:
        screen.answer("> ", f"{FAILURE}\n")
        screen.answer("Phase [one small call chooses]: ", "99\n")
        screen.answer("Phase [one small call chooses]: ", "\n")
        screen.answer("Workers [alpha,beta,report-writer]: ", "beta,alpha\n")
        screen.ends_with(0)

    assert world.json("status")["title"] == FAILURE
    assert not pair.calls("write")


@pytest.mark.parametrize(("keys", "code"), [("\n", 2), ("yes\n", 0)])
def test_only_a_yes_confirms_a_surveys_scope(world, pair, keys, code):
    pair.script("alpha", write={"answer": SURVEYS["project-analysis"]})
    with terminal(world, "run", "Map the shop", "--task-type", "project-analysis") as screen:
        screen.answer("Type yes to agree: ", keys)
        screen.ends_with(code)

    assert bool(pair.calls()) == (world.root / ".okstra").exists() == (code == 0)
