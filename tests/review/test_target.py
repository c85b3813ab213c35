import json
from pathlib import Path

import pytest

from tests.support.reviews import reviewed
from tests.support.scripted import record_of

pytestmark = pytest.mark.slow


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


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([], "nothing to review"),
        (["--branch", "main"], "nothing to review"),
        (["--branch", "nowhere"], "no commit called 'nowhere'"),
        (["feature", "--pr", "1"], "different changes"),
        (["--pr", "1"], "needs gh"),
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


def test_reviews_of_different_commits_run_at_once_and_share_no_history(world, reviewers):
    commits = []
    for number in range(3):
        world.commit({f"new{number}.py": f"value = {number}\n"})
        commits.append(world.git("rev-parse", "HEAD"))

    running = [world.start("review", commit, "--quick", "--json") for commit in commits]
    reviews = [record_of(json.loads(each.communicate()[0]))["codeReview"] for each in running]

    assert [(each["target"]["headCommit"], each["round"]) for each in reviews] == [(each, 1) for each in commits]
    assert reviewed(world, commits[0][:9])["codeReview"]["round"] == 2
