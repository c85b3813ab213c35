import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.scripted import record_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]


def by_hand(world):
    return {"cwd": world.root / "d/project", "env": {"OKSTRA_HOME": str(world.root / "d/home")}}


def delivered(world, task_type, key):
    records = sorted(world.root.rglob(f"final-report-{task_type}-0*.data.json"))
    return [json.loads(path.read_bytes())[key] for path in records]


def test_the_bug_demo_shows_each_fate_of_a_finding_and_says_that_it_is_scripted(world):
    done = world.okstra("demo", "--dir", "d", "--json", env={"OKSTRA_WORKERS": "claude,codex"})

    result = json.loads(done.stdout)
    *moves, _ = done.stderr.partition("same scripted agents:")[2].strip().splitlines()
    subprocess.run(["sh", "-ec", "\n".join([*moves, "command -v okstra"])], env=world.env, check=True)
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


def test_after_the_bug_demo_the_suggested_commands_lead_to_a_verified_fix(world):
    assert "okstra next gift-card" in world.okstra("demo", "--dir", "d").stdout

    assert "There is one direction only" in world.okstra("next", **by_hand(world)).stdout
    assert world.json("next", **by_hand(world))["next"] == "okstra approve gift-card"
    assert "To a verified branch: about 4 calls" in world.okstra("approve", "--yes", **by_hand(world)).stdout
    record = record_of(world.json("next", "--until", "final-verification", **by_hand(world)))

    assert (record["finalVerdict"]["verdictToken"], record["finalVerification"]["branch"]) == (
        "accepted",
        "fix/gift-card",
    )


@pytest.mark.parametrize(("tools", "fate"), [(["bwrap"], "2 fixed"), ([], "2 gone")])
def test_the_review_demo_walks_the_loop_with_or_without_a_sandbox(world, capfd, tools, fate):
    world.provide(*tools)

    done = world.okstra("demo", "review", "--json")

    typed = capfd.readouterr().err + done.stderr
    assert "No. The default is `page=1`" in typed and "Applied to 1 file" in typed
    assert fate in record_of(json.loads(done.stdout))["finalVerdict"]["headline"]


def test_the_review_demo_leads_with_a_proved_finding_and_its_patch(world):
    world.provide("bwrap")

    shown = world.okstra("demo", "review", "--until", "code-review").stdout

    first = " ".join(shown.partition("  F-001  ")[2].partition("  F-002  ")[0].split())
    assert "fails on the code, passes on the base, passes with the patch" in first
    assert "Verified patch to orders.py: - return db.query" in first


def test_the_feature_demo_answers_its_questions_mends_its_plan_and_leaves_the_approval_to_the_user(world):
    done = world.okstra("demo", "feature", "--dir", "d", "--until", "implementation-planning", "--json")

    (selection,) = delivered(world, "implementation-option-selection", "implementationOptionSelection")
    assert selection["selectedOptionId"] == selection["recommendedOptionId"] == "IO-001"
    assert [each["fate"] for each in selection["candidateAudit"]] == ["offered", "merged", "offered", "rejected"]
    assert done.stderr.count("The demo plays you: asked") == 2
    assert world.git("status", "--short", cwd=world.root / "d/project") == ""
    result = json.loads(done.stdout)
    plan = record_of(result)["implementationPlanning"]
    assert (plan["gate"], len(plan["stages"]), plan["verification"]["stopReason"]) == ("passed", 2, "all-resolved")
    assert "P-Step-2.1 goes back to the writer" in done.stderr
    world.okstra("plan-validate", result["record"], code=1, **by_hand(world))
    revised = world.json("revise", "In stage 2, say Rebate", **by_hand(world))
    assert record_of(revised)["implementationPlanning"]["incrementalScope"]["carry_stages"] == [1, 2]
    world.okstra("approve", "--yes", **by_hand(world))
    world.okstra("plan-validate", revised["record"], **by_hand(world))


def test_the_feature_demo_ends_on_a_branch_whose_tests_pass_and_every_run_passes_its_audit(world):
    world.provide("bwrap")
    project = world.root / "d/project"

    record = record_of(world.json("demo", "feature", "--dir", "d"))

    assert record["finalVerdict"]["verdictToken"] == "kept-local"
    assert "the agents are scripted" in record["caveats"][0]["text"]
    assert [len(stage["rounds"]) for stage in delivered(world, "implementation", "implementation")] == [1, 2]
    for phase in ("implementation-001", "final-verification-001", "release-handoff-001"):
        (page,) = project.rglob(f"final-report-{phase}.html")
        assert '<ins data-line="1">' in page.read_text()
    assert {run["result"] for run in world.json("run-audit", **by_hand(world))["runs"]} == {"passed"}
    world.git("checkout", "-q", "feature/discount-codes", cwd=project)
    tests = subprocess.run([sys.executable, "-m", "unittest"], cwd=project, check=True, capture_output=True)
    assert b"Ran 8 tests" in tests.stderr
