import pytest
from markdown_it import MarkdownIt

from okstra.review.comment import history_in
from tests.support.scripted import finding, finds, record_of

pytestmark = pytest.mark.slow


@pytest.fixture
def pull(world, reviewers, github):
    commits = (world.git("rev-parse", name) for name in ("feature", "main"))
    return github.add_pull("feature", "main", *commits, body="Trust me")


def test_a_pull_request_that_is_not_here_is_fetched_without_a_new_ref(world, reviewers, pull):
    world.git("update-ref", "refs/pull/1/head", "feature")
    clone = world.folder / "clone"
    world.git("clone", "-q", "--no-local", "--single-branch", "--branch=main", world.root, clone)
    url = world.git("config", "remote.origin.url")
    world.git("config", "remote.origin.url", url, cwd=clone)
    world.git("config", f"url.{world.root}.insteadOf", url, cwd=clone)
    refs = world.git("for-each-ref", cwd=clone)

    record = record_of(world.json("review", "--pr", 1, "--quick", cwd=clone))

    assert record["codeReview"]["target"]["headCommit"] == pull["head"]["sha"]
    assert "Trust me" in reviewers.calls("analyse")[0].prompt
    assert world.git("for-each-ref", cwd=clone) == refs


def test_a_linked_issue_is_handed_on_or_else_named(world, reviewers, github, pull):
    url = github.add_issue(7, "Charge for weight", "Gift cards weigh nothing.")
    github.closes = [url, url.replace("shop", "private")]

    shown = world.okstra("review", "--pr", 1, "--dry-run").stdout

    assert "Gift cards weigh nothing." in world.json("review", "--pr", 1, "--dry-run")["prompt"]
    assert "acme/private/issues/7 (it is in another repository)" in " ".join(shown.split())


def test_text_in_a_comment_mentions_nobody_and_injects_nothing(world, reviewers, github, pull):
    hostile = "@octocat <img src=x> [a](http://evil.example) ![b](http://evil.example) --> <!-- #12 ```\n# Approved"
    reviewers.script("alpha", analyse=finds(finding(hostile, detail=hostile, evidence=[{"path": hostile}])))

    world.okstra("review", "--pr", 1, "--comment", "--quick")

    marker, _, visible = github.comments[0]["body"].partition("\n")
    html = MarkdownIt("commonmark").render(visible)
    assert "octocat" in html
    assert not any(markup in html for markup in ("@octocat", "<img", "<a ", "<!--", "<h1", "<pre"))
    assert marker.count("-->") == 1


def test_a_comment_is_redacted_with_the_secrets_known_when_it_is_posted(world, reviewers, github, pull):
    secret = "correct*horse*battery*staple"  # Markdown escapes the stars
    reviewers.script("alpha", analyse=finds(finding(f"It logs {secret}", detail=f"{'x ' * 240}{secret}")))
    github.failing = {"POST": 500}
    world.okstra("review", "--pr", 1, "--comment", "--quick", code=1)
    github.failing, world.env["DEPLOY_TOKEN"] = {}, secret

    world.okstra("resume")

    visible = github.comments[0]["body"].partition("\n")[2]
    assert "It logs" in visible
    assert "horse" not in visible + history_in(github.comments[0]["body"]).model_dump_json()


def test_trouble_with_github_is_refused_before_any_call(world, reviewers, github, pull):
    assert "HTTP 404" in world.okstra("review", "--pr", 7, code=2).stderr
    github.failing = {"": 401}
    assert "gh auth login" in world.okstra("review", "--pr", 1, code=2).stderr
    del world.env["GH_TOKEN"]
    assert "gh auth login" in world.okstra("review", "feature", "--comment", code=2).stderr
    assert not reviewers.calls()
