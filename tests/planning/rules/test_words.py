import pytest

from okstra.planning.records import Verification
from okstra.planning.rules.gate import gate_in_words, remarks, vote_in_words
from tests.support.plans import draft, item, published


@pytest.mark.parametrize(
    ("spoken", "changes", "words"),
    [
        ("+ +", {}, "Every item that could be wrong was attacked, and no objection stands."),
        ("+ + b", {}, "objected to or not fully checked."),
        ("+ + b", {"gating": False}, "only critical objections can block it."),
        ("? ?", {"verification": Verification(enabled=False)}, "turned off, so no item was voted on."),
        ("a a", {"verification": Verification(enabled=False)}, "each thing that blocks it."),
    ],
)
def test_the_gate_says_how_much_was_checked(spoken, changes, words):
    assert gate_in_words(published(draft(), {"P-Step-1.1": spoken}, **changes)[1]).endswith(words)


def test_every_vote_but_plain_agreement_is_shown():
    assert [vote_in_words(vote) for vote in remarks(item("+ ~ ? x - c"))] == [
        "agrees, with a caveat",
        "could not verify it",
        "gave no vote",
        "objects",
        "objects (nothing observable validates it)",
    ]
