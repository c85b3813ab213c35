"""A small bug, from a sentence to a branch."""

import pytest

from tests.support.building import IMPLEMENT, approve_plan, changing, codes, commit_on, go_on, texts, verdict
from tests.support.plans import stage as part
from tests.support.scripted import finds
from tests.support.small_bug import MENDS, analyse_and_plan, holds

pytestmark = pytest.mark.slow


@pytest.fixture
def planned(world, team):
    return analyse_and_plan(world, team)


def checks(rows):
    return [(each["kind"], each["result"]["exitCode"]) for each in rows]


def test_a_small_bug_pays_for_no_choice_and_for_one_cross_check(world, team, planned):
    stage = go_on(world)
    screen = world.okstra("next", "t").stdout
    final = world.json("status", "t")
    offer = go_on(world, code=3)["releaseHandoff"]

    assert "no direction to choose" in " ".join(planned.split())
    assert len(team.calls()) <= 16
    assert sum(len(call.prompt.encode()) for call in team.calls()) <= 150_000
    assert [call.call for call in team.calls()[-4:]] == ["implement", "analyse", "analyse", "write"]
    assert all("+TAX = 20" in call.prompt for call in [team.calls("analyse")[2], *team.calls("implement")])
    *building, write_up = team.calls()[-4:]
    assert [call.prompt.count(changing("cart.py", "true").steps[0].instruction) for call in building] == [1, 1, 1]
    assert not any("Only the shop reads it" in call.prompt for call in building)
    assert "requirementCoverage" in building[0].prompt and "requirementCoverage" not in write_up.prompt
    assert checks(stage["implementation"]["rounds"][0]["checks"]) == [("validation", 0), ("repro", 0), ("proof", 0)]
    assert "Commands run in the sandbox" in screen
    assert final["verdict"] == "accepted"
    assert world.git("log", "-1", "--format=%B", stage["implementation"]["commit"]) == MENDS["answer"]["commitMessage"]
    assert offer["title"] == "Charge tax at 20 percent"
    assert "Totals rise" in offer["prText"].partition("## Risks")[2]
    world.okstra("run-audit")


def test_work_that_passes_the_plan_but_not_the_users_command_goes_back(world, team, planned):
    team.script("coder", implement=[MENDS | {"shell": "sed -i 's/TAX = 2$/TAX = 3/' cart.py"}, MENDS])

    first, second = go_on(world)["implementation"]["rounds"]

    assert checks(first["checks"]) == [("validation", 0), ("repro", 1), ("proof", 1)]
    assert len(first["blockers"]) == 2
    assert not second["blockers"]


def test_an_item_that_a_verifier_found_unmet_is_a_condition(world, team, planned):
    team.script("beta", analyse=holds("not-met"))
    go_on(world)

    final = go_on(world, code=3)

    assert verdict(final) == "conditional-accept"
    assert texts(final, "conditions") == ["EB-001: Found not met, by beta: See cart.py."]
    assert [row["state"] for row in final["endStateCoverage"]] == ["blocked"]
    assert checks(final["finalVerification"]["checks"]) == [("validation", 0), ("repro", 0), ("proof", 0)]


@pytest.mark.parametrize("change", ["silent verifier", "own commit", "directive"])
def test_another_cross_check_is_bought_unless_it_could_only_repeat_the_first(world, team, planned, change):
    if change == "silent verifier":
        team.script("beta", analyse=finds())
    branch = go_on(world)["implementation"]["branch"]
    if change == "own commit":
        commit_on(world, branch, {"notes.txt": "More.\n"})

    final = go_on(world, *["--directive", "Look at rounding."] * (change == "directive"))

    assert [call["call"] for call in final["executionStatus"]] == ["analyse", "analyse", "write"]


def test_an_item_that_no_verifier_spoke_to_is_a_condition_and_the_pull_request_says_so(world, team):
    approve_plan(world, team)
    go_on(world)
    for name in ("alpha", "beta"):
        team.script(name, analyse=finds(briefItems=[]))

    assert texts(go_on(world, code=3), "conditions") == ["EB-001: No verifier said whether it is met."]
    world.okstra("answer", "t", "C-001", "accept")
    text = go_on(world, "--until", "release-handoff", code=3)["releaseHandoff"]["prText"]
    assert "planned, but not confirmed" in text and "covered" not in text


def test_a_subject_that_is_too_long_stands_whole_in_the_body(world, team, planned):
    subject = "Charge tax at 20 percent, since the rate had lost its zero and every single total was too low"
    team.script("coder", implement=MENDS | {"answer": {"summary": "Done.", "commitMessage": subject}})

    commit = go_on(world)["implementation"]["commit"]

    assert world.git("log", "-1", "--format=%b", commit) == subject
    assert len(world.git("log", "-1", "--format=%s", commit)) <= 72


def test_a_repro_that_never_failed_is_not_offered_as_proof(world, team):
    analyse_and_plan(world, team, repro="python3 cart.py")

    text = go_on(world, "--until", "release-handoff", code=3)["releaseHandoff"]["prText"]

    assert "It passed before too" in text
    assert "passed before too" in team.calls("implement")[0].prompt


def test_a_new_command_for_merged_work_is_run_and_buys_an_executor_only_if_it_fails(world, team):
    approve_plan(world, team, part(1), part(2, 1))
    go_on(world, "--until", "final-verification")
    team.script("coder", implement=codes("echo 'print(22)' > part2.py"))
    sets = ["--set", "check-1", "python3 ./part1.py", "--set", "check-2", "grep 22 part2.py"]
    world.okstra("revise", "t", *sets, "--no-plan-verification")
    assert "not approved" in world.okstra(*IMPLEMENT, code=2).stderr
    world.okstra("approve", "t", "--yes")
    before = len(team.calls())

    assert verdict(go_on(world, "--until", "final-verification")) == "accepted"

    assert [call.call for call in team.calls()[before:]] == ["implement", *["analyse"] * 4, "write"]
    assert "grep 22 part2.py` did not pass" in team.calls("implement")[-1].prompt
    world.okstra("run-audit")
