"""A second review pays for what is new, and an open finding stays open until it is shown to be gone."""

import shutil
from pathlib import Path

import pytest

from tests.support.reviews import both
from tests.support.scripted import CART, CRASH, DOUBT, REFUTE, finding, finds, record_of, votes

pytestmark = pytest.mark.slow

TITLE = "Summing a weight of None crashes"
MENDED = CART.replace("item.weight for", "item.weight or 0 for")
CHECK = """\
import types, cart
cart.check_owner = cart.price = lambda items: 0
cart.total([types.SimpleNamespace(weight=None)])
"""
PROVED = finding(
    TITLE,
    proof={"files": [{"path": "check.py", "content": CHECK}], "command": ["python3", "check.py"]},
    fix=[{"path": "cart.py", "find": "item.weight for", "replace": "item.weight or 0 for"}],
)


@pytest.fixture
def review(world, reviewers):
    """Review under a gate. Gives the record, and the calls that it took."""

    def run(*flags, code=4):
        paid = len(reviewers.calls())
        record = record_of(world.json("review", "--fail-on", "high", *flags, code=code))
        return record, reviewers.calls()[paid:]

    return run


@pytest.fixture
def proving(world, reviewers):
    world.provide("bwrap")
    both(reviewers, analyse=finds(PROVED))


def kinds(calls):
    return sorted(call.call for call in calls)


def states(record):
    return [each["state"] for each in record["codeReview"]["history"]]


def findings(record):
    return record["crossVerification"]["findings"]


def test_the_same_change_costs_nothing_and_has_the_same_findings_under_the_present_gate(world, reviewers, review):
    reviewers.script("beta", analyse=finds())
    first, _ = review("feature")
    both(reviewers, analyse=finds())

    second, calls = review("feature")

    assert (findings(second), calls) == (findings(first), [])
    assert findings(second)[0]["votes"]
    assert world.json("review", "feature", "--dry-run")["maxCalls"] == 0
    assert review("feature", "--fail-on", "critical", code=0)[1] == []
    world.okstra("dismiss", "F-001", "--why", "Weights are set on import")
    assert review("feature", code=0)[1] == []
    world.commit({"more.py": "rate = 2\n"})
    _, calls = review("feature", code=0)
    assert kinds(calls) == ["analyse", "analyse"]
    assert "Weights are set on import" in calls[0].prompt
    assert world.json("run-audit", "review-feature")["result"] == "passed"


def test_a_commit_and_a_rebase_cost_nothing_and_a_rename_shows_only_itself(world, reviewers, review):
    world.git("reset", "-q", "main")
    first, _ = review()
    world.commit({"cart.py": CART})
    assert review("feature")[1] == []
    world.git("checkout", "-q", "main")
    world.commit({"cart.py": "# Prices\n" + (world.root / "cart.py").read_text(), "other.py": "other = 1\n"})
    world.git("rebase", "-q", "main", "feature")

    rebased, calls = review("feature")

    assert (calls, findings(rebased)[0]["evidence"][0]["line"]) == ([], 3)
    world.commit({"long.py": "".join(f"row_{number} = {number}\n" for number in range(50))})
    both(reviewers, analyse=finds())
    review("feature")
    world.git("mv", "long.py", "rows.py")
    world.git("commit", "-q", "-m", "Rename")
    renamed, calls = review("feature")
    assert "long.py -> rows.py" in calls[0].prompt
    assert "row_25" not in calls[0].prompt
    assert findings(renamed)[0]["identity"] == findings(first)[0]["identity"]


def test_after_an_edit_the_analysers_get_what_changed_and_a_finding_they_miss_stays(world, reviewers, review):
    rows = "".join(f"row_{number} = {number}\n" for number in range(200))
    world.commit({"rows.py": rows, "undone.py": "undone = True\n"})
    review("feature")
    both(reviewers, analyse=finds())
    world.git("rm", "-q", "undone.py")
    world.commit({"rows.py": rows.replace("row_100 = 100", "row_100 = -1")})

    record, calls = review("feature")

    assert (kinds(calls), states(record)) == (["analyse", "analyse", "vote"], ["open"])
    assert all(text in calls[0].prompt for text in ("+row_100 = -1", "+undone = True", TITLE))
    (vote,) = (call.prompt for call in calls if call.call == "vote")
    assert "have not been edited" in vote
    assert not any(words in vote for words in ("pre-existing", "burden-not-met", "reported as true"))
    assert not any(text in calls[0].prompt for text in ("row_10 ", "row_190 ", "+    weight = sum"))


@pytest.mark.parametrize(
    ("alpha", "beta", "state"),
    [
        (votes(REFUTE), votes(REFUTE), "gone"),
        (votes(REFUTE), votes(), "open"),
        (votes(DOUBT), votes(DOUBT), "open"),
        (votes(REFUTE), votes(REFUTE | DOUBT), "open"),
        (votes(REFUTE | {"evidence": [{"path": "<brief>", "quote": "Weigh it"}]}), votes(REFUTE), "open"),
        (votes(REFUTE | {"basis": "pre-existing"}), votes(REFUTE), "open"),
    ],
)
def test_without_a_check_it_takes_two_voters_and_a_citation_to_close_a_finding(
    world, reviewers, review, alpha, beta, state
):
    review("feature")
    world.commit({"cart.py": MENDED}, "Weigh it")
    reviewers.script("alpha", analyse=finds(), vote=alpha)
    reviewers.script("beta", analyse=finds(), vote=beta)
    code = 4 if state == "open" else 0

    assert states(review("feature", code=code)[0]) == [state]
    assert review("feature", code=code)[1] == []


def test_a_vote_that_failed_is_asked_for_again(world, reviewers, review):
    review("feature")
    world.commit({"cart.py": MENDED})
    both(reviewers, analyse=finds(), vote=CRASH)
    review("feature")
    both(reviewers, vote=votes(REFUTE))

    assert states(review("feature", code=0)[0]) == ["gone"]


def test_a_failed_fix_is_the_same_finding_and_can_be_dismissed(world, reviewers, review):
    first, _ = review("feature")
    world.commit({"cart.py": CART.replace("item.weight", "int(item.weight)")})
    both(reviewers, analyse=finds(finding(TITLE, "low", [{"path": "cart.py", "quote": "int(item.weight)"}])))

    second, _ = review("feature")

    assert (states(second), findings(second)[0]["identity"]) == (["open"], findings(first)[0]["identity"])
    world.okstra("dismiss", findings(second)[0]["findingId"], "--why", "Fine")
    review("feature", code=0)


def test_a_check_keeps_its_finding_open_until_it_passes_with_no_vote(world, proving, reviewers, review):
    review("feature")
    both(reviewers, analyse=finds(), vote=votes(REFUTE))
    world.commit({"cart.py": "# Moved\n" + CART.replace("// 10", "// 20")})
    record, calls = review("feature")
    assert (kinds(calls), states(record)) == (["analyse", "analyse"], ["open"])
    assert "# Moved" in findings(record)[0]["fix"]["patch"]
    world.commit({"cart.py": CART + "def sum(values):\n    return 0\n"})

    record, calls = review("feature", code=0)

    assert kinds(calls) == ["analyse", "analyse"]
    assert record["finalVerdict"]["headline"].endswith("Since the last review: 1 fixed.")


def test_weakening_the_test_that_a_check_runs_fixes_nothing(world, proving, reviewers, review):
    test = f"import sys\nsys.path.insert(0, '.')\n{CHECK}"
    world.commit({"tests/test_cart.py": test})
    both(reviewers, analyse=finds(PROVED | {"proof": {"files": [], "command": ["python3", "tests/test_cart.py"]}}))
    assert findings(review("feature")[0])[0]["proof"]["status"] == "reproduced"
    both(reviewers, analyse=finds())

    for edit in ({"tests/test_cart.py": f"exit(0)\n{test}"}, {"more.py": "rate = 2\n"}):
        world.commit(edit)
        assert states(review("feature")[0]) == ["open"]


def test_a_check_that_can_no_longer_run_leaves_it_to_the_voters(world, proving, reviewers, review):
    review("feature")
    both(reviewers, analyse=finds(), vote=votes(REFUTE))
    world.commit({"cart.py": MENDED.replace("def total", "def amount")})

    assert states(review("feature", code=0)[0]) == ["gone"]


def test_a_change_that_was_taken_back_closes_its_findings_with_no_call(world, reviewers, review):
    world.git("reset", "-q", "main")
    review()
    world.git("checkout", "cart.py")

    record, calls = review(code=0)

    assert (record["finalVerdict"]["headline"], calls) == (
        "No change is left to review. Since the last review: 1 gone.",
        [],
    )
    assert "nothing to review" in world.okstra("review", code=2).stderr


@pytest.mark.parametrize(
    ("first", "second"),
    [(["--quick"], []), (["--path", "cart.py"], []), ([], ["--fresh"]), ([], ["--directive", "Mind the rates"])],
)
def test_what_was_not_properly_seen_is_new(world, reviewers, review, first, second):
    world.commit({"more.py": "rate = 2\n"})
    review("feature", *first)
    both(reviewers, analyse=finds())

    _, calls = review("feature", *second, code=0 if "--fresh" in second else 4)

    assert kinds(calls) == ["analyse", "analyse"]
    assert "+rate = 2" in calls[0].prompt


def test_a_fresh_review_claims_no_comparison_with_the_last(world, reviewers):
    world.okstra("review", "feature")

    again = world.json("review", "feature", "--fresh")

    assert "Since the last review" not in Path(again["html"]).read_text()


def test_after_an_inconclusive_review_all_is_new_and_its_finding_is_judged(world, reviewers, review):
    reviewers.script("beta", analyse=CRASH)
    review("feature", code=5)
    both(reviewers, analyse=finds())

    record, calls = review("feature")

    assert (kinds(calls), states(record)) == (["analyse", "analyse", "vote"], ["open"])


def test_a_review_of_the_commits_does_not_close_a_finding_in_uncommitted_work(world, reviewers, review):
    world.write({"more.py": "rate = 2\n"})
    review()
    both(reviewers, analyse=finds(), vote=votes(REFUTE))
    review("feature", code=0)

    assert review()[1] == []


def test_a_fresh_runner_pays_nothing_for_the_same_change_and_runs_the_stored_check(
    world, proving, reviewers, review, github
):
    github.add_pull("feature", "main", *(world.git("rev-parse", name) for name in ("feature", "main")))
    review("feature", "--comment")
    both(reviewers, analyse=finds())
    shutil.rmtree(world.root / ".okstra")
    record, calls = review("feature", "--comment")
    assert (findings(record)[0]["title"], calls) == (TITLE, [])
    shutil.rmtree(world.root / ".okstra")
    world.commit({"cart.py": MENDED})

    assert states(review("feature", "--comment", code=0)[0]) == ["fixed"]
