import pytest

from tests.support.scripted import writes
from tests.support.world import OKSTRA


@pytest.fixture
def curious(world, pair):
    """Agents whose writer asks what a gift card weighs, and rewrites the report once it is told: a gram."""
    options = [{"label": "Weigh nothing", "effect": "No shipping."}, {"label": "Weigh a gram"}]
    asks = writes(questions=[{"statement": "What does a gift card weigh?", "findingId": "F-001", "options": options}])
    pair.script("alpha", write=[asks, writes(headline="Rewritten.") | {"when": "Weigh a gram"}])
    world.configure('workers = "alpha,beta,report-writer"')
    (world.bin / "okstra").symlink_to(OKSTRA)
    return pair
