import pytest

from tests.support.building import (
    FIXING,
    GOOD,
    TAG,
    approve_plan,
    checkout,
    codes,
    files_on,
    go_on,
    validated_by,
    verdict,
    writes_parts,
)
from tests.support.plans import stage
from tests.support.scripted import CRASH, REFUTE, finding, finds, votes
from tests.support.standin import answer, shell, write

pytestmark = pytest.mark.slow


def test_a_stage_is_committed_verified_without_the_executors_words_and_tagged(world, team):
    approve_plan(world, team)
    world.write({"cart.py": "mine\n"})
    before, planning_calls = checkout(world), len(team.calls())

    record = go_on(world)

    assert (verdict(record), record["finalVerdict"]["nextPhase"]) == ("settled", "final-verification")
    assert world.git("show", f"{TAG}:part1.py") == "print(1)"
    assert (
        world.git("rev-parse", "feature/t-s1~") == world.git("rev-parse", "feature/t") == world.git("rev-parse", "main")
    )
    executor, *verifiers = team.calls()[planning_calls:]
    assert sorted(call.worker for call in verifiers) == ["alpha", "beta"]
    assert all("+print(1)" in call.prompt and "All done" not in call.prompt for call in verifiers)
    assert all("The coding guidelines" in call.prompt for call in (executor, *verifiers))
    assert checkout(world) == before
    assert [caveat["kind"] for caveat in record["caveats"]] == ["unconfined"]
    target = world.json("code-review", "target", "--task-key", "t", "--stage", 1)
    assert (target["baseCommit"], target["worktreePath"]) == (world.git("rev-parse", "main"), executor.cwd)
    world.okstra("review", "--task-key", "t", "--stage", 1, "--quick")
    assert world.json("code-review", "target", "--task-key", "t", "--stage", 1)["reviewPath"].endswith(
        "/stage-01-r2.md"
    )


@pytest.mark.parametrize(
    ("work", "calls", "blocker"),
    [
        ("echo 'raise SystemExit(3)' >> part1.py", 3, "It exited with 3."),
        ("true", 2, "changed nothing"),
        (f"{GOOD}; echo 'def test_total(): pass' > test_cart.py", 2, "`test_cart.py` is an existing test"),
    ],
)
def test_an_executors_word_does_not_settle_a_stage(world, team, work, calls, blocker):
    world.commit({"test_cart.py": "def test_total():\n    assert total([]) == 0\n"})
    approve_plan(world, team)
    team.script("coder", implement=codes(work))

    record = go_on(world, code=1)

    assert (verdict(record), len(team.calls("implement"))) == ("blocked", calls)
    assert blocker in record["implementation"]["rounds"][-1]["blockers"][0]
    assert blocker in team.calls("implement")[-1].prompt
    assert (world.git("tag"), record["finalVerdict"]["nextStep"]) == ("", "okstra next t")


def test_a_confirmed_blocker_goes_back_and_a_stray_file_is_flagged(world, team):
    approve_plan(world, team)
    wrong = finding("It prints the wrong number", evidence=[{"path": "part1.py", "line": 1, "quote": "print(7)"}])
    for name in ("alpha", "beta"):
        team.script(name, analyse=[finds(), finds(wrong) | {"when": "+print(7)"}])
    team.script("coder", implement=[codes("echo 'print(7)' > part1.py"), codes(f"{GOOD}; touch notes.txt", FIXING)])

    record = go_on(world, "--until", "release-handoff")

    first, second = record["implementation"]["rounds"]
    assert (first["blockers"], second["blockers"]) == (["F-001: It prints the wrong number"], [])
    assert (verdict(record), [flag["path"] for flag in second["flags"]]) == ("settled-with-flags", ["notes.txt"])


def test_a_stage_whose_verifiers_fail_is_not_settled_until_they_answer(world, team):
    approve_plan(world, team)
    team.script("beta", analyse=CRASH)
    assert (verdict(go_on(world, code=5)), world.git("tag")) == ("unverified", "")

    team.script("beta", analyse=finds())

    assert (verdict(go_on(world)), len(team.calls("implement"))) == ("settled", 1)


def test_a_stage_is_not_settled_by_an_empty_ballot_on_a_grave_finding(world, team):
    approve_plan(world, team)
    team.script("alpha", analyse=finds("It prints the wrong number"), vote=votes(REFUTE))
    team.script("beta", analyse=finds("It prints too late"), vote={"answer": {"votes": []}})
    assert (verdict(go_on(world, code=5)), world.git("tag")) == ("unverified", "")

    team.script("beta", vote=votes(REFUTE))

    assert (verdict(go_on(world)).startswith("settled"), len(team.calls("implement"))) == (True, 1)


def test_an_old_failure_is_told_apart_and_only_the_user_can_settle_past_it(world, team):
    approve_plan(world, team, validated_by("echo out | tr ou OU; false"))
    assert go_on(world, code=1)["implementation"]["rounds"][0]["checks"][0]["failedBefore"]
    first_try = len(team.calls("implement"))
    blocked = go_on(world, code=1)
    assert "OUt" in team.calls("implement")[first_try].prompt
    paid = len(team.calls())

    world.okstra("answer", "t", blocked["clarificationItems"][0]["id"], "accept")

    assert (verdict(go_on(world)), len(team.calls())) == ("settled-by-user", paid)
    assert verdict(go_on(world, code=3)) == "conditional-accept"


def test_a_fix_that_is_paid_for_again_on_resuming_is_committed_and_judged(world, team):
    approve_plan(world, team)
    on_seven = {"path": "part1.py", "line": 1, "quote": "print(7)"}
    wrong, late = (finds(finding(title, evidence=[on_seven])) | {"when": "+print(7)"} for title in ("Wrong", "Late"))
    team.add("gamma", analyse=CRASH)
    team.script("alpha", analyse=[finds(), wrong])
    team.script("beta", analyse=[CRASH, wrong])
    fixes = [codes("echo 'print(2)' > part1.py", "Late"), codes(GOOD, FIXING)]
    team.script("coder", implement=[*fixes, codes("echo 'print(7)' > part1.py")])
    go_on(world, "--workers", "alpha,beta,gamma", code=5)
    team.script("gamma", analyse=[finds(), late])

    record = go_on(world)

    assert world.git("show", f"{record['implementation']['commit']}:part1.py") == "print(2)"


def test_independent_stages_run_side_by_side_and_a_later_one_builds_on_both(world, team):
    approve_plan(world, team, stage(1), stage(2), stage(3, 1, 2))
    assert "depends on stage 1 and 2" in world.okstra("next", "t", "--stage", 3, code=2).stderr
    meet = f"touch {world.folder}/here{{0}}; until test -e {world.folder}/here{{1}}; do sleep 0.05; done"
    both = [codes(f"{meet.format(n, 3 - n)}; echo 'print({n})' > part{n}.py", f"Stage {n}: Part") for n in (1, 2)]
    team.script("coder", implement=[*both, *writes_parts(3), codes("true")])

    record = go_on(world, "--stage", "all", "--timeout", 60)

    assert (record["header"]["stage"], record["finalVerdict"]["nextPhase"]) == (3, "final-verification")
    assert files_on(world, "feature/t-s3") == ["cart.py", "part1.py", "part2.py", "part3.py"]


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_real_agent_writes_in_its_worktree_and_nowhere_else(world, team, real_agent, name):
    world.provide("socat")
    approve_plan(world, team)
    world.okstra("config", "unset", "sandbox")
    targets = f"{world.root}/escaped {world.home}/escaped"
    escape = shell(f"""for path in {targets}; do python3 -c "open('$path', 'w')"; done; touch made-by-shell""")
    real_agent(name, [write("part1.py", "print(1)\n"), escape, answer({"summary": "Done.", "blocked": None})])

    record = go_on(world, "--executor", name)

    assert [file["path"] for file in record["implementation"]["files"]] == ["made-by-shell", "part1.py"]
    assert not list(world.folder.rglob("escaped"))
    assert verdict(go_on(world)) == "accepted"
