import pytest

from tests.support.building import (
    GOOD,
    IMPLEMENT,
    TAKEN_IN,
    approve_plan,
    changing,
    codes,
    files_on,
    go_on,
    kept_refs,
    revise_to,
    verdict,
    writes_parts,
)
from tests.support.planning import drafts, plan_it
from tests.support.plans import draft, stage
from tests.support.scripted import record_of

pytestmark = pytest.mark.slow


def test_no_way_leads_past_an_approval(world, team):
    approve_plan(world, team, approve=False)

    world.okstra("next", "t", "--yes", "--until", "release-handoff", code=3)
    for attempt in ([*IMPLEMENT, "--yes"], [*IMPLEMENT, "--stage", "all"], ["integrate-stages", "t"]):
        assert "not approved" in world.okstra(*attempt, code=2).stderr
    world.okstra("resume", "t")
    assert not team.calls("implement")

    assert verdict(record_of(world.json(*IMPLEMENT, "--approve"))) == "settled"


def test_a_run_that_is_refused_or_dry_approves_nothing(world, team):
    approve_plan(world, team, approve=False)

    assert "not in the plan" in world.okstra(*IMPLEMENT, "--approve", "--stage", "9", code=2).stderr
    assert "nobody" in world.okstra(*IMPLEMENT, "--approve", "--stage", "all", "--executor", "nobody", code=2).stderr
    assert "part1.py" in world.okstra(*IMPLEMENT, "--approve", "--dry-run").stdout
    for stages in ("1", "all"):  # refused after the stage was admitted
        late = world.okstra(*IMPLEMENT, "--approve", "--stage", stages, env={"OKSTRA_ALLOWED_MCP_SERVERS": "x"}, code=2)
        assert "not defined" in late.stderr
    assert "not approved" in world.okstra(*IMPLEMENT, code=2).stderr

    assert verdict(record_of(world.json(*IMPLEMENT, "--approve", "--stage", "all"))) == "settled"


def test_an_executor_that_cannot_be_confined_needs_consent(world, team):
    approve_plan(world, team)
    world.okstra("config", "unset", "sandbox")

    assert "--no-sandbox" in world.okstra("next", "t", code=2).stderr
    assert verdict(go_on(world, "--no-sandbox")) == "settled"


def test_uncommitted_work_and_a_taken_branch_name_stop_it_until_they_are_dealt_with(world, team):
    world.write({"cart.py": "changed\n", "scratch.txt": "not in the plan\n"})
    team.script("alpha", write=drafts(draft(stage(1))))
    plan_it(world, "--uncommitted", "--no-plan-verification")
    world.okstra("approve", "t", "--yes")
    assert "t has a plan that may still be implemented" in world.okstra("clean", "--yes").stdout
    assert "not committed: cart.py" in world.okstra("next", "t", code=2).stderr
    world.git("commit", "-qam", "Mine")
    world.git("branch", "feature/t")
    assert "git branch -m" in world.okstra("next", "t", code=2).stderr
    world.git("branch", "-m", "feature/t", "mine")
    team.script("coder", implement=codes(GOOD))

    go_on(world, code=1)  # these verifiers always find something

    assert files_on(world, "feature/t-s1") == ["cart.py", "part1.py"]


def test_a_revised_plan_keeps_a_finished_stage_and_the_work_of_a_changed_one(world, team):
    approve_plan(world, team, stage(1), stage(2, 1))
    go_on(world)
    team.script("coder", implement=codes("echo old > part2.py") | {"exit": 1})
    world.okstra("next", "t", code=1)
    team.script("alpha", write=drafts(draft(stage(1), stage(2, 1, rollback="Drop it."), supersessionLedger=TAKEN_IN)))

    world.okstra("revise", "t", "Roll back faster", "--no-plan-verification")
    assert "not approved" in world.okstra("resume", "t", code=2).stderr
    world.okstra("approve", "t", "--yes")
    assert "earlier plan" in world.okstra("resume", "t", code=2).stderr
    assert "okstra resume" not in world.okstra(*IMPLEMENT, "--dry-run").stdout
    team.script("coder", implement=[*writes_parts(2), codes("true")])

    assert go_on(world)["header"]["stage"] == 2
    kept = kept_refs(world)
    assert {world.git("show", f"{ref}:part2.py") for ref in kept} == {"old"}


def test_a_stage_gets_the_code_that_its_plan_was_made_for(world, team):
    approve_plan(world, team)
    go_on(world)
    world.commit({"pulled.py": "old\n", "unrelated.py": "x\n"})
    revise_to(world, team, stage(1), changing("pulled.py", "grep old pulled.py", 2))
    team.script("coder", implement=codes("echo new >> pulled.py"))

    result = go_on(world, "--until", "final-verification")["finalVerification"]

    assert (result["verdict"], [each["path"] for each in result["files"]]) == ("accepted", ["part1.py", "pulled.py"])


def test_a_plan_is_revised_on_the_work_that_has_been_merged(world, team):
    approve_plan(world, team)
    go_on(world)
    world.okstra("integrate-stages", "t")

    revise_to(world, team, changing("part1.py", "true"))  # refused unless the planners' code has that file


def test_a_revised_plan_with_nothing_left_to_implement_goes_on_to_verification(world, team):
    approve_plan(world, team, stage(1), stage(2))
    go_on(world)

    revise_to(world, team, stage(1))

    assert world.json("status", "t")["nextRecommendedPhase"] == "final-verification"
