import json
import shutil
from pathlib import Path

import pytest

from okstra.review.target import Wanted, find_target
from okstra.store.project import project_at
from tests.support.reviews import reviewed
from tests.support.scripted import CART, record_of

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
    assert len(prompt.encode()) < 5000


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([], "--uncommitted takes in this branch's commits"),
        (["--staged"], "git add"),
        (["--staged", "--base", "main"], "different changes"),
        (["--uncommitted", "--branch", "main"], "different changes"),
        (["--uncommitted", "--comment"], "needs a pull request"),
        (["--branch", "main"], "nothing to review"),
        (["--branch", "nowhere"], "no commit called 'nowhere'"),
        (["feature", "--pr", "1"], "different changes"),
        (["--pr", "1"], "no repository on GitHub or GitLab"),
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


KEY = "-----BEGIN PRIVATE KEY-----\n" + "A" * 64 + "\n"


def test_staged_is_exactly_the_index(world, reviewers):
    world.write({"cart.py": CART + "staged = 1\n", "gone.py": "only_in_the_index = 1\n", "deploy.txt": KEY})
    world.git("add", "-A")
    tree = world.git("write-tree")
    world.write({"cart.py": CART + "unstaged = 1\n", "deploy.txt": "scrubbed\n", "new.py": "x", "later.py": "x"})
    world.git("add", "--intent-to-add", "later.py")
    (world.root / "gone.py").unlink()
    index = (world.root / ".git/index").read_bytes()
    reviewers.script("alpha", analyse={"shell": f"cat * > {world.folder}/seen", "answer": {"findings": []}})

    review = reviewed(world, "--staged", code=5)["codeReview"]

    assert [each["path"] for each in review["files"]] == ["cart.py", "gone.py"]
    assert review["notReviewed"] == [{"path": "deploy.txt", "reason": "encrypted or secret"}]
    assert (world.folder / "seen").read_text() == CART + "staged = 1\nonly_in_the_index = 1\n"
    assert "AAAA" not in reviewers.calls("analyse")[0].prompt
    assert ((world.root / ".git/index").read_bytes(), world.git("write-tree")) == (index, tree)


def test_the_first_commit_can_be_reviewed(world, pair, quickly):
    shutil.rmtree(world.root / ".git")
    world.git("init", "-q", "-b", "main")
    world.write({"cart.py": CART, "unstaged.py": "x = 1\n"})
    world.git("add", "cart.py")

    record = reviewed(world, "--staged")

    assert [(each["path"], each["status"]) for each in record["codeReview"]["files"]] == [("cart.py", "added")]
    assert record["crossVerification"]["findings"][0]["evidence"][0]["status"] == "verified"


def test_an_index_with_conflicts_is_refused(world, reviewers):
    world.git("checkout", "-q", "main")
    world.commit({"cart.py": "other\n"})
    world.git("read-tree", "-m", "main~", "main", "feature")

    assert "unresolved conflicts: cart.py" in world.okstra("review", "--staged", code=2).stderr


def test_uncommitted_takes_the_branch_and_the_checkout(world, reviewers):
    world.write({"new.py": "untracked = 1\n"})

    shown = world.okstra("review", "--uncommitted", "--dry-run").stdout

    assert "feature against main (1 commit) with uncommitted work: 2 files" in shown
    assert "-    check_owner(cart)" in shown
    assert "+untracked = 1" in shown


@pytest.mark.parametrize(
    ("fresh", "branch", "label"),
    [
        ("refs/heads/main", "feature", "feature against main (1 commit)"),
        ("refs/remotes/origin/main", "feature", "feature against origin/main (1 commit)"),
        ("refs/remotes/upstream/main", "feature", "feature against upstream/main (1 commit)"),
        ("refs/heads/main", "main", "main against origin/main (1 commit)"),
    ],
)
def test_the_nearest_base_is_taken_and_named(inside, fresh, branch, label):
    stale = inside.commit({"a.py": "1\n"})
    inside.git("checkout", "-q", "-b", "feature")
    theirs = inside.commit({"theirs.py": "1\n"})
    inside.commit({"mine.py": "1\n"})
    for remote in ("origin", "upstream"):
        inside.git("remote", "add", remote, inside.folder / remote)
        inside.git("update-ref", f"refs/remotes/{remote}/main", stale)
    inside.git("update-ref", fresh, theirs)

    target = find_target(project_at(inside.root), Wanted(branch=branch)).target

    assert (target.label, target.base_commit) == (label, theirs if branch == "feature" else stale)


def test_committing_what_was_reviewed_asks_nobody_again(world, reviewers):
    world.write({"cart.py": CART + "staged = 1\n"})
    world.git("add", "-A")
    reviewed(world, "--staged")
    world.git("commit", "-qm", "The very same files")
    calls = len(reviewers.calls())

    assert "--uncommitted" in world.okstra("review", "--quick", code=2).stderr
    reviewed(world, "--staged", "--allow-empty")
    assert len(reviewers.calls()) == calls
