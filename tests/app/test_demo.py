import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.scripted import record_of

pytestmark = pytest.mark.slow


def test_the_bug_demo_shows_each_fate_of_a_finding_and_says_that_it_is_scripted(world):
    result = world.json("demo", "--dir", "d", env={"OKSTRA_WORKERS": "claude,codex"})

    record = record_of(result)
    findings = record["crossVerification"]["findings"]
    assert [each["standing"] for each in findings] == ["confirmed", "confirmed", "disputed", "refuted", "refuted"]
    assert {place["status"] for each in findings for place in each["evidence"]} >= {"verified", "missing"}
    assert record["errorAnalysis"]["reproduction"] == "reproduced"
    assert "the agents are scripted" in Path(result["html"]).read_text()
    assert not list(world.okstra_home.iterdir())


def test_a_demo_overwrites_nothing(world):
    world.write({"d/project/mine": "keep"})

    assert "exists already" in world.okstra("demo", "--dir", "d", code=2).stderr


def test_the_feature_demo_answers_its_questions_and_stops_where_it_is_told(world):
    done = world.okstra("demo", "feature", "--dir", "d", "--until", "implementation-option-selection", "--json")

    record = record_of(json.loads(done.stdout))
    selection = record["implementationOptionSelection"]
    assert selection["selectedOptionId"] == selection["recommendedOptionId"] == "IO-001"
    assert [each["fate"] for each in selection["candidateAudit"]] == ["offered", "merged", "offered", "rejected"]
    assert record["finalVerdict"]["nextPhase"] == "implementation-planning"
    assert done.stderr.count("The demo plays you: asked") == 2
    assert world.git("status", "--short", cwd=world.root / "d/project") == ""


def test_the_feature_demo_mends_its_plan_and_leaves_the_approval_to_the_user(world):
    done = world.okstra("demo", "feature", "--dir", "d", "--until", "implementation-planning", "--json")

    result = json.loads(done.stdout)
    plan = record_of(result)["implementationPlanning"]
    assert (plan["gate"], len(plan["stages"]), plan["verification"]["stopReason"]) == ("passed", 2, "all-resolved")
    assert "P-Step-2.1 goes back to the writer" in done.stderr
    by_hand = {"cwd": world.root / "d/project", "env": {"OKSTRA_HOME": str(world.root / "d/home")}}
    world.okstra("plan-validate", result["record"], code=1, **by_hand)
    revised = world.json("revise", "In stage 2, say Rebate", **by_hand)
    assert record_of(revised)["implementationPlanning"]["incrementalScope"]["carry_stages"] == [1]
    world.okstra("approve", "--yes", **by_hand)
    world.okstra("plan-validate", revised["record"], **by_hand)


def test_after_picking_a_direction_by_hand_next_goes_straight_on_to_the_plan(world):
    world.okstra("demo", "feature", "--dir", "d", "--until", "requirements-discovery")
    by_hand = {"cwd": world.root / "d/project", "env": {"OKSTRA_HOME": str(world.root / "d/home")}}
    world.okstra("next", code=3, **by_hand)
    world.okstra("answer", "discount-codes", "C-002", "1", **by_hand)

    record = record_of(world.json("next", **by_hand))

    assert record["header"]["taskType"] == "implementation-planning"


def test_the_feature_demo_ends_on_a_branch_whose_tests_pass(world):
    world.provide("bwrap")
    project = world.root / "d/project"

    record = record_of(world.json("demo", "feature", "--dir", "d"))

    assert record["finalVerdict"]["verdictToken"] == "kept-local"
    assert "the agents are scripted" in record["caveats"][0]["text"]
    assert {run["result"] for run in world.json("run-audit", cwd=project)["runs"]} == {"passed"}
    stages = [
        json.loads(path.read_bytes())["implementation"]
        for path in sorted(project.rglob("*-implementation-0*.data.json"))
    ]
    assert [len(stage["rounds"]) for stage in stages] == [1, 2]
    world.git("checkout", "-q", "feature/discount-codes", cwd=project)
    assert (
        b"Ran 8 tests"
        in subprocess.run([sys.executable, "-m", "unittest"], cwd=project, check=True, capture_output=True).stderr
    )
