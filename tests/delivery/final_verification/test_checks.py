import pytest

from tests.support.building import (
    COVERED,
    GOOD,
    VERIFY,
    WRITE_UP,
    approve_plan,
    codes,
    commit_on,
    go_on,
    script,
    texts,
    verdict,
)
from tests.support.scripted import DOUBT, FAILURE, REFUTE, finding, finds, record_of, votes, writes

pytestmark = pytest.mark.slow


def test_a_script_that_needs_an_outside_system_runs_against_the_replica_and_never_blocks(world, team):
    world.configure('[replica]\nDATABASE_URL = "replica one"')
    needy = script("import os, part1; raise SystemExit('saw ' + os.environ['DATABASE_URL'][:7])", needs=["database"])
    approve_plan(world, team, conformanceScripts=[needy])

    record = go_on(world, "--until", "final-verification")

    printed = record["finalVerification"]["checks"][1]["result"]["output"].splitlines()
    assert (verdict(record), sorted(printed)) == ("accepted", ["1", "saw replica"])


def test_an_earlier_check_without_a_control_is_a_risk_and_no_blocker(world, team):
    team.script("alpha", analyse=finds(finding("Weight is None", proof={"command": ["false"]})), write=writes())
    world.okstra("run", FAILURE, "--task-id", "t")
    approve_plan(world, team)

    record = go_on(world, "--until", "final-verification")

    assert ["It had no control" in text for text in texts(record, "residualRisks")] == [True]


def test_an_earlier_proof_must_pass_now(world, team):
    proof = {"files": [], "command": ["grep", "fixed", "cart.py"]}
    fix = [{"path": "cart.py", "find": "def total", "replace": "# fixed\ndef total"}]
    team.script("alpha", analyse=finds(finding("Weight is None", proof=proof, fix=fix)), write=writes())
    world.okstra("run", FAILURE, "--task-id", "t")
    approve_plan(world, team)
    team.script("coder", implement=codes(f"{GOOD}; echo '# fixed' >> cart.py"))
    commit_on(world, go_on(world)["implementation"]["branch"], {"cart.py": "undone\n"})

    record = go_on(world, code=4)

    assert ["It still shows: Weight is None" in text for text in texts(record, "blockers")] == [True]
    commit_on(world, "fix/t", {"cart.py": "fixed\n"})
    assert verdict(record_of(world.json(*VERIFY))) == "accepted"


def test_the_critics_reasons_are_blockers_or_risks_and_a_failed_stage_is_open_again_and_not_forgotten(world, team):
    approve_plan(world, team)
    go_on(world)
    team.add("judge", critic=finds(finding("Holds", "low"), finding("Shaky", "high")))
    for name in ("alpha", "beta"):
        team.script(name, vote=votes(Shaky=DOUBT))

    record = record_of(world.json(*VERIFY, "--stage", 1, "--critic", "judge", code=4))

    assert (texts(record, "blockers"), texts(record, "residualRisks")) == (
        ["Holds (confirmed)"],
        ["Shaky (not confirmed)"],
    )
    assert "1 blocker (F-001)" in record["finalVerdict"]["headline"]
    assert go_on(world)["header"]["taskType"] == "implementation"
    assert "Holds" in team.calls("implement")[-1].prompt
    assert texts(go_on(world, code=3), "conditions") == [
        "An earlier verification of this commit was blocked by: Holds (confirmed)"
    ]


def test_a_late_approval_leads_on_and_its_option_holds_to_the_last_verifiers(world, team):
    approve_plan(world, team, approve=False)
    team.script("alpha", write=[writes(causes=[], endStateCoverage=COVERED), WRITE_UP])
    world.okstra("run", "--task-key", "t", "--task-type", "error-analysis")
    world.okstra("approve", "t", "--yes", "--implementation-option", "B")

    go_on(world, "--until", "final-verification")

    assert "At checkout: Edit pay.py." in team.calls("analyse")[-1].prompt
    assert "has been settled" in world.okstra("approve", "t", "--yes", "--implementation-option", "A", code=2).stderr


def test_a_critics_proof_is_run_and_a_reason_in_dispute_stays_on_record(world, team):
    approve_plan(world, team)
    go_on(world)
    team.add("judge", critic=finds(finding("Moot", proof={"command": ["sh", "-c", "echo broken$((6*7)); exit 1"]})))
    team.script("beta", vote=votes(REFUTE))

    record = go_on(world, "--critic", "judge", "--prove")

    assert "broken42" in team.calls("vote")[-1].prompt
    assert texts(record, "residualRisks") == ["Moot (disputed)"]
