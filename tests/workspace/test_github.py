import pytest

from okstra.model.errors import Refused
from okstra.workspace.forges import forge_for

pytestmark = pytest.mark.slow
ENTERPRISE = "git.acme.example"


@pytest.fixture
def hub(world, agents, github, inside, monkeypatch):
    """`hub({key: value})` sets those in git's configuration. Nothing here fetches or pushes."""
    world.provide("ssh")
    aliases = world.folder / "ssh_config"
    aliases.write_text(f"Host work\n HostName {ENTERPRISE}\nHost tunnel.example\n HostName 127.0.0.1\n")
    world.git("config", "core.sshCommand", f"ssh -F {aliases}")
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "dummy")

    def configured(config):
        for key, value in config.items():
            world.git("config", key, value)
        return forge_for(world.root)

    return configured


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://github.com/acme/shop", "github.com"),
        ("https://me:token@www.GitHub.com:443/acme/shop.git/", "github.com"),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "github.com"),
        ("git@github.com:acme/shop.git", "github.com"),
        (f"https://{ENTERPRISE}/acme/shop.git", ENTERPRISE),
        (f"https://{ENTERPRISE}:8443/acme/shop.git", f"{ENTERPRISE}:8443"),
        (f"ssh://git@{ENTERPRISE}:2222/acme/shop.git", ENTERPRISE),
        (f"{ENTERPRISE}:/acme/shop", ENTERPRISE),
        ("git@work:acme/shop.git", ENTERPRISE),
        ("git@tunnel.example:acme/shop.git", "tunnel.example"),
        ("short:shop", ENTERPRISE),
    ],
)
def test_only_the_host_of_the_remote_is_asked(hub, github, monkeypatch, url, host):
    monkeypatch.setenv("GH_HOST", "elsewhere.example")
    github.host = host
    github.add_pull("fix", "main")

    found = hub({"remote.origin.url": url, f"url.https://{ENTERPRISE}/acme/.insteadOf": "short:"}).pull_request(1)

    assert found.head_branch == "fix"
    assert github.hosts == {"api.github.com" if host == "github.com" else host}


FORK, PARENT = "git@github.com:me/shop.git", "git@github.com:acme/shop.git"


@pytest.mark.parametrize(
    "config",
    [
        {"remote.origin.url": FORK, "remote.upstream.url": PARENT},
        {"remote.origin.url": FORK, "remote.origin.gh-resolved": "acme/shop"},
        {"remote.origin.pushurl": FORK},
        {"remote.origin.url": PARENT, f"url.{FORK}.pushInsteadOf": PARENT},
        {"remote.mine.url": FORK, "remote.pushDefault": "mine"},
        {"remote.mine.url": FORK, "branch.fix/x.pushRemote": "mine"},
        {"remote.mine.url": FORK, "branch.fix/x.remote": "mine", "branch.fix/x.merge": "refs/heads/fix/x"},
        {"remote.origin.url": FORK, "remote.upstream.url": PARENT, "branch.fix/x.remote": "upstream"},
    ],
)
def test_a_branch_in_a_fork_is_named_with_its_owner(world, hub, github, config):
    world.git("branch", "fix/x")
    github.repositories["me/shop"] = world.root
    github.add_pull("stranger:fix/x", "main")
    forked = hub(config)
    assert forked.open_pull_request("fix/x") is None

    opened = forked.create_pull_request(head="fix/x", base="main", title="Fix", body="")

    assert github.pulls[1]["head"]["label"] == "me:fix/x"
    assert forked.open_pull_request("fix/x") == opened


def test_a_fork_with_the_same_owner_is_named_in_full(world, hub, github):
    fork = world.folder / "fork"
    world.git("clone", "-q", world.root, fork)
    world.git("branch", "fix", cwd=fork)
    github.repositories["acme/shop-next"] = fork
    forked = hub({"remote.origin.pushurl": "git@github.com:acme/shop-next.git"})

    assert forked.create_pull_request(head="fix", base="main", title="Fix", body="").head_branch == "fix"


@pytest.mark.parametrize("branch", ["repo-cleanup", "owner", "branch/x", "a{repo}&b+c#d%e"])
def test_gh_expands_nothing(world, hub, branch):
    world.git("branch", branch)

    opened = hub({}).create_pull_request(head=branch, base="main", title=":repo {owner}", body="@file")

    assert (opened.head_branch, opened.title, opened.body) == (branch, ":repo {owner}", "@file")
    assert hub({}).open_pull_request(branch) == opened


def test_a_public_upstream_hears_nothing_of_an_enterprise_copy(hub, github, monkeypatch):
    github.host = ENTERPRISE
    copy = hub({"remote.origin.url": "git@work:acme/shop", "remote.upstream.url": PARENT})
    assert copy.open_pull_request("secret-plan") is None

    monkeypatch.delenv("GH_ENTERPRISE_TOKEN")
    with pytest.raises(Refused, match=f"gh auth login --hostname {ENTERPRISE}"):
        hub({})
    with pytest.raises(Refused, match=r"no pull request can go to github\.com/acme/shop"):
        hub({"remote.upstream.gh-resolved": "base"}).open_pull_request("secret-plan")
    assert github.hosts == {ENTERPRISE}


@pytest.mark.parametrize("url", ["/srv/acme/shop.git", "acme/shop", "file://here/acme/shop", "https://x.example/a/b/c"])
def test_a_remote_that_cannot_be_on_github_is_refused_and_nobody_is_asked(hub, github, url):
    with pytest.raises(Refused, match="no repository on GitHub"):
        hub({"remote.origin.url": url}).pull_request(1)
    assert not github.hosts
