from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okstra.crosscheck.matching import match
from tests.support.convergence import cited, source

REVIEW = {
    "a:1": "apply_discount divides by the item count, which is zero for an empty cart",
    "a:2": "The coupon code is put into the SQL query unescaped, allowing injection",
    "a:3": "The retry loop never sleeps between attempts",
    "b:1": "SQL injection: the query interpolates the coupon code",
    "b:2": "Division by zero in applyDiscount() when the cart is empty",
    "b:3": "The receipt template shows the wrong currency symbol",
    "c:1": "An empty cart makes `apply_discount` raise ZeroDivisionError",
}


def refs(sources):
    return [[each.ref for each in group] for group in match(sources)]


def merge(first, second, **fields):
    return len(match([source("a:1", first, **fields), source("b:1", second, **fields)])) == 1


def test_other_words_for_one_problem_merge_and_the_order_given_is_kept():
    groups = refs([source(ref, title) for ref, title in REVIEW.items()])
    assert groups == [["a:1", "b:2", "c:1"], ["a:2", "b:1"], ["a:3"], ["b:3"]]


def test_the_detail_counts_as_well_as_the_title():
    assert refs([source(ref, "Possible bug", detail=text) for ref, text in REVIEW.items()])[0] == ["a:1", "b:2", "c:1"]


def test_long_explanations_do_not_drown_a_shared_claim():
    details = [
        " ".join(f"the {worker}{letter}{other}" for letter in "bcdfghjklm" for other in "pqrtvwxz") for worker in "ab"
    ]
    title = "The coupon code is put into the SQL query of find_coupon unescaped, allowing injection by any shopper"
    assert len(match([source("a:1", title, detail=details[0]), source("b:1", title, detail=details[1])])) == 1


def test_a_shared_place_is_not_enough():
    place = "src/shop/billing/cart.py:12, line 12"
    assert not merge(f"Rounding drifts in {place}", f"Lock is leaked in {place}", evidence=[cited()])


def test_the_same_words_about_different_files_are_different_problems():
    assert not merge("Unused import in cart.py", "Unused import in order.py")
    assert merge("Unused import in shop/cart.py", "Unused import in cart.py")
    assert merge("Unused import in cart.py", "Unused import")
    paths = {"a:1": "shop/cart.py", "b:1": "order.py", "c:1": "cart.py"}
    assert refs([source(ref, evidence=[cited(path=path)]) for ref, path in paths.items()]) == [["a:1", "c:1"], ["b:1"]]


def test_a_finding_that_names_no_file_does_not_bridge_two_files():
    titles = ["Unused import", "Unused import in cart.py", "Unused import in order.py"]
    assert len(match([source(f"{worker}:1", title) for worker, title in zip("abc", titles, strict=True)])) == 2


def test_only_equal_ticket_sets_merge():
    tickets = {"a:1": ["T-1", "T-2"], "b:1": ["T-2", "T-1"], "c:1": ["T-1"], "d:1": ["unknown"], "e:1": []}
    groups = refs([source(ref, tickets=each) for ref, each in tickets.items()])
    assert groups == [["a:1", "b:1"], ["c:1"], ["d:1"], ["e:1"]]


OPPOSITES = [
    ("X is validated", "X is not validated"),
    ("The token is validated before use", "The token is not validated before use"),
    ("The token is validated before use", "The token isn’t validated before use"),
    ("The token is validated before use", "The token is never validated before use"),
    ("The token is validated before use", "The token is no longer validated before use"),
    ("The token is properly validated", "The token is NOT properly validated"),
    ("The token is validated", "The auth token is never validated by the handler"),
    ("The token is validated", "The token is not validated after login"),
    ("The token is validated", "The token is unvalidated"),
    ("The token is validated", "No validation of the token"),
    ("The token is validated", "Token validation is missing"),
    ("The token is validated", "The token should be validated"),
    ("The token must be logged", "The token must not be logged"),
    ("The handler validates the token", "The handler fails to validate the token"),
    ("The handler checks permissions", "The handler doesn't check permissions"),
    ("The variable total is used", "The variable total is unused"),
    ("The variable total is used", "The variable total is not used"),
    ("The cache is thread-safe", "The cache is not thread-safe"),
    ("The request is sent with a timeout", "The request is sent without a timeout"),
    ("Bug: the session token is validated", "Bug: the session token is not validated"),
    ("In the login handler, the session token is validated", "In the login handler, no session token is validated"),
    ("Checkout crashes when the cart is empty", "Checkout crashes when the cart is not empty"),
    (
        "The token is checked on create but not checked on update",
        "The token is not checked on create but checked on update",
    ),
    ("The retry limit is too high", "The retry limit is too low"),
    ("The lock is taken before the read", "The lock is taken after the read"),
    ("Debug mode is enabled in production", "Debug mode is disabled in production"),
    ("The parser accepts empty input", "The parser rejects empty input"),
    ("The upper bound is inclusive", "The upper bound is exclusive"),
    ("The email comparison is case-sensitive", "The email comparison is case-insensitive"),
    ("is_admin returns true rather than false", "is_admin returns false rather than true"),
    ("is_admin returns true instead of false", "is_admin returns false instead of true"),
]


@pytest.mark.parametrize(("first", "second"), OPPOSITES)
def test_opposite_claims_never_merge(first, second):
    assert merge(first, first)
    assert merge(second, second)
    assert not merge(first, second)
    assert not merge(first, second, detail="The handler in the gateway passes the value on to the session store.")


def test_opposite_details_under_one_title_never_merge():
    details = ["The session token is validated.", "The session token is not validated."]
    assert len(match([source(f"{w}:1", "Token handling", detail=d) for w, d in zip("ab", details, strict=True)])) == 2


def test_no_third_finding_bridges_two_opposites():
    titles = {
        "a:1": "The session token is validated",
        "b:1": "The session token is not validated",
        "c:1": "Session token, validation",
        "d:1": "The session token is never validated",
        "e:1": "The session token is always validated",
    }
    sides = [set(group) - {"c:1"} for group in refs([source(ref, title) for ref, title in titles.items()])]
    assert sides == [{"a:1", "e:1"}, {"b:1", "d:1"}]


def test_the_ways_of_saying_no_agree_with_each_other():
    titles = [
        "The session token is not validated",
        "No session token validation",
        "Missing validation of the session token",
        "Session token validation is skipped",
        "The session token should be validated",
        "The session token is unvalidated",
    ]
    assert [pair for pair in combinations(titles, 2) if not merge(*pair)] == []


def test_an_explanation_may_state_both_sides():
    assert merge(
        "Guest emails are compared by case: the blacklist is lowercased, but guest emails are not lowercased",
        "Comparing guest emails by case lets a blacklisted address through, as only the blacklist is lowercased",
    )


def test_other_languages_merge_by_their_words():
    assert merge("장바구니가 비어 있으면 할인 계산이 실패한다", "장바구니가 비어 있으면 할인 계산이 중단된다")
    assert not merge("장바구니가 비어 있으면 할인 계산이 실패한다", "Переменная не используется")


def test_findings_that_say_nothing_stay_apart():
    assert refs([]) == []
    assert not merge("", "")
    assert not merge("It is not.", "?!")


def test_a_long_list_is_still_matched():
    topics = [f"{first}{second}" for first in "bcdfghjklm" for second in "pqrtvwxz"]
    sources = [source(f"{w}:{topic}", f"Leak of {topic}a {topic}o in {topic}u") for w in "abc" for topic in topics]
    assert refs(sources) == [[f"{worker}:{topic}" for worker in "abc"] for topic in topics]


words = st.sampled_from(["token", "cart", "empty", "not", "validated", "lock", "leak", "unsafe", "a.py", "b.py", ","])


@given(st.lists(st.lists(words, max_size=5).map(" ".join) | st.text(), max_size=12), st.randoms(use_true_random=True))
def test_the_order_of_the_findings_changes_no_group_and_none_is_lost(titles, random):
    sources = [source(f"{'abc'[number % 3]}:{number}", title) for number, title in enumerate(titles)]
    groups = refs(sources)
    assert sorted(ref for group in groups for ref in group) == sorted(each.ref for each in sources)
    assert sorted(map(sorted, refs(random.sample(sources, len(sources))))) == sorted(map(sorted, groups))
