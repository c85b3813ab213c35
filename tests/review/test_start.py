import pytest

from tests.support.reviews import both, reviewed
from tests.support.scripted import CART, CRASH, finding, finds, record_of

pytestmark = pytest.mark.slow


def test_uncommitted_work_is_reviewed_whole_and_left_as_it_was(world, reviewers):
    world.write({"staged.py": "a = 1\n", "cart.py": CART + "b = 2\n", "new file.py": "c = 3\n"})
    world.git("add", "staged.py")
    status = world.git("status", "--porcelain")

    record = record_of(world.json("review", "--fail-on", "high", code=4))

    assert all(line in reviewers.calls("analyse")[0].prompt for line in ("+a = 1", "+b = 2", "+c = 3"))
    assert (record["finalVerdict"]["verdictToken"], record["humanSummary"]) == ("changes-needed", "")
    assert world.git("status", "--porcelain") == status
    assert world.json("task-list")["tasks"] == []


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

    assert review["notReviewed"] == [{"path": "logo.png", "reason": "binary"}]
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


def test_a_clean_review_shows_what_the_agents_left_open(world, reviewers):
    both(reviewers, analyse=finds(unknowns=["The sandbox denied every read."]))

    assert "- beta left open: The sandbox denied every read." in world.okstra("review", "feature").stdout


def test_stage_zero_is_not_taken_for_no_stage(world):
    assert "--stage" in world.okstra("review", "--stage", 0, code=2).stderr
