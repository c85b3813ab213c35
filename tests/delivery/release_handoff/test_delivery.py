import pytest

from tests.support.building import HAND_OFF, VERIFY, approve_plan, commit_on, go_on, revise_to, texts, verdict
from tests.support.plans import stage
from tests.support.scripted import CRASH, finding, finds, record_of

pytestmark = pytest.mark.slow


@pytest.fixture
def remote(world, team):
    """A bare remote, for a task whose one stage is settled."""
    bare = world.folder / "remote.git"
    world.git("clone", "-q", "--bare", world.root, bare)
    world.git("remote", "add", "origin", bare)
    approve_plan(world, team)
    go_on(world)
    return bare


def pick(world, choice):
    (question,) = world.json("answer", "t")["questions"]
    world.okstra("answer", "t", question["id"], choice)


def test_a_pull_request_is_opened_from_the_template_only_when_picked_and_only_once(world, team, remote, github):
    world.write({"pr.md": "# {{title}}\n{{ summary }}\n{{verification}}\n{{unknown}}"})
    world.configure('pr-template-path = "pr.md"')
    go_on(world, "--until", "release-handoff", "--yes", code=3)
    assert world.git("branch", "--format=%(refname:short)", cwd=remote) == "main"
    paid = len(team.calls())

    for choice in ("pr", "push"):
        assert "cannot pick" in world.okstra("answer", "--relayed", "t", "C-001", choice, code=2).stderr
    pick(world, "pr")
    first, second = go_on(world), record_of(world.json(*HAND_OFF))

    (pull,) = github.pulls
    assert first["releaseHandoff"]["pullRequest"] == second["releaseHandoff"]["pullRequest"] == pull["html_url"]
    assert (pull["head"]["ref"], pull["base"]["ref"], len(team.calls())) == ("feature/t", "main", paid)
    assert pull["body"].startswith("# Part 1\nExpired cards are refused.\n")
    assert "`python3 part1.py`" in pull["body"]
    assert world.git("rev-parse", "feature/t", cwd=remote) == first["releaseHandoff"]["commit"]
    assert world.json("status", "t")["workStatus"] == "done"


def test_on_gitlab_it_is_a_merge_request_whose_template_keeps_its_quick_actions(world, team, remote, gitlab):
    world.write({"pr.md": "{{summary}}\n/assign me\n"})
    world.configure('pr-template-path = "pr.md"')
    (question,) = go_on(world, "--until", "release-handoff", code=3)["clarificationItems"]
    assert "code.acme.example/acme/shop with glab." in question["options"][0]["effect"]
    pick(world, "pr")

    address = go_on(world)["releaseHandoff"]["pullRequest"]

    assert [(pull["web_url"], pull["source_branch"]) for pull in gitlab.pulls] == [(address, "feature/t")]
    assert gitlab.quick_actions == ["/assign me"]


def test_from_a_fork_the_pull_request_goes_to_the_upstream_that_the_question_named(world, remote, github):
    fork = world.folder / "fork.git"
    world.git("clone", "-q", "--bare", remote, fork)
    github.serve("upstream", "acme/shop", remote)
    github.serve("origin", "me/shop", fork)
    (question,) = go_on(world, "--until", "release-handoff", code=3)["clarificationItems"]
    assert "into main of github.com/acme/shop" in question["options"][0]["effect"]
    pick(world, "pr")

    world.git("config", "remote.origin.gh-resolved", "base")
    assert "You agreed to a pull request in" in world.okstra("next", "t", code=1).stderr
    world.git("config", "--unset", "remote.origin.gh-resolved")
    world.okstra("resume", "t")

    assert [pull["head"]["label"] for pull in github.pulls] == ["me:feature/t"]
    assert world.git("branch", "--format=%(refname:short)", cwd=remote) == "main"


def test_a_commit_added_after_verification_blocks_it_also_on_resuming(world, remote):
    go_on(world, "--until", "release-handoff", code=3)
    pick(world, "push")
    commit_on(world, "feature/t-s1", {"late.py": "in\n"})
    assert "feature/t-s1 has changed" in world.okstra("resume", "t", code=2).stderr
    world.git("checkout", "-q", "feature/t")
    world.commit({"sneaked.py": "in\n"})

    for attempt in (["resume", "t"], HAND_OFF):
        assert "feature/t has changed since it was verified" in world.okstra(*attempt, code=2).stderr
    assert world.git("branch", "--format=%(refname:short)", cwd=remote) == "main"


def test_a_rejected_push_is_named_and_can_be_resumed(world, remote):
    go_on(world, "--until", "release-handoff", code=3)
    world.okstra("run", "what changed?", "--task-key", "t", "--task-type", "question", "--quick")  # it strands nothing
    pick(world, "push")
    hook = remote / "hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho frozen for the release; exit 1\n")
    hook.chmod(0o755)

    assert "frozen for the release" in world.okstra("next", "t", code=1).stderr
    hook.unlink()

    assert verdict(record_of(world.json("resume", "t"))) == "pushed"


def test_without_gh_a_push_is_recommended_and_a_pick_that_failed_can_be_taken_back(world, remote):
    (question,) = go_on(world, "--until", "release-handoff", code=3)["clarificationItems"]
    assert [option["id"] for option in question["options"] if option["recommended"]] == ["push"]
    pick(world, "pr")
    assert "--task-type release-handoff" in world.okstra("next", "t", code=1).stderr

    world.okstra(*HAND_OFF, code=3)
    pick(world, "push")

    assert verdict(go_on(world)) == "pushed"


def test_conditions_must_be_accepted_and_are_named_in_the_text(world, team, remote):
    team.script("alpha", analyse=finds(finding("The limit is hard-coded", "medium")))
    assert verdict(go_on(world, "--yes", code=3)) == "conditional-accept"
    assert "not accepted" in world.okstra(*HAND_OFF, code=2).stderr

    world.okstra("run", "--task-key", "t", "--task-type", "error-analysis", "--quick")
    pick(world, "accept")
    record = go_on(world, "--until", "release-handoff", code=3)

    assert "Accepted condition: The limit is hard-coded" in record["releaseHandoff"]["prText"]
    team.script("alpha", analyse=finds())
    assert ["hard-coded" in text for text in texts(record_of(world.json(*VERIFY)), "residualRisks")] == [True]


def test_the_text_names_a_lost_call_and_an_option_of_earlier_runs_does_not_stop_the_chain(world, team, remote):
    team.add("judge", critic=CRASH)

    record = go_on(world, "--until", "release-handoff", "--critic", "judge", "--directive", "Look hard", code=3)

    assert "it fell over" in record["releaseHandoff"]["prText"]


def test_work_that_was_accepted_under_an_earlier_plan_is_neither_asked_about_nor_handed_off(world, team):
    approve_plan(world, team)
    go_on(world, "--until", "release-handoff", code=3)
    assert world.json(*VERIFY)["next"] == world.json("status")["next"] == "okstra next t"
    assert verdict(go_on(world, code=3)) == "ready"

    revise_to(world, team, stage(1), stage(2, 1), answer_id="C-003")

    assert world.json("answer", "t")["questions"] == []
    refusal = world.okstra("run", "--task-key", "t", "--task-type", "release-handoff", code=2)
    assert "The plan has changed" in refusal.stderr


def test_the_pull_request_goes_into_the_branch_that_the_plan_was_made_for(world, team):
    world.git("checkout", "-q", "-b", "develop")
    world.commit({"next.py": "\n"})
    world.git("checkout", "-q", "main")
    approve_plan(world, team, flags=("--base-ref", "develop"))

    offer = go_on(world, "--until", "release-handoff", code=3)["releaseHandoff"]

    assert offer["baseBranch"] == "develop"
