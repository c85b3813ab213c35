"""Going on after something has changed: the plan, the base, a setting, or the user's mind."""

import pytest

from tests.support.building import WRITE_UP, approve_plan, codes, go_on, validated_by, verdict
from tests.support.in_process import as_the_command
from tests.support.planning import drafts
from tests.support.plans import draft, stage
from tests.support.scripted import FAILURE, finding, finds, record_of, writes

pytestmark = pytest.mark.slow

TAKEN_IN = [{"answerId": "C-001", "result": "no-dependent-statement", "reason": "It is new."}]


@pytest.fixture(autouse=True)
def quickly(inside, monkeypatch):
    monkeypatch.setattr(inside, "okstra", as_the_command)


def revise_to(world, team, *stages):
    team.script("alpha", write=[drafts(draft(*stages, supersessionLedger=TAKEN_IN)), WRITE_UP])
    world.okstra("revise", "t", "Do it otherwise", "--no-plan-verification")
    world.okstra("approve", "t", "--yes")


def changing(path, command, number=1):
    step = {"name": f"step-{number}-1", "instruction": "Mend it.", "files": [{"path": path, "action": "modify"}]}
    return type(stage(number)).model_validate(validated_by(command, number).model_dump() | {"steps": [step]})


def test_work_that_was_accepted_under_an_earlier_plan_is_not_handed_off(world, team):
    approve_plan(world, team)
    assert verdict(go_on(world, "--until", "final-verification")) == "accepted"

    revise_to(world, team, stage(1), stage(2, 1))

    refusal = world.okstra("run", "--task-key", "t", "--task-type", "release-handoff", code=2)
    assert "The plan has changed" in refusal.stderr


def test_a_new_plan_cannot_pass_by_dropping_the_check_that_failed(world, team):
    failing = {"path": "qa/check.py", "interpreter": "python3", "content": "raise SystemExit(1)"}
    approve_plan(world, team, conformanceScripts=[failing])
    go_on(world, "--until", "final-verification", code=4)
    revise_to(world, team, changing("part1.py", "true"))
    team.script("coder", implement=codes("echo 'print(2)' > part1.py"))

    result = go_on(world, "--until", "final-verification", code=3)["finalVerification"]

    assert [check["name"] for check in result["checks"]] == ["check-1", "python3 part1.py", "qa/check.py"]
    assert ["dropped this check" in point["text"] for point in result["conditions"]] == [True]
    assert result["residualRisks"] == []  # the first plan's commit is not taken for the user's own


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


def test_a_second_try_learns_what_failed_and_an_overruled_stage_is_not_paid_for_again(world, team):
    approve_plan(world, team, validated_by("echo out | tr ou OU; false"))
    go_on(world, code=1)
    before = len(team.calls("implement"))
    blocked = go_on(world, code=1)
    assert "OUt" in team.calls("implement")[before].prompt
    paid = len(team.calls())

    world.okstra("answer", "t", blocked["clarificationItems"][0]["id"], "accept")

    assert (verdict(go_on(world)), len(team.calls())) == ("settled-by-user", paid)


def test_a_setting_that_is_mended_counts_on_resuming(world, team):
    approve_plan(world, team, validated_by("tools/check"))
    world.write({"tools/check": "#!/bin/sh\n"})
    (world.root / "tools/check").chmod(0o755)
    assert "worktree-sync" in world.okstra("next", "t", code=1).stderr

    world.configure('worktree-sync = "tools"')

    assert (verdict(go_on(world)), len(team.calls("implement"))) == ("settled", 1)


def test_the_last_verifiers_know_which_option_the_user_picked(world, team):
    approve_plan(world, team, approve=False)
    world.okstra("approve", "t", "--yes", "--implementation-option", "B")

    go_on(world, "--until", "final-verification")

    assert "At checkout: Edit pay.py." in team.calls("analyse")[-1].prompt


def test_a_proof_that_still_fails_is_not_lost_to_the_fix_cycles_own_analysis(world, team):
    proof = {"files": [], "command": ["grep", "fixed", "cart.py"]}
    team.script("alpha", analyse=finds(finding("Weight is None", proof=proof)), write=writes())
    world.okstra("run", FAILURE, "--task-id", "t", "--prove")
    approve_plan(world, team)
    go_on(world, "--until", "final-verification", code=4)
    go_on(world, "--quick")

    record = record_of(world.json("run", "--task-key", "t", "--task-type", "final-verification", code=3))

    assert ["It still shows" in point["text"] for point in record["finalVerification"]["conditions"]] == [True]
