"""`okstra show`, `okstra ask`, and the next step round the loop."""

import pytest

from tests.support.fixing import RIGHT, WRONG, found, limit, tax
from tests.support.reviews import both
from tests.support.scripted import CRASH, FAILURE, finds

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]
CITED = [{"path": "cart.py", "line": 1, "quote": "TAX = 2"}, {"path": "ghost.py", "line": 3, "quote": "x = 1"}]
REPLY = {"answer": {"answer": "Every order is undercharged.", "evidence": CITED}}


@pytest.fixture
def reviewed(world, pair):
    world.provide("bwrap")
    world.commit({"cart.py": RIGHT})
    world.write({"cart.py": WRONG})
    found(world, pair, tax(), limit(severity="low"))
    pair.script("alpha", ask=REPLY)
    return pair


def test_a_finding_is_shown_in_full_with_its_dismissal_of_today(world, reviewed):
    calls = len(reviewed.calls())
    listed, full = world.okstra("show").stdout, world.okstra("show", "f-001").stdout

    assert "TAX is wrong" in listed and "LIMIT is wrong" in listed and "Next    okstra fix\n" in listed
    for part in ("1 | TAX = 2", "assert cart.TAX == 20", "With the patch: passes", "+TAX = 20", "okstra fix F-001"):
        assert part in full
    assert "LIMIT is wrong" not in full and len(reviewed.calls()) == calls

    world.okstra("dismiss", "F-001", "--why", "Two is the law")
    assert "Two is the law" in world.okstra("show", "F-001").stdout
    assert world.json("show")["next"] == "okstra show F-002"
    found(world, reviewed, tax(), limit(severity="low"))
    identity = next(each["identity"] for each in world.json("show")["findings"] if each["dismissed"])
    world.okstra("dismiss", identity, "--undo")
    assert world.json("show", identity)["findings"][0]["dismissed"] is None


def test_a_question_is_one_checked_call_that_later_ones_and_later_reviews_know(world, reviewed):
    status, paid = world.json("status"), world.json("stats")
    world.write({"cart.py": WRONG + "LATER = 1\n"})
    seen = world.folder / "seen"
    reviewed.script("alpha", ask=REPLY | {"shell": f"cp cart.py {seen}"})

    assert "Who pays?" in world.json("ask", "F-001", "Who pays?", "--dry-run")["prompt"]
    screen = world.okstra("ask", "F-001", "Who pays?", "--max-calls", "1").stdout

    (call,) = reviewed.calls("ask")
    assert "TAX is wrong" in call.prompt and "-SHIPPING = 5" in call.prompt and seen.read_text() == WRONG
    assert "cart.py:1 [quote verified]" in screen and "ghost.py:3 [no such file]" in screen
    assert world.json("status") == status
    now = world.json("stats")
    assert (now["usage"]["calls"], now["runs"]) == (paid["usage"]["calls"] + 1, paid["runs"])

    found(world, reviewed, tax(), limit(severity="low"))
    world.json("ask", "F-001", "Since when?", "--max-calls", "1")

    assert "Who pays?" in reviewed.calls("ask")[-1].prompt and "undercharged" in reviewed.calls("ask")[-1].prompt
    asked = [[each["question"] for each in finding["exchanges"]] for finding in world.json("show")["findings"]]
    assert asked == [["Who pays?", "Since when?"], []]


def test_bad_questions_are_refused_and_a_failed_one_is_not_kept(world, reviewed):
    for words, said in [
        (["F-009", "Why?"], "no finding F-009"),
        (["F-001", " "], "is empty"),
        (["F-001", "Why", "so?"], "in quotes"),
        (["F-001", "Why?", "--worker", "nobody"], "nobody"),
    ]:
        assert said in world.okstra("ask", *words, code=2).stderr
    assert not reviewed.calls("ask")

    reviewed.script("alpha", ask=CRASH)
    assert "alpha gave no answer" in world.okstra("ask", "F-001", "Why?", code=1).stderr
    assert "higher cap" in world.okstra("ask", "F-001", "How?", "--max-calls", "1", code=3).stderr
    assert world.json("show", "F-001")["findings"][0]["exchanges"] == []

    secret = "s3cr3t-0123456789-abcdefghij"
    reviewed.script("beta", ask=REPLY)
    answered = world.json("ask", "F-001", f"Is {secret} safe?", "--worker", "beta", env={"SHOP_TOKEN": secret})
    assert answered["exchange"]["worker"] == "beta" and secret not in reviewed.calls("ask")[-1].prompt
    assert not [
        path for path in world.root.glob(".okstra/**/*") if path.is_file() and secret.encode() in path.read_bytes()
    ]

    world.write({"cart.py": RIGHT})
    world.okstra("clean", "--yes")
    assert "no longer kept" in world.okstra("ask", "F-001", "And now?", code=2).stderr


def test_with_nothing_examined_both_say_where_to_start(world, pair):
    for command in (["show"], ["ask", "F-001", "Why?"]):
        assert "okstra review" in world.okstra(*command, code=2).stderr


def test_next_goes_round_the_loop_and_leaves_older_tasks_and_the_checkout_alone(world, pair):
    world.provide("bwrap")
    assert world.json("run", FAILURE, "--task-id", "older")["next"] == "okstra fix"
    pair.script("alpha", ask=REPLY)
    assert world.json("ask", "RC-1", "Why?")["next"] == "okstra fix F-001"
    older = world.json("task-show", "older")["runs"]
    world.commit({"cart.py": RIGHT})
    world.write({"cart.py": WRONG})

    assert found(world, pair, tax())["finalVerdict"]["nextStep"] == "okstra fix"
    assert world.json("status", "older")["next"] == "okstra fix --task-key older"
    assert world.json("next")["next"] == world.json("next", code=3)["next"] == "okstra fix --apply"
    assert (world.root / "cart.py").read_text() == WRONG

    assert world.json("fix", "--apply")["next"] == world.json("status")["next"] == "okstra review"
    assert "okstra review" in world.okstra("next", code=2).stderr
    world.okstra("fix", "--undo")
    assert world.json("status")["next"] == "okstra fix --apply"
    assert world.json("task-show", "older")["runs"] == older


def test_a_bare_next_finishes_a_paused_review_and_then_stays_with_it(world, pair):
    world.okstra("run", FAILURE, "--task-id", "older")
    world.write({"cart.py": WRONG})
    both(pair, analyse=finds())
    key = world.json("review", "--max-calls", "1", code=3)["taskKey"]

    assert world.json("next", "--max-calls", "9")["taskKey"] == world.json("next", code=2)["taskKey"] == key
    assert "Name the task" in world.okstra("next", "--until", "implementation", code=2).stderr
