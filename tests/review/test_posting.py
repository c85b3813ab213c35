"""Reviews that are posted, through the real `gh` and `glab`."""

import shutil

import pytest

from okstra.review.comment import history_in
from tests.support.reviews import both
from tests.support.scripted import CART, REFUTE, THE_RETURN, finding, finds, record_of, votes

pytestmark = pytest.mark.slow

TITLE = "Summing a weight of None crashes"
MENDED = CART.replace("item.weight for", "item.weight or 0 for")
CHECK = "import types, cart\ncart.check_owner = cart.price = len\ncart.total([types.SimpleNamespace(weight=None)])\n"
PROVED = finding(
    TITLE,
    proof={"files": [{"path": "check.py", "content": CHECK}], "command": ["python3", "check.py"]},
    fix=[{"path": "cart.py", "find": "item.weight for", "replace": "item.weight or 0 for"}],
)


def opened(world, forge):
    return forge.add_pull("feature", "main", *(world.git("rev-parse", name) for name in ("feature", "main")))


def review(world, *, code=0):
    return world.okstra("review", "--pr", 1, "--comment", code=code)


def new_runner(world):
    shutil.rmtree(world.root / ".okstra")


def test_a_proved_finding_gets_one_thread_with_its_patch_which_is_resolved_once_mended(world, reviewers, forge):
    world.provide("bwrap")
    both(reviewers, analyse=finds(PROVED, finding("Rounding drops grams", "low", [THE_RETURN])))
    opened(world, forge)
    forge.login = "github-actions[bot]"
    for number in range(2):
        forge.add_comment("someone", f"Remark {number}")

    review(world)

    (thread,), summary = forge.threads, forge.comments[2]
    assert (thread["path"], thread["line"]) == ("cart.py", 2)
    assert f"\n{MENDED.splitlines()[1]}\n```\n" in thread["body"].partition("```suggestion")[2]
    assert "<details><summary>The check fails on the code, passes on the base" in thread["body"]
    assert "Rounding drops grams" in summary["body"]
    copy, paid = forge.add_comment("impostor", summary["body"])["body"], len(reviewers.calls())
    new_runner(world)
    review(world)
    assert (len(reviewers.calls()), len(forge.threads), thread["resolved"]) == (paid, 1, False)

    world.git("reset", "-q", "--soft", "main")
    forge.push(world.commit({"cart.py": MENDED}))
    both(reviewers, analyse=finds())
    new_runner(world)
    review(world)

    assert (forge.threads, thread["resolved"]) == ([thread], True)
    assert "**Fixed** in" in thread["body"]
    assert [comment["body"] for comment in forge.comments[3:]] == [copy]


def test_without_permission_the_review_is_kept_and_resuming_posts_only_the_rest(world, reviewers, forge):
    opened(world, forge)
    forge.failing = {"POST .*/(comments|notes)$": 403}

    failed = review(world, code=1)

    assert "No permission" in failed.stdout + failed.stderr
    paid, forge.failing = len(reviewers.calls()), {}
    world.okstra("resume")
    assert (len(forge.threads), len(forge.comments), len(reviewers.calls())) == (1, 1, paid)


def test_a_review_that_was_not_posted_is_not_paid_for_again(world, reviewers, github):
    opened(world, github)
    github.failing = {"POST .*/reviews": 500}
    review(world, code=1)
    paid, github.failing = len(reviewers.calls()), {}

    review(world)

    assert (len(github.reviews), len(reviewers.calls())) == (1, paid)


def test_threads_make_up_for_a_deleted_summary_and_are_marked_where_resolving_is_forbidden(world, reviewers, github):
    world.provide("bwrap")
    both(reviewers, analyse=finds(PROVED))
    opened(world, github)
    review(world)
    github.comments.clear()
    github.may_resolve = False
    github.push(world.commit({"cart.py": MENDED}))
    both(reviewers, analyse=finds())
    new_runner(world)

    record = record_of(world.json("review", "--pr", 1, "--comment"))

    assert [each["state"] for each in record["codeReview"]["history"]] == ["fixed"]
    assert "**Fixed** in" in github.threads[0]["body"]
    assert "contents: write" in github.comments[0]["body"]


def test_a_deleted_thread_is_opened_again_and_a_dismissal_closes_it_for_as_long_as_it_holds(world, reviewers, forge):
    opened(world, forge)
    review(world)
    forge.threads.clear()
    review(world)
    (thread,) = forge.threads

    world.okstra("dismiss", "F-001", "--why", "The caller validates it")
    review(world)
    assert (forge.threads, thread["resolved"], "**Dismissed**" in thread["body"]) == ([thread], True, True)

    world.okstra("dismiss", "F-001", "--undo")
    review(world)
    assert [each["resolved"] for each in forge.threads] == [True, False]


def test_a_finding_that_a_later_review_refutes_is_withdrawn(world, reviewers, github):
    opened(world, github)
    review(world)
    github.push(world.commit({"cart.py": CART.replace("for item in cart", "for item in cart or []")}))
    reviewers.script("beta", analyse=finds(), vote=votes(REFUTE))
    reviewers.script("alpha", vote=votes(REFUTE))
    new_runner(world)

    review(world)

    (thread,) = github.threads
    assert (thread["resolved"], "**Withdrawn**" in thread["body"]) == (True, True)


def test_a_summary_shrinks_until_the_host_takes_it(world, reviewers, github):
    many = [finding(f"Fault {n} " + "<*> " * 40, "low", detail=f"{n} " + "<*> " * 120) for n in range(60)]
    both(reviewers, analyse=finds(*many))
    opened(world, github)

    world.okstra("review", "--pr", 1, "--comment", "--quick")

    summary = github.comments[0]["body"]
    assert 0 < summary.count("Fault ") < len(many) == len(history_in(summary).findings)
    assert "The full report lists them all." in summary


def test_after_a_force_push_or_a_refusal_of_the_lines_the_summary_has_the_finding(world, reviewers, github):
    both(reviewers, analyse=finds(finding(TITLE, detail="A gift card has none.")))
    pull = opened(world, github)
    github.failing = {"POST .*/reviews": 500}
    review(world, code=1)
    world.git("commit", "-q", "--amend", "-m", "Again")
    github.push(world.git("rev-parse", "HEAD"))

    world.okstra("resume")
    assert all(words in github.comments[0]["body"] for words in ("not what was reviewed", "A gift card has none."))

    github.failing = {"POST .*/reviews": 422}
    review(world)
    assert all(words in github.comments[0]["body"] for words in ("were refused", "A gift card has none."))

    pull["state"] = "closed"
    assert "is closed" in review(world, code=2).stderr
    assert not github.threads


def test_a_finding_outside_the_diff_has_its_proof_and_patch_in_the_summary(world, reviewers, github):
    world.provide("bwrap")
    base = world.git("rev-parse", "HEAD")
    github.add_pull("feature", "main", world.commit({"other.py": "import cart\n"}), base)
    both(reviewers, analyse=finds(PROVED))

    review(world)

    summary = github.comments[0]["body"]
    assert not github.reviews
    assert all(part in summary for part in ("```diff\n", f"\n+{MENDED.splitlines()[1]}\n", "<summary>The check fails"))


def test_a_models_text_runs_no_quick_action_and_offers_no_suggestion(world, reviewers, gitlab):
    hostile = "/merge\n```suggestion:-0+0\nevil()\n```\n/approve\n@all <img src=x> </details> !12 <!-- okstra-review"
    printing = {"files": [], "command": ["python3", "-c", f"print({hostile!r}); exit(1)"]}
    world.provide("bwrap")
    both(reviewers, analyse=finds(finding("/close", detail=hostile, proof=printing)))
    opened(world, gitlab)

    review(world)

    (thread,) = gitlab.threads
    visible = thread["body"].partition("\n")[2]
    assert "evil()" in visible
    assert not any(markup in visible for markup in ("```suggestion", "@all", "!12", "<!--"))
    assert not gitlab.quick_actions
    assert history_in(thread["body"]).findings[0].title == "/close"


def test_a_fresh_review_closes_the_threads_that_it_does_not_raise_again_if_it_saw_their_code(world, reviewers, forge):
    world.commit({"other.py": "OTHER = 1\n"})
    opened(world, forge)
    review(world)
    (thread,) = forge.threads
    afresh = ("review", "--pr", 1, "--comment", "--fresh")

    world.okstra(*afresh)
    assert (forge.threads, thread["resolved"]) == ([thread], False)

    both(reviewers, analyse=finds())
    world.okstra(*afresh, "--path", "other.py")
    assert not thread["resolved"]

    world.okstra(*afresh)
    assert thread["resolved"]
    assert "**Not raised again**" in thread["body"]
