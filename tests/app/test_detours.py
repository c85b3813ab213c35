"""A side track on a task that is under way."""

import pytest

from tests.support.phases import WORDS, point
from tests.support.scripted import ASKS, CRASH, FAILURE, writes

pytestmark = pytest.mark.slow

QUESTION = "how is shipping priced?"
EXPLAINS = {"answer": WORDS | {"answer": [point("F-001")]}, "when": "`unanswered`"}


def ask_aside(world):
    return world.json("run", QUESTION, "--task-key", "t", "--task-type", "question")


def test_it_leaves_the_brief_and_the_route(world, pair):
    pair.script("alpha", write=[EXPLAINS, writes()])
    world.okstra("run", FAILURE, "--task-id", "t")

    assert ask_aside(world)["next"] == "okstra next t"

    status = world.json("status")
    assert (status["title"], status["nextRecommendedPhase"]) == (FAILURE, "implementation-option-selection")
    assert QUESTION in pair.calls("analyse")[-1].prompt
    assert FAILURE in world.json("run", "--task-key", "t", "--dry-run")["prompt"]


@pytest.mark.parametrize(("steps", "code"), [([CRASH, CRASH, writes()], 1), (ASKS, 3)])
def test_next_still_continues_the_run_that_stopped_before_it(world, pair, steps, code):
    pair.script("alpha", write=[EXPLAINS, *steps])
    world.okstra("run", FAILURE, "--task-id", "t", code=code)
    if code == 3:
        world.okstra("answer", "t", "C-001", "2")
    ask_aside(world)
    paid = len(pair.calls())

    world.okstra("next")

    assert [call.call for call in pair.calls()[paid:]] == ["write"]
