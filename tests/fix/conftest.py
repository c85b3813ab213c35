import pytest

from tests.support.fixing import RIGHT, WRONG


@pytest.fixture
def shop(world, team):
    """An uncommitted change with three defects. `coder` executes."""
    world.commit({"cart.py": RIGHT, "notes.txt": "one\n", "tests/test_cart.py": "import cart\nassert cart.OPEN\n"})
    world.write({"cart.py": WRONG})
    return team
