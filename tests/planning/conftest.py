import pytest

from tests.support.planning import drafts


@pytest.fixture
def planners(quickly, pair):
    """Two agents that agree with everything, of whom `alpha` also leads, and writes a plan of two stages."""
    pair.script("alpha", write=drafts(), settle={"answer": {"rulings": []}})
    return pair
