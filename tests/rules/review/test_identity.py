import pytest

from okstra.model.answers import Severity
from okstra.model.review import Anchor, Dismissal, Known
from okstra.rules.review.identity import track

LINE = "total = price(cart) + weight"


class Code(dict):
    text = dict.get


def known(title, path="cart.py", line=2, identity="", **anchor):
    return Known(identity=identity, title=title, anchor=Anchor(path=path, line=line, **{"code": [LINE]} | anchor))


def states(raised, earlier, files, renamed=None):
    tracked = track({f"F-{n}": each for n, each in enumerate(raised)}, earlier, [], Code(files), renamed or {})
    return [(each.identity if each.state != "new" else "", each.state) for each in tracked]


def test_a_finding_follows_its_file_through_a_rename():
    before, now = known("Weight may be None", identity="R-1"), known("Weight may be None", "basket.py")

    assert states([now], [before], {"basket.py": LINE}, {"cart.py": "basket.py"}) == [("R-1", "open")]


def test_the_same_defect_in_two_places_keeps_two_identities():
    earlier = [known("Weight may be None", line=line, identity=f"R-{line}") for line in (10, 50)]
    raised = [known("Weight may be None", line=line) for line in (53, 13)]

    assert states(raised, earlier, {"cart.py": LINE}) == [("R-50", "open"), ("R-10", "open")]


def test_a_failed_fix_is_still_open():
    before, now = known("Weight may be None", identity="R-1"), known("Weight may still be None", code=["other = 1"])

    assert states([now], [before], {"cart.py": "other = 1"}) == [("R-1", "open")]


@pytest.mark.parametrize(
    ("deleted", "text", "state"),
    [
        (False, f"\t{LINE}\n", "not-raised-again"),
        (False, "", "gone"),
        (True, "", "not-raised-again"),
        (True, LINE, "gone"),
    ],
)
def test_a_finding_is_gone_only_if_its_code_changed(deleted, text, state):
    assert states([], [known("Bad", identity="R-1", deleted=deleted)], {"cart.py": text}) == [("R-1", state)]


def test_a_dismissal_does_not_cover_the_same_words_about_other_code():
    dismissal = Dismissal(**dict(known("Weight may be None", identity="R-1")), why="Fine")
    elsewhere = known("Weight may be None", code=["postage = weight * 2"])

    (tracked,) = track({"F-1": elsewhere}, [], [dismissal], Code({"cart.py": LINE}), {})

    assert tracked.dismissed is None


@pytest.mark.parametrize(
    ("title", "severity", "dismissed"),
    [
        ("The cart is shared between users", "low", None),
        ("Total overflows and crashes checkout", "critical", None),
        ("Cart total lacks a rounding comment", "high", "Fine"),
        ("Nothing explains the sum: add a comment", "low", "Fine"),
    ],
)
def test_a_dismissal_does_not_cover_another_problem_on_its_line(title, severity, dismissed):
    nit = known("Cart total lacks an explaining comment", identity="R-1").but(severity=Severity.LOW)
    raised = {"F-1": known(title).but(severity=Severity(severity))}

    (tracked,) = track(raised, [], [Dismissal(**dict(nit), why="Fine")], Code({"cart.py": LINE}), {})

    assert tracked.dismissed == dismissed


@pytest.mark.parametrize("last_seen", ["cart.py", "basket.py"])
def test_a_finding_and_its_dismissal_follow_a_file_that_the_branch_renames_between_reviews(last_seen):
    before = known("Weight may be None", last_seen, identity="R-1")
    dismissal = Dismissal(**dict(known("Weight may be None", identity="R-1")), why="Fine")
    raised, head = {"F-1": known("Weight may be None", "basket.py")}, Code({"basket.py": LINE})

    (tracked,) = track(raised, [before], [dismissal], head, {})
    (on_another_branch,) = track(raised, [], [dismissal], head, {})

    assert (tracked.identity, tracked.state, tracked.dismissed) == ("R-1", "open", "Fine")
    assert on_another_branch.dismissed is None
