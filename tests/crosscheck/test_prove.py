"""Whole reviews, with checks that run in the real sandbox."""

import subprocess
from itertools import chain, repeat

import pytest

from okstra.crosscheck import prove
from okstra.model.code import CommandResult
from tests.support.scripted import ANALYSE, finding, finds, record_of

pytestmark = pytest.mark.slow

OLD = "def total():\n    return 2\n\n\ndef tax():\n    return 0\n"
NEW = OLD.replace("return 2", "return 1") + "\n\ndef fee():\n    return 9\n"


def check(code):
    return {"files": [{"path": "check.py", "content": f"import cart\n{code}\n"}], "command": ["python3", "check.py"]}


def edit(find, new, path="cart.py"):
    return {"path": path, "find": find, "replace": new}


def claim(title, proof=None, *edits):
    return finding(title, evidence=[{"path": "cart.py", "line": 2, "quote": "return 1"}], proof=proof, fix=list(edits))


TOTAL, MEND = check("assert cart.total() == 2"), edit("return 1", "return 2")


@pytest.fixture
def review(world, pair, quickly):
    world.provide("bwrap")
    (world.root / "link.py").symlink_to("cart.py")
    world.commit({"cart.py": OLD})
    world.git("checkout", "-q", "-b", "feature")
    world.commit({"cart.py": NEW})

    def review(alpha, beta=(), *flags):
        pair.script("alpha", analyse=finds(*alpha))
        pair.script("beta", analyse=finds(*beta))
        return record_of(world.json("review", "main..feature", "--quick", *flags))

    return review


def by_title(record):
    return {each["title"]: each for each in record["crossVerification"]["findings"]}


def summary(found):
    return found["proof"]["status"], *found["proof"]["runs"].values(), found["fix"] and found["fix"]["verified"]


def journal(world):
    [path] = world.root.glob(".okstra/**/journal*.jsonl")
    return path


def test_a_check_counts_only_beside_a_control(review, world):
    claims = [
        claim("brought in", TOTAL, MEND),
        claim("no patch", TOTAL),
        claim("older", check("assert cart.tax() == 1"), edit("return 0", "return +1")),
        claim("new code", check("assert cart.fee() == 3"), edit("9", "3")),
        claim("import error", check("import nosuch"), MEND),
        claim("made to order", check("import nosuch"), MEND, edit("", "pass", "nosuch.py")),
        claim("passes", check("pass"), MEND),
        claim("no check", None, MEND),
    ]
    record = review(claims)
    found = by_title(record)
    unchecked = found.pop("no check")
    assert (unchecked["proof"], unchecked["fix"]["verified"]) == (None, False)
    assert {title: summary(each) for title, each in found.items()} == {
        "brought in": ("reproduced", 1, 0, 0, True),
        "no patch": ("reproduced", 1, 0, None, None),
        "older": ("reproduced", 1, 1, 0, True),
        "new code": ("reproduced", 1, 1, 0, True),
        "import error": ("inconclusive", 1, 1, 1, False),
        "made to order": ("inconclusive", 1, 1, 0, False),
        "passes": ("not-reproduced", 0, None, None, False),
    }
    assert [title for title, each in found.items() if each["proof"]["predates"]] == ["older"]
    assert world.git("status", "--porcelain") == ""
    assert world.json("run-audit")["result"] == "passed"
    subprocess.run(["git", "apply"], input=found["brought in"]["fix"]["patch"].encode(), cwd=world.root, check=True)
    assert "return 2" in (world.root / "cart.py").read_text()


def test_a_bad_patch_is_shown_as_such_and_the_finding_stays(review):
    bad = {
        "is not in": edit("return 7", ""),
        "more than once": edit("return", ""),
        "a link": edit("return 1", "return 2", "link.py"),
        "outside": edit("", "x", "../escaped"),
        "its own check": edit("", "pass", "check.py"),
    }
    found = by_title(review([claim(why, TOTAL, each) for why, each in bad.items()]))
    for why in bad:
        assert summary(found[why]) == ("reproduced", 1, 0, None, False)
        assert why in found[why]["fix"]["reason"]


def test_one_sources_check_is_tried_with_anothers_patch_and_no_run_is_made_twice(review, world):
    alpha, beta = claim("Wrong", TOTAL, edit("return 7", "")), claim("Wrong", TOTAL | {"command": ["nosuch"]}, MEND)
    found = by_title(review([alpha, claim("Also", TOTAL)], [beta, claim("Also", TOTAL)]))
    assert summary(found["Wrong"]) == ("reproduced", 1, 0, 0, True)
    assert journal(world).read_text().count(r'"result":"{\"command') == 4


def test_checks_start_while_another_analyser_still_works(review, world, pair):
    pair.script("alpha", analyse=finds(claim("Wrong", TOTAL, MEND)))
    waits = f"until grep -rqs AssertionError {world.root}/.okstra; do sleep 0.1; done"
    pair.script("beta", analyse=finds() | {"shell": waits})
    record = record_of(world.json("review", "main..feature", "--quick", "--timeout", "60"))
    assert by_title(record)["Wrong"]["fix"]["verified"]


def test_the_audit_notices_a_patch_that_was_marked_as_verified(review, world):
    review([claim("Wrong", TOTAL, edit("9", "8"))])
    [record] = world.root.glob(".okstra/**/final-report*.data.json")
    record.write_text(record.read_text().replace('"verified": false', '"verified": true'))
    assert "fix.verified" in world.okstra("run-audit", code=None).stdout


def test_no_prove_runs_nothing(review):
    record = review([claim("Wrong", TOTAL, MEND)], [], "--no-prove")
    assert by_title(record)["Wrong"]["proof"] is None
    assert "no-proofs" not in [each["kind"] for each in record["caveats"]]


def test_without_a_sandbox_the_run_says_so_and_keeps_to_that_on_resuming(world, pair, quickly):
    pair.script("alpha", analyse=finds(finding("Weight is None", proof={"command": ["false"]})))
    assert "No finding is proved" in world.okstra(*ANALYSE, "--max-calls", "2", code=3).stdout
    world.provide("bwrap")
    record = record_of(world.json("resume", "--max-calls", "20"))
    assert [each["kind"] for each in record["caveats"]].count("no-proofs") == 1
    assert (by_title(record)["Weight is None"]["proof"], len(pair.calls("analyse"))) == (None, 2)


@pytest.mark.parametrize(
    ("on_code", "with_patch", "status"),
    [([1, 1], [0, 0, 1], "inconclusive"), ([1, 0], [0, 0, 0], "could-not-run")],
    ids=["passes by chance", "fails by chance"],
)
def test_a_flaky_check_verifies_no_patch(review, monkeypatch, on_code, with_patch, status):
    codes = {False: chain(on_code, repeat(1)), True: iter(with_patch)}

    async def by_chance(command, worktree, *, files, **_):
        return CommandResult(command="check", exit_code=next(codes["cart.py" in files]))

    monkeypatch.setattr(prove, "run_check", by_chance)

    (found,) = by_title(review([claim("It is wrong", TOTAL, MEND)])).values()

    assert (found["proof"]["status"], found["fix"]["verified"]) == (status, False)
    assert "It is flaky" in (found["proof"]["reason"] or found["fix"]["reason"])
