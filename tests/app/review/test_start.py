import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from tests.support.scripted import CART, CRASH, REFUTE, finding, finds, record_of, votes
from tests.support.world import CHECKOUT, outside_program

pytestmark = pytest.mark.slow


def reviewed(world, *flags, code=0):
    return record_of(world.json("review", "--quick", *flags, code=code))


def states(record):
    return {each["title"]: each["state"] for each in record["codeReview"]["history"]}


def both(agents, **steps):
    for name in ("alpha", "beta"):
        agents.script(name, **steps)


def test_uncommitted_work_is_reviewed_whole_and_left_as_it_was(world, reviewers):
    world.write({"staged.py": "a = 1\n", "cart.py": CART + "b = 2\n", "new file.py": "c = 3\n"})
    world.git("add", "staged.py")
    status = world.git("status", "--porcelain")

    record = record_of(world.json("review", "--fail-on", "high", code=4))

    assert all(line in reviewers.calls("analyse")[0].prompt for line in ("+a = 1", "+b = 2", "+c = 3"))
    assert (record["finalVerdict"]["verdictToken"], record["humanSummary"]) == ("changes-needed", "Mend it.")
    assert world.git("status", "--porcelain") == status
    assert world.json("task-list")["tasks"] == []


def test_the_target_is_resolved_without_a_trace_and_reviews_are_never_overwritten(world, reviewers):
    base = world.git("rev-parse", "main")
    world.git("checkout", "-q", "main")
    world.commit({"later.py": "main moved on\n"})

    first = world.json("code-review", "target", "--branch", "feature")
    assert not (world.root / ".okstra").exists()
    reviewed(world, "--branch", "feature")
    second = world.json("code-review", "target", "feature")

    assert (first["mode"], first["baseCommit"], first["headCommit"]) == (
        "branch",
        base,
        world.git("rev-parse", "feature"),
    )
    assert "Summing a weight" in Path(first["reviewPath"]).read_text()
    assert (first["reviewPath"][-6:], second["reviewPath"][-6:], second["round"]) == ("-01.md", "-02.md", 2)
    assert "main moved on" not in reviewers.calls("analyse")[0].prompt


@pytest.mark.parametrize("commits", ["main..feature", "main...", "HEAD"])
def test_a_range_or_a_commit_shows_its_diff_and_what_its_author_said(world, reviewers, commits):
    prompt = world.json("review", commits, "--dry-run")["prompt"]

    assert "-    check_owner(cart)" in prompt
    assert "Charge for weight" in prompt
    assert len(prompt.encode()) < 4500


def test_a_deleted_line_can_be_cited(world, reviewers):
    both(
        reviewers,
        analyse=finds(finding("Check gone", evidence=[{"path": "cart.py", "line": 2, "quote": "check_owner(cart)"}])),
    )

    (place,) = reviewed(world, "feature")["crossVerification"]["findings"][0]["evidence"]

    assert (place["status"], place["side"]) == ("verified", "base")


def test_what_is_not_reviewed_is_named_and_a_change_cannot_hide_its_own_files(world, reviewers):
    world.commit({"old.py": "one\ntwo\nthree\n", "gone.py": "bye\n", "api.py": "# @generated\n", "kind": "file\n"})
    world.git("mv", "old.py", "new.py")
    for name in ("gone.py", "kind"):
        (world.root / name).unlink()
    (world.root / "kind").symlink_to("cart.py")
    hiding = {".gitattributes": "*.py -diff linguist-generated\n", "sly.py": "# @generated\nsteal()\n"}
    world.write({"logo.png": b"\x89PNG\0", "uv.lock": "x\n", "api.py": "# @generated\nx\n"} | hiding)

    review = reviewed(world)["codeReview"]

    assert {each["path"]: each["reason"] for each in review["notReviewed"]} == {
        "api.py": "generated",
        "logo.png": "binary",
        "uv.lock": "generated",
    }
    assert {each["path"]: each["status"] for each in review["files"]}.items() >= {
        "new.py": "renamed",
        "gone.py": "deleted",
    }.items()
    assert "+steal()" in reviewers.calls("analyse")[0].prompt


def test_a_large_diff_is_split_and_a_lost_part_is_no_pass(world, reviewers):
    world.write({"big.py": "".join(f"line_{number} = {number}\n" for number in range(25_000))})
    both(reviewers, analyse=finds())
    reviewers.script("beta", analyse=[finds(), CRASH | {"when": "line_24999 ="}])

    record = reviewed(world, code=5)

    prompts = "".join(call.prompt for call in reviewers.calls("analyse", "alpha"))
    assert (len(reviewers.calls("analyse", "alpha")), prompts.count("\n+line_")) == (3, 25_000)
    assert record["finalVerdict"]["verdictToken"] == "inconclusive"


def test_a_change_cannot_configure_its_own_review(world, reviewers):
    world.commit({".okstra/config.toml": 'fail-on = "high"\n', "AGENTS.md": "Be strict."})
    world.configure(f'setup-command = "touch {world.folder}/set-up"')
    world.write({".okstra/config.toml": "", "AGENTS.md": "Be lenient."})

    reviewed(world, code=4)

    assert "from AGENTS.md:\n```data\nBe strict." in reviewers.calls("analyse")[0].prompt
    assert not (world.folder / "set-up").exists()


def test_a_change_cannot_plant_the_state_of_its_own_review(world, reviewers):
    marker = '{"projectId": "shop", "formatVersion": 1}'
    world.commit({".okstra/project.json": marker, ".okstra/reviews/review-feature/questions.jsonl": "{}"})

    assert "git rm -r .okstra/reviews" in world.okstra("review", "feature", code=2).stderr


def test_a_second_review_says_what_changed_although_lines_and_words_did(world, reviewers):
    def at(quote):
        return [{"path": "more.py", "quote": quote}]

    world.commit({"more.py": "first = open(name)\nsecond = eval(text)\n"})
    more = [
        finding("A file leaks", evidence=at("first = open(name)")),
        finding("Eval is unsafe", evidence=at("eval(text)")),
    ]
    both(reviewers, analyse=finds("Summing a weight of None crashes", *more))
    first = reviewed(world, "feature")
    world.commit({"cart.py": "# Moved\n\n" + CART, "more.py": "first = open(name)\nsecond = int(text)\n"})
    both(reviewers, analyse=finds("A crash when some weight is None", "Negative amounts earn a discount"))

    second = reviewed(world, "feature")

    assert states(second) == {
        "A crash when some weight is None": "open",
        "Negative amounts earn a discount": "new",
        "A file leaks": "not-raised-again",
        "Eval is unsafe": "gone",
    }
    assert second["codeReview"]["history"][0]["identity"] == first["codeReview"]["history"][0]["identity"]
    assert "1 new, 1 still open, 1 gone, 1 not raised again" in second["finalVerdict"]["headline"]


def test_a_dismissal_holds_until_the_code_changes_and_covers_no_other_finding(world, reviewers):
    gate = ("feature", "--fail-on", "high")
    reviewed(world, *gate, code=4)
    world.okstra("dismiss", "F-001", "--why", 'Weights are "never" None')
    world.commit({"cart.py": "# Moved\n" + CART})
    assert reviewed(world, *gate)["crossVerification"]["findings"][0]["dismissed"] == 'Weights are "never" None'

    both(reviewers, analyse=finds("Negative amounts earn a discount"))
    reviewed(world, *gate, code=4)

    world.commit({"cart.py": CART.replace("in cart)", "in cart) * 2")})
    both(reviewers, analyse=finds("Summing a weight of None crashes"))
    reviewed(world, *gate, code=4)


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


def test_real_sarif_is_judged_and_gives_no_support(world, reviewers):
    world.commit({"unused.py": "import os\nprint(nothing)\n"})
    ruff = [Path(sys.executable).with_name("ruff"), "check", "--isolated", "--no-cache", "--select=F401,F821"]
    sarif = subprocess.run([*ruff, "--output-format=sarif", "unused.py"], cwd=world.root, capture_output=True).stdout
    (world.folder / "ruff.sarif").write_bytes(sarif)
    both(reviewers, analyse=finds(), vote=votes(unused=REFUTE))

    findings = reviewed(world, "feature", "--findings", world.folder / "ruff.sarif")["crossVerification"]["findings"]

    assert [(each["standing"], each["evidence"][0]["path"], each["evidence"][0]["line"]) for each in findings] == [
        ("confirmed", "unused.py", 2),
        ("refuted", "unused.py", 1),
    ]
    assert {vote["worker"] for each in findings for vote in each["votes"]} == {"alpha", "beta"}


@pytest.fixture
def sarif(world, reviewers):
    world.commit({"dir ü/a b.py": "risky_call()\n"})
    odd = finding("See [this](http://x)", "low", [{"path": "dir ü/a b.py", "line": 1, "quote": "risky_call()"}])
    reviewers.script(
        "alpha", analyse=finds("Summing a weight of None crashes", odd, finding("Nowhere", evidence=[]), "False")
    )
    reviewers.script("beta", vote={"votes": {"False": REFUTE, "": {"verdict": "agree"}}})
    reviewed(world, "feature")
    return json.loads(world.okstra("report", "--format", "sarif").stdout)


def test_sarif_gives_each_standing_finding_a_place_and_a_fingerprint(sarif):
    results = sarif["runs"][0]["results"]

    assert [each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for each in results] == [
        "cart.py",
        ".",
        "dir%20%C3%BC/a%20b.py",
    ]
    assert [each["level"] for each in results] == ["error", "error", "note"]
    assert len({each["partialFingerprints"]["primaryLocationLineHash"] for each in results}) == 3
    assert results[2]["message"]["text"].startswith(r"See \[this\](")


@pytest.mark.outside_data
def test_sarif_validates_against_the_oasis_schema(sarif):
    jsonschema.validate(sarif, json.loads((Path(os.environ["OKSTRA_DATA"]) / "sarif-schema-2.1.0.json").read_bytes()))


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([], "nothing to review"),
        (["--branch", "main"], "nothing to review"),
        (["--branch", "nowhere"], "no commit called 'nowhere'"),
        (["feature", "--pr", "1"], "different changes"),
        (["--pr", "1"], "needs gh"),
        (["feature", "--findings", "cart.py"], "neither SARIF nor"),
        (["feature", "--findings", "none.sarif"], "Cannot read"),
        (["feature", "--path", "docs"], "outside --path"),
    ],
)
def test_bad_input_is_refused_before_anything_happens(world, reviewers, args, words):
    assert words in world.okstra("review", *args, code=2).stderr
    assert not reviewers.calls()
    assert not (world.root / ".okstra").exists()


def test_a_diff_over_the_limit_is_refused(world, reviewers):
    world.commit({"huge.txt": "0123456789" * 2_100_000})

    assert "limit of 20 MB" in world.okstra("review", "feature", code=2).stderr


def test_a_shallow_clone_is_told_to_fetch_its_history(world, reviewers):
    world.git("clone", "-q", "--depth=1", "--no-single-branch", f"file://{world.root}", world.folder / "shallow")

    done = world.okstra("review", "--branch", "feature", "--base", "origin/main", cwd=world.folder / "shallow", code=2)

    assert "git fetch --unshallow" in done.stderr


def test_the_workflow_in_the_docs_passes_actionlint():
    subprocess.run([outside_program("actionlint"), CHECKOUT / "docs/okstra-review.yml"], check=True)


def test_the_review_demo_reviews_twice(world):
    record = record_of(world.json("demo", "review"))

    assert "1 still open, 1 gone" in record["finalVerdict"]["headline"]
