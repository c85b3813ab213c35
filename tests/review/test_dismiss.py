import base64
import zlib

import pytest

from tests.support.reviews import both, reviewed
from tests.support.scripted import CART, CRASH, REFUTE, THE_RETURN, THE_SUM, finding, finds, votes

pytestmark = pytest.mark.slow


def test_a_dismissal_holds_until_the_code_changes_and_covers_no_other_finding(world, reviewers):
    gate = ("feature", "--fail-on", "high")
    reviewed(world, *gate, code=4)
    world.okstra("dismiss", "F-001", "--why", 'Weights are "never" None')
    world.commit({"cart.py": "# Moved\n" + CART})
    assert reviewed(world, *gate)["crossVerification"]["findings"][0]["dismissed"] == 'Weights are "never" None'

    both(reviewers, analyse=finds("Negative amounts earn a discount"))
    reviewed(world, *gate, "--fresh", code=4)

    world.commit({"cart.py": CART.replace("in cart)", "in cart) * 2")})
    both(reviewers, analyse=finds("Summing a weight of None crashes"))
    reviewed(world, *gate, "--fresh", code=4)


def test_someone_elses_dismissal_counts_only_once_it_is_on_the_base(world, reviewers):
    gate = ("feature", "--fail-on", "high")
    reviewed(world, *gate, code=4)
    world.okstra("dismiss", "F-001", "--why", "Fine")
    next(world.okstra_home.glob("dismissed/*")).unlink()
    dismissed = {".okstra/dismissed.toml": (world.root / ".okstra/dismissed.toml").read_text()}
    world.commit(dismissed)
    reviewed(world, *gate, code=4)

    world.git("checkout", "-q", "main")
    world.commit(dismissed)
    world.git("checkout", "-q", "feature")
    world.git("merge", "-q", "main")

    reviewed(world, *gate)


def test_a_critics_finding_that_is_in_doubt_can_be_dismissed_too(world, reviewers):
    both(reviewers, analyse=finds())
    reviewers.script("beta", vote=votes(REFUTE))
    reviewers.add("judge", critic=finds("Weights may be negative"))
    gate = ("feature", "--fail-on", "high", "--workers", "alpha,beta", "--critic", "judge")
    assert reviewed(world, *gate, code=5)["crossVerification"]["disputedGaps"]

    world.okstra("dismiss", "F-001", "--why", "They are unsigned")

    reviewed(world, *gate)


@pytest.mark.parametrize(
    ("group", "flags", "calls", "dismissed"),
    [
        ({"answer": {"groups": [["i1", "i2"]]}}, [], 1, "Fine"),
        ({"answer": {"groups": []}}, [], 1, None),
        (CRASH, [], 1, None),
        ({"answer": {"groups": [["i1", "i2"]]}}, ["--grouping", "local"], 0, None),
    ],
)
def test_the_grouping_call_judges_other_words_even_for_one_analyser(world, reviewers, group, flags, calls, dismissed):
    alone, detail = ("review", "feature", "--quick", "--workers", "alpha", *flags), "The weight is None. " * 40 + "End."
    reviewers.script("alpha", analyse=finds(finding("A weight of None crashes", detail=detail)), group=group)
    most = world.json(*alone, "--dry-run")["maxCalls"]
    world.okstra(*alone, code=None)
    world.okstra("dismiss", "F-001", "--why", "Fine")
    world.okstra(*alone, code=None)
    assert not reviewers.calls("group")
    reviewers.script("alpha", analyse=finds(finding("The sum fails", evidence=[THE_RETURN, THE_SUM])))

    now = reviewed(world, *alone[1:], code=None)["codeReview"]["history"][0]

    assert (now["dismissed"], now["state"]) == (dismissed, "open" if dismissed else "new")
    assert world.json(*alone, "--dry-run")["maxCalls"] == most + calls
    earlier = {"id": "i2", "title": "A weight of None crashes", "detail": detail, "place": "cart.py:2"}
    assert [call.items[1:] for call in reviewers.calls("group")[:1]] == [[earlier]] * calls


def test_a_dismissal_follows_renames_that_are_no_longer_in_the_diff(world, reviewers):
    reviewed(world, "feature")
    world.okstra("dismiss", "F-001", "--why", "Fine")
    for old, new in (("cart.py", "a [b].py"), ("a [b].py", "basket.py")):
        world.git("mv", old, new)
        world.git("commit", "-q", "-m", "Rename")
    world.git("checkout", "-q", "-b", "later")
    world.commit({"basket.py": f"# Moved\n{CART}"})
    moved = THE_SUM | {"path": "basket.py", "line": 3}
    both(reviewers, analyse=finds(finding("Summing a weight of None crashes", evidence=[moved])))

    assert reviewed(world, "later", "--base", "feature", "--fail-on", "high")["codeReview"]["history"][0]["dismissed"]


def test_neither_the_shared_file_nor_the_hidden_history_holds_a_cited_secret(world, reviewers, github):
    line = 'PASSWORD = "swordfish"'
    world.commit({"settings.py": f"{line}\n"})
    github.add_pull("feature", "main", *(world.git("rev-parse", name) for name in ("feature", "main")))
    place = {"path": "settings.py", "line": 1, "quote": line}
    both(reviewers, analyse=finds(finding("swordfish is committed", detail=f"See {line}", evidence=[place])))
    reviewed(world, "--pr", 1, "--comment")

    world.okstra("dismiss", "F-001", "--why", "A test account")

    hidden = zlib.decompress(base64.b64decode(github.comments[0]["body"].split()[2])).decode()
    for shared in (hidden, (world.root / ".okstra/dismissed.toml").read_text()):
        assert "is committed" in shared
        assert "swordfish" not in shared
    reviewed(world, "--pr", 1, "--fail-on", "high")


def test_undoing_takes_back_the_dismissal_that_covers_the_finding_whatever_its_identity(world, reviewers):
    gate = ("feature", "--fail-on", "high")
    reviewed(world, *gate, code=4)
    world.okstra("dismiss", "F-001", "--why", "Fine")
    (own,) = world.okstra_home.glob("dismissed/*")
    own.write_text(own.read_text().replace('identity = "R-', 'identity = "R-elsewhere-'))
    reviewed(world, *gate)

    world.okstra("dismiss", "F-001", "--undo")

    reviewed(world, *gate, code=4)


def test_dismissing_the_last_finding_changes_the_verdict_and_the_state(world, reviewers):
    reviewed(world, "feature")

    for flags, expected in (
        (["--why", "The law"], ("finished", "clean", "No finding stands but what you dismissed.", "report")),
        (["--undo"], ("needs attention", "changes-needed", "1 problem of medium severity or worse survived", "fix")),
    ):
        world.okstra("dismiss", "F-001", *flags)
        status = world.json("status")
        headline = status["headline"].removesuffix(" the cross-check.")
        assert (status["state"], status["verdict"], headline, status["next"].split()[1]) == expected
