import pytest

from okstra.crosscheck.matching.claims import Assertions


@pytest.mark.parametrize(
    ("first", "second", "opposed"),
    [
        ("Bug: the token is validated on login", "Note: the token is not validated on login or refresh", True),
        ("Total drifts. The token is validated.", "Lock leaks when retried. The token is not validated.", False),
        ("The token is validated in the gateway handler by a regex", "No token validation on mobile uploads", False),
        ("The token is not logged", "The token is unlogged", False),
        ("The token is logged", "The token is not unlogged", False),
    ],
)
def test_only_the_same_claim_can_be_contradicted(first, second, opposed):
    assert Assertions(first).contradicts(Assertions(second)) is opposed


def test_a_group_stands_by_all_that_its_members_say():
    group = Assertions("The token is validated")
    group.absorb(Assertions("The lock is released"))

    assert all(
        group.contradicts(Assertions(text)) for text in ("The token is not validated", "The lock is not released")
    )
