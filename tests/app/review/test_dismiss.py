import pytest

from tests.support.reviews import both, reviewed
from tests.support.scripted import CART, REFUTE, finds, votes

pytestmark = pytest.mark.slow


def test_a_dismissal_holds_until_the_code_changes_and_covers_no_other_finding(world, reviewers):
    gate = ("feature", "--fail-on", "high")
    reviewed(world, *gate, code=4)
    world.okstra("dismiss", "F-001", "--why", 'Weights are "never" None')
    world.commit({"cart.py": "# Moved\n" + CART})
    assert reviewed(world, *gate)["crossVerification"]["findings"][0]["dismissed"] == 'Weights are "never" None'

    both(reviewers, analyse=finds("Negative amounts earn a discount"))
    reviewed(world, *gate, code=4)

    world.commit({"cart.py": CART.replace("in cart)", "in cart) * 2")})
    both(reviewers, analyse=finds("Summing a weight of None crashes"))
    reviewed(world, *gate, code=4)


def test_someone_elses_dismissal_counts_only_once_it_is_on_the_base(world, reviewers):
    gate = ("feature", "--fail-on", "high")
    reviewed(world, *gate, code=4)
    world.okstra("dismiss", "F-001", "--why", "Fine")
    next(world.okstra_home.glob("dismissed/*")).unlink()
    dismissed = {".okstra/dismissed.toml": (world.root / ".okstra/dismissed.toml").read_text()}
    world.commit(dismissed)
    reviewed(world, *gate, code=4)

    world.git("checkout", "-q", "main")
    world.commit(dismissed)
    world.git("checkout", "-q", "feature")
    world.git("merge", "-q", "main")

    reviewed(world, *gate)


def test_a_critics_finding_that_is_in_doubt_can_be_dismissed_too(world, reviewers):
    both(reviewers, analyse=finds())
    reviewers.script("beta", vote=votes(REFUTE))
    reviewers.add("judge", critic=finds("Weights may be negative"))
    gate = ("feature", "--fail-on", "high", "--workers", "alpha,beta", "--critic", "judge")
    assert reviewed(world, *gate, code=5)["crossVerification"]["disputedGaps"]

    world.okstra("dismiss", "F-001", "--why", "They are unsigned")

    reviewed(world, *gate)
