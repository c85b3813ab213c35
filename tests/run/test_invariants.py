import pytest

from okstra.run.assemble import breaches
from tests.support.records import call, finding, record, vote

CALLS = [call("codex", "vote-r1"), call("gemini"), call("gemini", "vote-r1", status="timeout")]


@pytest.mark.parametrize(
    ("second", "counted", "breach"),
    [
        (finding(2, votes=[vote("codex"), vote("gemini", "verification-error")]), 2, None),
        (finding(2, votes=[vote("gemini")]), 2, "gemini has a vote on F-002 without a completed call."),
        (finding(2, unverified=True), 2, "shows F-002 as confirmed although nobody verified it"),
        (finding(2, source_items=["claude:1"]), 2, "put claude:1 in several findings"),
        (finding(2), 3, "counts do not add up"),
    ],
)
def test_a_record_that_cannot_be_true_is_told_why(second, counted, breach):
    counts = {"final_classification_counts": {"fullConsensus": counted}}
    found = breaches(record([finding(1, "unverified"), second], checked=counts, execution_status=CALLS))

    assert [breach in each for each in found] == ([True] if breach else [])
