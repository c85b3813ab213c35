import pytest

from tests.support.building import (
    COVERED,
    GOOD,
    HAND_OFF,
    approve_plan,
    changing,
    codes,
    commit_on,
    files_on,
    go_on,
    kept_refs,
    revise_to,
    script,
    texts,
    verdict,
)
from tests.support.scripted import CART, DOUBT, FAILURE, finding, finds, record_of, votes, writes

pytestmark = pytest.mark.slow


@pytest.fixture
def failed(world, team):
    """The record of a verification that a script has blocked."""
    scripts = [script("raise SystemExit('expiry is ignored')"), script("print(1)", "db", needs=["database"])]
    approve_plan(world, team, conformanceScripts=scripts)
    return go_on(world, "--until", "final-verification", code=4)


def test_a_failing_script_blocks_and_the_fix_cycle_goes_on_from_that_commit(world, team, failed):
    assert (verdict(failed), failed["finalVerdict"]["nextPhase"]) == ("blocked", "error-analysis")
    assert ["qa/check.py" in text for text in texts(failed, "blockers")] == [True]
    assert ["needs a replica" in text for text in texts(failed, "residualRisks")] == [True]
    assert "blocked" in world.okstra(*HAND_OFF, code=2).stderr
    team.script("alpha", analyse=finds("It ignores the date"), write=writes(symptom="Expiry", endStateCoverage=COVERED))

    repro = ("--repro", f"echo ran; touch {world.home}/outside")
    bwrap = (world.bin / "bwrap").rename(world.bin / "put-away")
    world.okstra("config", "set", "sandbox", "true")
    assert "--no-sandbox" in world.okstra("next", "t", *repro, code=2).stderr
    bwrap.rename(world.bin / "bwrap")

    again = go_on(world, *repro)

    assert (again["repro"]["output"].split()[0], (world.home / "outside").exists()) == ("ran", False)
    assert again["header"]["snapshot"]["commit"] == failed["finalVerification"]["commit"]
    assert all(words in team.calls("analyse")[-1].prompt for words in ("expiry is ignored", "implemented once"))
    assert [again["errorAnalysis"]["symptom"]] == texts(failed, "blockers")


def test_starting_over_keeps_the_failed_work_and_builds_nothing_on_it(world, team, failed):
    afresh = ("run", "--task-key", "t", "--quick", "--fix-cycle", "no")
    world.git("checkout", "-q", "feature/t")
    assert "is checked out" in world.okstra(*afresh, code=2).stderr
    world.git("checkout", "-q", "main")
    assert "not in the code" in world.okstra(*afresh, "--path", "nowhere", code=2).stderr
    assert world.git("rev-parse", "feature/t") == failed["finalVerification"]["commit"]

    said = world.okstra(*afresh).stdout
    assert "expiry is ignored" not in team.calls("analyse")[-1].prompt
    approve_plan(world, team, changing("cart.py", "true"))
    team.script("coder", implement=codes("echo >> cart.py"))
    result = go_on(world, "--until", "final-verification")["finalVerification"]

    assert (result["verdict"], files_on(world, result["branch"])) == ("accepted", ["cart.py"])
    assert "expiry is ignored" not in team.calls("implement")[-1].prompt
    (kept,) = [ref for ref in kept_refs(world) if ref in said]
    assert world.git("rev-parse", kept) == failed["finalVerification"]["commit"]


def test_conditions_that_the_user_wants_mended_start_a_fix_cycle_also_under_a_gate(world, team):
    approve_plan(world, team)
    go_on(world)
    team.script("alpha", analyse=finds("It may leak"))
    team.script("beta", vote=votes(DOUBT))
    waiting = go_on(world, "--fail-on", "high", code=3)
    world.okstra("answer", "t", waiting["clarificationItems"][0]["id"], "mend")
    go_on(world, code=5)

    again = record_of(world.json("run", "--task-key", "t", "--quick", "--fix-cycle", "yes"))

    assert again["header"]["snapshot"]["commit"] == waiting["finalVerification"]["commit"]
    commit_on(world, "feature/t", {"mine.txt": "half a fix\n"})
    assert go_on(world, "--quick")["header"]["snapshot"]["commit"] == world.git("rev-parse", "feature/t")


def test_a_new_plan_cannot_pass_by_dropping_the_check_that_failed(world, team, failed):
    revise_to(world, team, changing("part1.py", "true"))
    team.script("coder", implement=codes("echo 'print(2)' > part1.py"))

    result = go_on(world, "--until", "final-verification", code=3)["finalVerification"]

    assert [check["name"] for check in result["checks"]] == ["check-1", "python3 part1.py", "qa/check.py", "qa/db.py"]
    assert ["dropped this check" in point["text"] for point in result["conditions"]] == [True]
    assert not any("Your own commit" in point["text"] for point in result["residualRisks"])


def test_a_proof_that_still_fails_is_not_lost_to_the_fix_cycles_own_analysis(world, team):
    proof = {"files": [], "command": ["grep", "fixed", "cart.py"]}
    fix = [{"path": "cart.py", "find": "def total", "replace": "# fixed\ndef total"}]
    team.script("alpha", analyse=finds(finding("Weight is None", proof=proof, fix=fix)), write=writes())
    world.okstra("run", FAILURE, "--task-id", "t")
    approve_plan(world, team)
    team.script("coder", implement=codes(f"{GOOD}; echo '# fixed' >> cart.py"))
    commit_on(world, go_on(world)["implementation"]["branch"], {"cart.py": CART})
    go_on(world, code=4)
    go_on(world, "--quick")

    record = record_of(world.json("run", "--task-key", "t", "--task-type", "final-verification", code=3))

    assert ["It still shows" in point["text"] for point in record["finalVerification"]["conditions"]] == [True]
