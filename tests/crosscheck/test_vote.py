import pytest

from okstra.crosscheck.answers import CastVote
from okstra.crosscheck.vote import cited_diff
from okstra.model.diff import FileChange
from tests.support.convergence import cited

HEADER = "--- a/old.py\n+++ b/cart.py\n"
FIRST, SECOND = "@@ -1,2 +1,3 @@\n a\n+b\n c\n", "@@ -40 +41 @@ def total\n-x\n+@@ -1 +1 @@\n"
OTHER = "--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+n\n"
CHANGES = [
    FileChange(path="cart.py", old_path="old.py", status="renamed", patch=HEADER + FIRST + SECOND),
    FileChange(path="new.py", status="added", patch=OTHER),
]


@pytest.mark.parametrize(
    ("citations", "shown"),
    [
        ([[cited(line=3), cited(path="caller.py")]], HEADER + FIRST),
        ([[cited(line=4, end_line=41)]], HEADER + SECOND),
        ([[cited(path="old.py", line=40, side="base")]], HEADER + SECOND),
        ([[cited(line=None)]], HEADER + FIRST + SECOND),
        ([[cited(path="new.py", line=1)], [cited(line=41)]], HEADER + SECOND + OTHER),
        ([[cited(path="new.py", line=1)], [cited(path="caller.py")]], OTHER + HEADER + FIRST + SECOND),
    ],
)
def test_voters_get_the_cited_hunks_and_the_rest_only_for_a_claim_that_cites_none(citations, shown):
    assert cited_diff(citations, CHANGES) == shown


def test_a_senseless_severity_or_correction_does_not_cost_the_vote():
    vote = CastVote.model_validate({"id": "F", "verdict": "agree", "severity": "as claimed", "correction": {"a": 1}})
    assert (vote.verdict, vote.severity) == ("agree", None)
