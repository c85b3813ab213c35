from types import SimpleNamespace

import pytest

from okstra.crosscheck.answers import ProofScript
from okstra.crosscheck.patches import Patch
from okstra.model.diff import FileChange
from okstra.review.rules.carrying import was_weakened


@pytest.mark.parametrize(("runs", "weakened"), [("test_cart.py", True), ("test_cart_tax.py", False)])
def test_a_rewritten_test_weakens_only_a_check_that_runs_it(runs, weakened):
    patch = Patch({"test_cart.py": b"assert tax == 2\n"}, {"test_cart.py": b"assert tax == 20\n"}).text
    given = SimpleNamespace(news=None, new_changes=[FileChange(path="test_cart.py", status="modified", patch=patch)])

    assert was_weakened(ProofScript(command=["pytest", runs]), SimpleNamespace(proof=None), given) is weakened
