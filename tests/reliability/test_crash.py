"""`kill -9`, then `okstra resume`. `make soak` sets OKSTRA_SOAK to the number of crashes; otherwise there are a few."""

import itertools
import random
from types import SimpleNamespace

import pytest

from tests.support.crashing import RUN, SOAK, Crash
from tests.support.scripted import ASKS

pytestmark = pytest.mark.slow

MOST_CHECKPOINTS = 30


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    conclusion, checkpoints, seconds = Crash(tmp_path_factory.mktemp("calm").resolve()).undisturbed()
    assert len({finding["classification"] for finding in conclusion[1]["findings"]}) > 1
    assert conclusion[1]["totalRounds"] == 2
    assert checkpoints <= MOST_CHECKPOINTS
    return SimpleNamespace(conclusion=conclusion, checkpoints=checkpoints, seconds=seconds)


def check(crash, undisturbed):
    assert crash.conclusion() == undisturbed.conclusion
    assert crash.paid_twice() == []
    assert crash.survivors() == []
    assert crash.world.git("status", "--porcelain") == "?? notes.md"


@pytest.mark.parametrize("checkpoint", range(MOST_CHECKPOINTS) if SOAK else [6, 12])
def test_a_kill_at_a_checkpoint_changes_nothing(tmp_path, undisturbed, checkpoint):
    crash = Crash(tmp_path.resolve())
    crash.kill(checkpoint=checkpoint % undisturbed.checkpoints + 1, group=checkpoint % 4 == 0)
    check(crash, undisturbed)


@pytest.mark.parametrize("seed", range(max(1, SOAK - MOST_CHECKPOINTS)))
def test_a_kill_at_any_moment_changes_nothing(tmp_path, undisturbed, seed):
    chance, span = random.Random(seed), undisturbed.seconds
    for attempt in itertools.count():
        crash = Crash(tmp_path.resolve() / str(attempt))
        for _ in range(chance.choice([1, 1, 2])):
            crash.kill(seconds=chance.uniform(0.1, 0.9) * span, group=chance.random() < 0.5)
        check(crash, undisturbed)
        if crash.kills:
            return
        span /= 2  # the run was over before the kill came


@pytest.mark.parametrize("checkpoint", ["user-confirm", "phase-7-persist"])
def test_a_kill_on_either_side_of_a_question_neither_repeats_it_nor_loses_its_answer(tmp_path, checkpoint):
    crash = Crash(tmp_path.resolve())
    crash.agents.script("alpha", write=ASKS)

    crash.kill_at(checkpoint, RUN)
    crash.world.okstra("resume", code=3)
    crash.world.okstra("answer", "C-001", "2")
    crash.kill_at("phase-7-persist", ["resume"])
    crash.world.okstra("resume")

    task = crash.world.json("task-show")
    assert [(question["id"], question["state"]) for question in task["questions"]] == [("C-001", "resolved")]
    assert task["runs"][-1]["headline"] == "As you decided."
    assert (crash.paid_twice(), crash.survivors()) == ([], [])
