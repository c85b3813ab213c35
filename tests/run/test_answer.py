import json

import pytest

from okstra.run.answers import parse_response, replies_in
from okstra.store.catalog import find_task
from okstra.store.project import project_at
from tests.support.scripted import ASKS, FAILURE, record_of


@pytest.fixture
def waiting(world, pair, quickly):
    """The result of a run that waits for the answer to C-001."""
    pair.script("alpha", write=ASKS)
    return world.json("run", FAILURE, "--task-id", "t", "--yes", code=3)


def response(path, *answers):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"answers": answers}))
    return path


@pytest.mark.slow
def test_a_question_publishes_waits_and_its_answer_feeds_a_rewrite(world, pair, waiting):
    assert waiting["next"] == world.json("next", code=3)["next"] == "okstra answer t"
    assert record_of(waiting)["clarificationItems"][0]["asking"] == "deferred-no-interactive-session"
    before = len(pair.calls())

    assert "okstra resume t" in world.okstra("answer", "t", "C-001", "2").stdout
    done = record_of(world.json("next"))

    (rewrite,) = pair.calls()[before:]
    assert "Option 2: Ship them free (They weigh nothing.)\nAnswer: Ship them free" in rewrite.prompt
    assert (done["header"]["seq"], done["finalVerdict"]["headline"]) == (2, "As you decided.")
    answer = done["clarificationItems"][0]["answer"]
    assert [answer[key] for key in ("text", "option", "disposition", "via")] == ["2", "2", "select", "command"]
    assert record_of(waiting)["clarificationItems"][0]["state"] == "open"
    assert "already resolved" in world.okstra("answer", "t", "C-001", "1", code=2).stderr


@pytest.mark.slow
def test_what_is_no_answer_changes_nothing(world, waiting):
    half_bad = response(world.folder / "r.json", {"id": "C-001", "option": "1"}, {"id": "C-007", "text": "yes"})

    assert "no question C-007" in world.okstra("answer", "--file", half_bad, code=2).stderr
    assert "“3” is not an option" in world.okstra("answer", "C-001", "3", code=2).stderr
    assert "user-responses" in world.okstra("run", "--task-key", "t", "--resume-clarification", code=2).stderr
    assert "without your answer to C-001" in world.okstra("run", FAILURE, "--task-id", "t", "--dry-run").stdout
    assert [question["id"] for question in world.json("answer")["questions"]] == ["C-001"]


@pytest.mark.slow
@pytest.mark.parametrize("stored", [False, True])
def test_a_later_run_takes_in_a_file_of_answers_and_does_not_ask_again(world, pair, waiting, stored):
    pair.script("alpha", write=ASKS[0])
    folder = world.root / ".okstra/tasks/general/t/runs/error-analysis/user-responses" if stored else world.folder
    file = response(folder / "r.json", {"id": "C-001", "text": "The first, but only in March"})

    flags = ["--resume-clarification"] if stored else ["--clarification-response", file]
    world.okstra("run", "--task-key", "t", "--task-type", "error-analysis", *flags)

    told = pair.calls("analyse")[-1].prompt
    assert "Option 1: Refuse them" in told
    assert "Answer: The first, but only in March" in told
    assert len(pair.calls("write")) == 2
    assert not replies_in(find_task(project_at(None), "t"), [file], also_stored=False)
    response(file, {"id": "C-001", "text": "The second after all"})
    assert "already resolved" in world.okstra("run", "--task-key", "t", "--clarification-response", file, code=2).stderr


def test_a_response_may_give_an_options_number_as_a_number():
    assert parse_response('{"answers": [{"id": "C-001", "option": 2}]}', "file").answers[0].option == "2"
