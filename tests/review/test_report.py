"""What the report of a review shows."""

import pytest

from tests.support.reviews import reviewed
from tests.support.scripted import CART

pytestmark = pytest.mark.slow
CRASH = "Summing a weight of None crashes"


def test_a_review_shows_its_diff_without_keys_and_a_finding_at_its_line(world, reviewers):
    key = "sk-ant-" + "a1" * 20
    world.commit({"keys.py": f"KEY = '{key}'\n"})

    record = reviewed(world, "feature")

    report = world.okstra("report", "--format", "md").stdout
    findings, change = report.split("## The change")
    assert CRASH in findings
    assert change.index(f"+{CART.splitlines()[1]}") < change.index(f"> `F-001` **high severity** {CRASH}")
    assert "-    check_owner(cart)" in change
    assert "+KEY = 'sk-ant-[redacted]'" in change
    assert key not in str(record)


def test_a_second_review_says_what_is_still_open(world, reviewers):
    reviewed(world, "feature")
    reviewed(world, "feature")

    report = world.okstra("report", "--format", "md").stdout

    assert "**high severity** · **still open**" in report
    assert f"| **still open** | `F-001` {CRASH} | high | `cart.py` |" in report
