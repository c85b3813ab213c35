import time

import pytest

from okstra.model.errors import Refused
from okstra.workspace.forges import forge_for, read_issue

pytestmark = pytest.mark.slow


@pytest.fixture
def hosted(world, forge, inside, monkeypatch):
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    return forge_for(world.root)


def test_issues_are_read_whole_and_only_those_of_the_repository_count_as_closed(world, forge, hosted):
    forge.add_pull("fix", "main", "a", "b")
    url = forge.add_issue(7, "It crashes", "On None.", ["First", "Second", "Third"])
    forge.closes = [url.replace("shop", "private"), url]

    issue = hosted.issue(7)

    assert (issue.title, issue.body) == ("It crashes", "On None.")
    assert issue.comments == ["ann: First", "ann: Second", "ann: Third"]
    assert issue == read_issue(world.home, f"{url}#note_1")
    assert hosted.issues_closed_by(1) == ([issue], [f"{forge.closes[0]} (it is in another repository)"])
    with pytest.raises(Refused, match="acme/shop has no issue 8"):
        read_issue(world.root, "#8")
    with pytest.raises(Refused, match="names no issue"):
        read_issue(world.root, "../user")


def test_a_short_rate_limit_is_waited_out_and_a_long_one_named(forge, hosted):
    forge.add_pull("fix", "main", "a", "b")
    forge.limited = {"GET": (429, {"Retry-After": "0"})}
    assert hosted.pull_request(1).head_branch == "fix"

    forge.limited = {"GET": (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 1790)})}
    with pytest.raises(Refused, match=r"rate limit .* Wait 30 minutes"):
        hosted.pull_request(1)
    assert len(forge.requests) == 3


def test_a_merge_request_goes_from_a_fork_to_its_parent(world, gitlab, inside, monkeypatch):
    monkeypatch.setenv("GLAB_CONFIG_DIR", world.env["GLAB_CONFIG_DIR"])
    world.commit({})
    world.git("branch", branch := "repo/a&b")
    gitlab.repositories["me/team/shop"] = world.root
    world.git("config", "remote.origin.pushurl", f"https://{gitlab.host}/me/team/shop.git")
    gitlab.add_pull(branch, "main")
    forked = forge_for(world.root)
    assert forked.open_pull_request(branch) is None

    opened = forked.create_pull_request(head=branch, base="main", title=":repo", body="@file")

    assert (opened.number, opened.title, opened.body) == (2, ":repo", "@file")
    assert forked.open_pull_request(branch) == opened


@pytest.mark.parametrize(
    ("host", "variables", "program"),
    [
        ("gitlab.com", {"GH_ENTERPRISE_TOKEN": "dummy"}, "glab"),
        ("git.example", {"CI_SERVER_URL": "https://git.example", "GH_ENTERPRISE_TOKEN": "dummy"}, "glab"),
        ("git.example", {"GITLAB_HOST": "git.example"}, "glab"),
        ("git.example", {"GITHUB_SERVER_URL": "https://git.example"}, "gh"),
        ("git.example", {"GITLAB_TOKEN": "dummy", "GH_TOKEN": "dummy", "GITLAB_HOST": "other.example"}, None),
        ("bitbucket.org", {"GH_ENTERPRISE_TOKEN": "dummy"}, None),
    ],
)
def test_a_host_is_told_without_asking_it(world, inside, monkeypatch, host, variables, program):
    world.provide("gh", "glab")
    world.git("init", "-q")
    world.git("remote", "add", "origin", f"https://{host}/acme/shop.git")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    if program:
        assert forge_for(world.root).program.name == program
    else:
        with pytest.raises(Refused, match=f"not known as GitHub or GitLab.*glab auth login --hostname {host}"):
            forge_for(world.root)


def test_a_host_that_gh_is_signed_in_to_is_github(world, github, inside):
    (github.folder / "hosts.yml").write_text("git.example:\n  oauth_token: dummy\n  user: me\n")
    world.git("config", "remote.origin.url", "https://git.example/acme/shop.git")

    assert forge_for(world.root).program.name == "gh"
    assert not github.requests
