"""`kill -9` of `okstra fix`, then the same command or `okstra resume`. As in test_crash.py, `make soak` has many."""

import itertools
import random
import time
from types import SimpleNamespace

import pytest

from tests.support.crashing import SOAK, FixCrash
from tests.support.fixing import RIGHT

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    calm, started = FixCrash(tmp_path_factory.mktemp("calm").resolve()), time.monotonic()
    states, _, files = conclusion = calm.conclusion()
    seconds = time.monotonic() - started
    assert states == ["proved-fixed"] * 3
    assert (files["cart.py"], files["notes.txt"], files["new/66"]) == (RIGHT, "one\ntwo\nthree\n", "6\n")
    assert "old.txt" not in files
    assert len(calm.agents.calls("implement")) == 2
    return SimpleNamespace(conclusion=conclusion, files=files, seconds=seconds)


def check(crash, undisturbed, before, chance, *, applied):
    if chance.random() < 0.5:  # else the next command meets whatever of the dead one is still ending
        assert crash.survivors() == []
        assert crash.checkout() in [before, *[(undisturbed.files, *before[1:])] * applied]
    assert crash.conclusion(resume=chance.random() < 0.5) == undisturbed.conclusion
    assert crash.paid_twice() == []
    assert crash.survivors() == []
    crash.world.okstra("fix", "--undo")
    assert crash.checkout() == before


@pytest.mark.parametrize("seed", range(max(1, SOAK * 3 // 8)))
def test_a_kill_at_any_moment_of_a_fix_changes_nothing(tmp_path, undisturbed, seed):
    chance, span, apply = random.Random(seed), undisturbed.seconds, ["--apply"] * (seed % 2 == 0)
    for attempt in itertools.count():
        crash = FixCrash(tmp_path.resolve() / str(attempt))
        before = crash.checkout()
        for _ in range(chance.choice([1, 1, 2])):
            crash.kill(*apply, seconds=chance.uniform(0.05, 0.95) * span, group=chance.random() < 0.5)
        check(crash, undisturbed, before, chance, applied=bool(apply))
        if crash.kills:
            return
        span /= 2  # the fix was over before the kill came


@pytest.mark.parametrize("seed", range(max(1, SOAK // 8)))
def test_a_kill_while_a_fix_is_applied_leaves_all_of_it_or_none(tmp_path, undisturbed, seed):
    chance, span = random.Random(seed), undisturbed.seconds / 20
    for attempt in itertools.count():
        crash = FixCrash(tmp_path.resolve() / str(attempt))
        before = crash.checkout()
        crash.kill_while_applying(seconds=chance.uniform(0, span), group=chance.random() < 0.5)
        check(crash, undisturbed, before, chance, applied=True)
        if crash.kills:
            return
        span /= 2
