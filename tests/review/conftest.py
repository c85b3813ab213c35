import pytest

from tests.support.scripted import CART, finds


@pytest.fixture
def reviewers(world, pair, quickly):
    """Both find the sum on line 2 of `cart.py`, which the branch `feature` brings in."""
    world.commit({"cart.py": "def total(cart):\n    check_owner(cart)\n    return 0\n"})
    world.git("checkout", "-q", "-b", "feature")
    world.commit({"cart.py": CART}, "Charge for weight")
    for name in ("alpha", "beta"):
        pair.script(name, analyse=finds("Summing a weight of None crashes"), write={"answer": {"summary": "Mend it."}})
    return pair
