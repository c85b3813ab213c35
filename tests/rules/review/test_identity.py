import pytest

from okstra.model.answers import Severity
from okstra.model.findings import Standing
from okstra.model.review import Anchor, Dismissal, Known, Tracked
from okstra.rules.review.identity import described, has_changed, track, worth_remembering
from tests.support.convergence import cited
from tests.support.phases import settled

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
    assert states(raised[:1], earlier, {"cart.py": LINE}) == [("R-50", "open"), ("R-10", "not-raised-again")]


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


@pytest.mark.parametrize("code", [["postage = weight * 2"], []])
def test_a_dismissal_does_not_cover_the_same_words_about_other_code(code):
    dismissal = Dismissal(**dict(known("Weight may be None", identity="R-1")), why="Fine")
    elsewhere = known("Weight may be None", code=code)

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


@pytest.mark.parametrize(
    ("before", "now", "same"),
    [
        (known("Weight may be None"), known("Weight may be None", "order.py"), False),
        (
            known("Rounding drifts on large orders"),
            known("Rounded twice before every discount", code=["x", LINE]),
            True,
        ),
        (known("Rounding drifts", code=["n += 1"]), known("Rounded twice", code=["n += 1"]), True),
        (known("Rounding drifts", code=["n += 1"]), known("Rounded twice", code=["n += 1", "x"]), False),
        (known("Rounding drifts", code=[]), known("Rounded twice", code=[]), False),
        (known("Locks leak", code=[]), known("The lock leaks", code=[]), True),
    ],
)
def test_on_the_same_code_few_of_the_same_words_are_enough(before, now, same):
    tracked = states([now], [before.but(identity="R-1")], {"cart.py": LINE})

    assert tracked[0] == (("R-1", "open") if same else ("", "new"))


def test_an_earlier_finding_goes_to_the_likeliest_of_the_new_ones_only():
    raised = [known("Rounded twice"), known("Rounding drifts")]

    assert states(raised, [known("Rounding drifts", identity="R-1")], {"cart.py": LINE}) == [
        ("", "new"),
        ("R-1", "open"),
    ]


def test_a_new_identity_comes_from_the_code_and_is_never_given_twice():
    def identities(*titles):
        tracked = track({f"F-{n}": known(title) for n, title in enumerate(titles)}, [], [], Code(), {})
        assert [each.finding_id for each in tracked] == [f"F-{n}" for n in range(len(titles))]
        return [each.identity for each in tracked]

    assert identities("Leak") == identities("In other words")
    assert len(set(identities("Leak", "Leak", "Leak", ""))) == 4


def test_a_rename_in_the_diff_carries_a_finding_whose_code_changed_too():
    before, now = known("Weight may be None", identity="R-1"), known("Weight may be None", "basket.py", code=["x = 1"])

    assert states([now], [before], {"basket.py": "x = 1"}, {"cart.py": "basket.py"}) == [("R-1", "open")]


def test_a_finding_does_not_follow_a_copy_of_its_code_while_its_file_exists():
    raised, files = [known("Weight may be None", "order.py")], {"cart.py": "mended()", "order.py": LINE}

    assert states(raised, [known("Weight may be None", identity="R-1")], files) == [("", "new"), ("R-1", "gone")]


HEAD = {"cart.py": "start()\n  pay(  a)\n\n  ship()\nend()"}


@pytest.mark.parametrize(
    ("evidence", "kept_by", "changed_by"),
    [
        ([cited(line=2, end_line=4)], "new()\n\npay( a)\nship()", "pay( a)\nwait()\nship()"),
        ([cited("mismatch", line=1), cited("external", "a log"), cited(line=2)], "pay( a)", "start()\nrepay( a)"),
        ([cited(line=1, side="base")], "other()", "guard()"),
        ([cited("unquoted", line=None)], HEAD["cart.py"], HEAD["cart.py"] + "\nmore()"),
    ],
)
def test_a_finding_is_about_the_code_of_its_first_sound_citation(evidence, kept_by, changed_by):
    finding = settled("confirmed")[0].but(evidence=evidence)

    anchor = described(finding, Code(HEAD), Code({"cart.py": "guard()"})).anchor

    assert [has_changed(anchor, Code({"cart.py": text})) for text in (kept_by, changed_by)] == [False, True]
    assert anchor.line == evidence[-1].line


def test_a_finding_with_no_sound_citation_is_known_by_its_words_and_never_gone():
    finding = settled("disputed")[0].but(
        title="A\nleak", detail="Of files.", severity="high", evidence=[cited("missing")]
    )

    now = described(finding, Code(HEAD), Code())

    assert (now.title, now.detail, now.severity, now.standing) == ("A leak", "Of files.", "high", "disputed")
    assert not has_changed(now.anchor, Code())


def test_what_is_gone_or_refuted_is_forgotten():
    fates = [
        ("new", Standing.DISPUTED),
        ("not-raised-again", Standing.CONFIRMED),
        ("gone", Standing.CONFIRMED),
        ("open", Standing.REFUTED),
    ]
    tracked = [Tracked(**dict(known(state).but(standing=standing)), state=state) for state, standing in fates]

    assert [each.title for each in worth_remembering(tracked)] == ["new", "not-raised-again"]
