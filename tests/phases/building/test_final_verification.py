import pytest

from tests.support.building import approve_plan, codes, go_on, verdict
from tests.support.plans import stage
from tests.support.scripted import DOUBT, FAILURE, finding, finds, record_of, votes, writes

pytestmark = pytest.mark.slow

VERIFY = ("run", "--task-key", "t", "--task-type", "final-verification")


def script(content, name="check", **more):
    return {"path": f"qa/{name}.py", "interpreter": "python3", "content": content, **more}


def commit_on(world, branch, files):
    world.git("checkout", "-q", "--ignore-other-worktrees", branch)
    commit = world.commit(files, "By hand")
    world.git("checkout", "-q", "main")
    return commit


def texts(record, key):
    return [point["text"] for point in record["finalVerification"][key]]


def test_stages_are_merged_with_the_users_commits_and_a_moved_base_is_reported(world, team):
    approve_plan(world, team, stage(1), stage(2))
    assert "not settled" in world.okstra(*VERIFY, code=2).stderr
    go_on(world, "--stage", "all")
    commit_on(world, "feature/t", {"mine.txt": "by hand\n"})
    world.commit({"later.txt": "main moved\n"})

    record = go_on(world)

    assert (verdict(record), record["finalVerification"]["commit"]) == ("accepted", world.git("rev-parse", "feature/t"))
    assert world.git("ls-tree", "--name-only", "feature/t").split() == ["cart.py", "mine.txt", "part1.py", "part2.py"]
    assert [("By hand" in text, "moved on by 1 commit" in text) for text in texts(record, "residualRisks")] == [
        (True, False),
        (False, True),
    ]
    assert not list(world.okstra_home.glob("worktrees/*/*/t-stage-*"))


def test_a_conflict_names_its_files_and_merges_nothing(world, team):
    approve_plan(world, team, stage(1), stage(2))
    steps = [codes(f"echo 'print({n})' | cat > part{n}.py; echo {n} > cart.py", f"Stage {n}: Part") for n in (1, 2)]
    team.script("coder", implement=[*steps, codes("true")])
    go_on(world, "--stage", "all")

    assert "in: cart.py" in world.okstra("integrate-stages", "t", code=1).stderr
    assert world.git("rev-parse", "feature/t") == world.git("rev-parse", "main")


def test_a_failing_script_blocks_and_the_fix_cycle_goes_on_from_that_commit(world, team):
    scripts = [script("raise SystemExit('expiry is ignored')"), script("print(1)", "db", needs=["database"])]
    approve_plan(world, team, conformanceScripts=scripts)
    go_on(world)

    record = go_on(world, code=4)

    assert (verdict(record), record["finalVerdict"]["nextPhase"]) == ("blocked", "error-analysis")
    assert ["qa/check.py" in text for text in texts(record, "blockers")] == [True]
    assert ["needs a replica" in text for text in texts(record, "residualRisks")] == [True]
    assert "blocked" in world.okstra("run", "--task-key", "t", "--task-type", "release-handoff", code=2).stderr
    again = record_of(world.json("next", "t", "--quick"))
    assert again["header"]["snapshot"]["commit"] == record["finalVerification"]["commit"]
    assert all(words in team.calls("analyse")[-1].prompt for words in ("expiry is ignored", "implemented once"))
    afresh = record_of(world.json("run", "--task-key", "t", "--quick", "--fix-cycle", "no"))
    assert afresh["header"]["snapshot"]["commit"] == world.git("rev-parse", "main")
    assert "expiry is ignored" not in team.calls("analyse")[-1].prompt


def test_a_script_that_needs_an_outside_system_runs_against_the_replica_and_never_blocks(world, team):
    world.configure('[replica]\nDATABASE_URL = "replica one"')
    needy = script("import os; raise SystemExit('saw ' + os.environ['DATABASE_URL'][:7])", needs=["database"])
    approve_plan(world, team, conformanceScripts=[needy])

    record = go_on(world, "--until", "final-verification")

    assert (verdict(record), record["finalVerification"]["checks"][1]["result"]["output"]) == (
        "accepted",
        "saw replica\n",
    )


def test_an_earlier_proof_must_pass_now(world, team):
    proof = {"files": [], "command": ["grep", "fixed", "cart.py"]}
    team.script("alpha", analyse=finds(finding("Weight is None", proof=proof)), write=writes())
    world.okstra("run", FAILURE, "--task-id", "t", "--prove")
    approve_plan(world, team)

    record = go_on(world, "--until", "final-verification", code=4)

    assert ["It still shows: Weight is None" in text for text in texts(record, "blockers")] == [True]
    commit_on(world, "fix/t", {"cart.py": "fixed\n"})
    assert verdict(record_of(world.json(*VERIFY))) == "accepted"


def test_the_critics_reasons_are_blockers_or_risks_and_a_failed_stage_is_open_again(world, team):
    approve_plan(world, team)
    go_on(world)
    team.add("judge", critic=finds(finding("Holds", "low"), finding("Shaky", "high")))
    for name in ("alpha", "beta"):
        team.script(name, vote=votes(Shaky=DOUBT))

    record = record_of(world.json(*VERIFY, "--stage", 1, "--critic", "judge", code=4))

    assert (texts(record, "blockers"), texts(record, "residualRisks")) == (["Holds (confirmed)"], ["Shaky (refuted)"])
    assert go_on(world)["header"]["taskType"] == "implementation"
    assert "Holds" in team.calls("implement")[-1].prompt
