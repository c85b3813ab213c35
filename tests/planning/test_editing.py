"""What planning costs, and the edits that keep it low."""

import json

import pytest

from tests.support.building import COVERED, approve_plan
from tests.support.planning import (
    FIRST_STEP,
    change,
    drafts,
    edits,
    items_of,
    judges,
    objection,
    plan_it,
    plan_of,
    plan_votes,
)
from tests.support.plans import BRIEF, draft, edited, stage
from tests.support.scripted import AGREE, finds, record_of, writes

pytestmark = pytest.mark.slow

PYTEST = "python -m pytest"


def made_since(agents, count):
    return [(call.call, [item["id"] for item in call.items]) for call in agents.calls()[count:]]


def command_of(result):
    return plan_of(result)["stages"][0]["validations"][0]["command"]


def test_an_upheld_cause_is_planned_in_five_calls(world, planners):
    planners.script("alpha", write=writes(endStateCoverage=COVERED))
    world.okstra("run", "-", "--task-type", "error-analysis", "--task-id", "t", stdin=BRIEF)
    planners.script("alpha", write=drafts(draft(stage(1), options=[])), analyse=finds("There is one caller"))
    before = len(planners.calls())

    result = plan_it(world)

    calls = planners.calls()[before:]
    assert [call.call for call in calls] == ["analyse", "analyse", "write", "vote", "vote"]
    assert list(items_of(result)) == ["P-Step-1.1", "P-Val-1.1", "P-Req-1"]
    assert "There is one caller" in calls[2].prompt and "variationPoints" not in calls[2].prompt
    assert result["next"] == "okstra approve t"
    assert "unverified" not in [caveat["kind"] for caveat in record_of(result)["caveats"]]


def test_an_objection_can_be_met_elsewhere_and_only_the_objector_is_asked(world, planners):
    added = change("P-Val-1.2", "add", name="lapsed", command="python3 lapsed.py")
    planners.script("alpha", write=[drafts(), edits(added, change("P-Req-1", validations=["check-1", "lapsed"]))])
    met = {"votes": {"": AGREE}, "when": "# Earlier dissent"}
    planners.script("beta", vote=[met, *judges({FIRST_STEP: objection("c")})])

    plan = plan_of(plan_it(world))

    assert [call.worker for call in plan_votes(planners)[2:]] == ["beta"]
    assert [item["id"] for item in plan_votes(planners)[2].items] == ["P-Step-1.1", "P-Val-1.2", "P-Req-1"]
    assert (plan["gate"], plan["requirementCoverage"][0]["validations"]) == ("passed", ["check-1", "lapsed"])


def test_a_revision_is_one_writer_call_and_a_vote_on_what_changed(world, planners):
    plan_it(world)
    world.okstra("approve", "--yes")
    planners.script("alpha", write=edits(change("P-Val-1.1", command=PYTEST), taken_in=["C-001"]))
    before = len(planners.calls())

    result = world.json("revise", "use python -m pytest")

    assert made_since(planners, before) == [("write", []), *[("vote", ["P-Val-1.1"])] * 2]
    assert (command_of(result), plan_of(result)["gate"]) == (PYTEST, "passed")
    assert "not approved" in world.okstra("plan-validate", result["record"], code=1).stdout
    world.okstra("run-audit", "t")


def test_a_revision_goes_to_the_planners_if_the_writer_says_so(world, planners):
    plan_it(world)
    taken_in = [{"answerId": "C-001", "result": "no-dependent-statement", "reason": "It is new."}]
    planners.script("alpha", write=[edits(needsPlanners="Another way."), drafts(draft(supersessionLedger=taken_in))])
    before = len(planners.calls())

    world.okstra("revise", "use a database")

    assert [call for call, _ in made_since(planners, before)][:3] == ["write", "analyse", "analyse"]


def test_a_plan_is_not_merely_edited_once_a_failure_has_been_analysed_since(world, planners):
    plan_it(world, "--no-plan-verification")
    planners.script("alpha", write=writes(endStateCoverage=COVERED))
    world.okstra("run", "--task-key", "t", "--task-type", "error-analysis")

    assert "out of date" in world.okstra("revise", "--set", "check-1", PYTEST, code=2).stderr


def test_the_user_sets_a_command_with_no_writer_and_a_bad_edit_costs_nothing(world, planners):
    first = plan_it(world)
    world.okstra("approve", "--yes")
    before = len(planners.calls())

    assert "P-Val-1.1 (check-1)" in world.okstra("revise", "--set", "P-Val-7.1", PYTEST, code=2).stderr
    assert "has no command" in world.okstra("revise", "--set", "check-1", " ", code=2).stderr
    assert "cannot read the command" in world.okstra("revise", "--set", "check-1", "python -c print(1)", code=2).stderr
    world.okstra("plan-validate", first["record"])
    result = world.json("revise", "--set", "check-1", PYTEST)

    assert made_since(planners, before) == [("vote", ["P-Val-1.1"])] * 2
    assert (command_of(result), result["next"]) == (PYTEST, "okstra approve t")
    assert PYTEST in world.okstra("approve", "--yes").stdout


def test_setting_a_command_gets_past_neither_an_objection_nor_a_question(world, planners):
    planners.script("alpha", write=drafts(draft(questions=[{"statement": "Which clock?", "findingId": "F-001"}])))
    planners.script("beta", vote=judges({FIRST_STEP: objection("b", "needs-user-input")}))
    plan_it(world, code=3)

    world.okstra("revise", "--set", "P-Val-1.1", PYTEST, code=3)

    assert "C-001, C-002" in world.okstra("approve", "--yes", code=2).stderr


def test_a_writers_edit_that_names_no_item_leaves_the_plan_as_it_was(world, planners):
    first = plan_it(world)
    planners.script("alpha", write=edits(change("P-Val-7.1", command=PYTEST), taken_in=["C-001"]))

    world.okstra("revise", "use python -m pytest", code=1)

    assert "The plan has no item P-Val-7.1." in planners.calls("write")[-1].prompt
    assert "the change that you asked for" in world.okstra("plan-validate", first["record"], code=1).stdout


def test_a_change_that_no_plan_took_in_can_be_taken_back(world, team):
    approve_plan(world, team)
    assert "none to take back" in world.okstra("revise", "--undo", code=2).stderr
    team.script("alpha", write=edits(change("P-Val-7.1", command=PYTEST), taken_in=["C-001"]))
    world.okstra("revise", "use python -m pytest", code=1)
    assert "okstra revise --undo" in world.okstra("approve", "--yes", code=2).stderr
    assert "alone" in world.okstra("revise", "--undo", "--max-calls", 3, code=2).stderr
    written = len(team.calls("write"))

    undone = world.json("revise", "t", "--undo")

    assert (undone["undone"], undone["next"]) == (["C-001"], "okstra approve t")
    assert world.okstra("next", "t", code=None).returncode and not team.calls("implement")
    assert "okstra next t" in world.okstra("approve", "--yes").stdout
    assert record_of(world.json("next", "t"))["finalVerdict"]["verdictToken"] == "settled"
    assert len(team.calls("write")) == written
    world.okstra("run-audit")

    world.okstra("revise", "use python -m pytest", code=1)
    world.okstra("revise", "--undo")
    world.okstra("approve", "--yes")
    assert world.json("status", "t")["nextRecommendedPhase"] == "final-verification"


def test_taking_back_the_answer_to_an_objection_opens_its_question_again(world, planners):
    planners.script("beta", vote=judges({FIRST_STEP: objection("b", "needs-user-input")}))
    plan_it(world, code=3)
    world.okstra("answer", "t", "C-001", "revise")

    assert world.json("revise", "--undo")["next"] == "okstra answer t"

    world.okstra("approve", "--yes", code=2)
    world.okstra("answer", "t", "C-001", "accept")
    world.okstra("approve", "--yes")


def test_a_missing_program_is_noticed_wherever_it_stands_and_so_is_bad_syntax(world, planners):
    world.provide("bwrap")
    commands = ["python3 part1.py && no-uv run pytest", "no-tox 2>/dev/null | grep -qv FAILED", "python3 'part1.py"]
    checks = [{"name": f"check-{number}", "command": command} for number, command in enumerate(commands, 1)]
    mended = edits(*(change(f"P-Val-1.{number}", command=f"python3 part1.py {number}") for number in (1, 2, 3)))
    planners.script("alpha", write=[drafts(edited(draft(stage(1)), "stages.0.validations", checks)), mended])

    plan_it(world)

    told = planners.calls("write")[1].prompt
    assert ["no-uv: not found" in told, "no-tox: not found" in told, "P-Val-1.3: " in told] == [True] * 3


def test_commands_that_do_not_start_go_to_the_writer_before_the_vote_and_then_to_the_user(world, planners):
    world.provide("bwrap")
    world.configure('test-command = "make check"\n')
    commands = ["no-uv run pytest part1.py", "python3 -m no_pytest", "./part1.py", "python3 -m part1", "false"]
    checks = [{"name": f"check-{number}", "command": command} for number, command in enumerate(commands, 1)]
    plan = edited(draft(stage(1)), "stages.0.validations", checks)
    planners.script("alpha", write=[drafts(plan), edits(change("P-Val-1.1", command="python3 part1.py"))])

    result = plan_it(world, code=3)

    first, second = planners.calls("write")
    assert "Programs that start: `sh`" in first.prompt and "make check" in first.prompt
    assert "no-uv: not found" in second.prompt and "No module named no_pytest" in second.prompt
    assert [each.items[3]["title"] for each in plan_votes(planners)] == ["python3 part1.py"] * 2
    assert [each["origin"] for each in record_of(result)["clarificationItems"]] == ["P-Val-1.2"]
    world.okstra("answer", "t", "C-001", "accept")
    assert "P-Val-1.2 does not start" in world.okstra("approve", "--yes").stdout


def test_what_the_set_up_command_brings_is_told_and_tried(world, planners):
    world.provide("bwrap")
    makes = "mkdir -p .venv/bin; touch .venv/pyvenv.cfg; echo 'echo 9.9' > .venv/bin/python; chmod +x .venv/bin/python"
    world.commit({"setup.sh": makes, ".gitignore": ".venv\n"})
    world.configure('setup-command = "sh setup.sh"')
    checks = [{"name": "brought", "command": "python part1.py"}, {"name": "absent", "command": "no-uv run pytest"}]
    plan = edited(draft(stage(1)), "stages.0.validations", checks)
    plan = edited(plan, "requirementCoverage.0.validations", ["brought"])
    planners.script("alpha", write=[drafts(plan), edits(change("P-Val-1.2", command="true"))])

    plan_it(world)

    first, second = planners.calls("write")
    assert "`python` 9.9" in first.prompt
    assert "P-Val-1.2: no-uv run pytest" in second.prompt and "P-Val-1.1: " not in second.prompt
    world.okstra("run-audit")


def test_the_screens_show_the_stages_and_what_was_assumed(world, planners):
    plan = edited(draft(), "questions", [{"statement": "Which currency?", "assumption": "Euros."}])
    planners.script("alpha", write=drafts(plan))

    ended = world.okstra("run", "-", "--task-type", "implementation-planning", "--task-id", "t", stdin=BRIEF).stdout
    approving = world.okstra("approve", "--yes").stdout

    assert "Stage 2  " in ended and "in part2.py" in ended and "Assumed, unless you answer: Euros." in ended
    assert "C-001: Which currency? Euros." in approving


def test_the_option_that_was_approved_is_kept_however_often_a_command_is_set(world, planners):
    plan_it(world, "--no-plan-verification")
    world.okstra("approve", "--yes", "--implementation-option", "B")

    for command in ("true", PYTEST):
        world.json("revise", "--set", "check-1", command, "--no-plan-verification")

    assert "picked" in world.okstra("approve", "--yes").stdout
    [ledger] = world.root.rglob("approvals.jsonl")
    assert json.loads(ledger.read_text().splitlines()[-1])["option"] == "B"
