import pytest

from okstra.crosscheck.rules import tally
from okstra.model.base import replace
from okstra.run.outcome import findings_only
from tests.support.phases import settled, verification


def test_findings_are_counted_by_standing_strongest_first():
    checked = verification(settled("refuted", "confirmed", "confirmed"))

    assert tally(checked) == "3 findings: 2 confirmed, 1 refuted"
    assert tally(replace(checked, self_checked=True)) == "3 findings: 2 self-checked, 1 refuted"


@pytest.mark.parametrize(
    ("workers", "verdict", "headline", "warns"),
    [
        ("ab", "findings-only", "No findings.", False),
        ("a", "inconclusive", "The cross-check did not finish. No findings.", True),
    ],
)
def test_no_findings_is_no_verdict_unless_the_cross_check_finished(workers, verdict, headline, warns):
    checked = verification([], workers)

    concluded = findings_only(checked)

    assert (concluded.verdict, concluded.headline, concluded.tone == "warn") == (verdict, headline, warns)
    assert concluded.verification == checked
