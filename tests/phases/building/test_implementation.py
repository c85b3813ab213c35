import subprocess
import sys

import pytest

from tests.support.building import FIXING, approve_plan, codes, go_on, validated_by, verdict, writes_parts
from tests.support.planning import drafts, plan_it
from tests.support.plans import draft, stage
from tests.support.processes import eventually
from tests.support.scripted import CRASH, finding, finds, record_of
from tests.support.standin import answer, shell, write

pytestmark = pytest.mark.slow

TAG = "okstra/general/t/stage-1-exit"
GOOD = "echo 'print(1)' > part1.py"
IMPLEMENT = ("run", "--task-key", "t", "--task-type", "implementation")


def checkout(world):
    files = {path: path.read_bytes() for path in world.root.glob("*") if path.is_file()}
    return (
        files,
        (world.root / ".git/index").read_bytes(),
        world.git("stash", "list"),
        world.git("rev-parse", "main", "HEAD"),
    )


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
    target = world.json("code-review", "target", "--task-key", "t", "--stage", 1)
    assert (target["baseCommit"], target["worktreePath"]) == (world.git("rev-parse", "main"), executor.cwd)
    world.okstra("review", "--task-key", "t", "--stage", 1, "--quick")
    assert world.json("code-review", "target", "--task-key", "t", "--stage", 1)["reviewPath"].endswith(
        "/stage-01-r2.md"
    )


def test_no_way_leads_past_an_approval(world, team):
    approve_plan(world, team, approve=False)

    world.okstra("next", "t", "--yes", "--until", "release-handoff", code=3)
    for attempt in ([*IMPLEMENT, "--yes"], [*IMPLEMENT, "--stage", "all"], ["integrate-stages", "t"]):
        assert "not approved" in world.okstra(*attempt, code=2).stderr
    world.okstra("resume", "t")
    assert not team.calls("implement")

    assert verdict(record_of(world.json(*IMPLEMENT, "--approve"))) == "settled"


def test_an_executor_that_cannot_be_confined_needs_consent(world, team):
    approve_plan(world, team)
    world.okstra("config", "unset", "sandbox")

    assert "--no-sandbox" in world.okstra("next", "t", code=2).stderr
    assert verdict(go_on(world, "--no-sandbox")) == "settled"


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


def test_an_old_failure_is_told_apart_and_only_the_user_can_settle_past_it(world, team):
    approve_plan(world, team, validated_by("false"))
    blocked = go_on(world, code=1)
    paid = len(team.calls())

    world.okstra("answer", "t", blocked["clarificationItems"][0]["id"], "accept")

    assert blocked["implementation"]["rounds"][0]["checks"][0]["failedBefore"]
    assert (verdict(record_of(world.json("resume", "t"))), len(team.calls())) == ("settled-by-user", paid)
    assert verdict(go_on(world, code=3)) == "conditional-accept"


def test_a_stage_whose_verifiers_fail_is_not_settled_until_they_answer(world, team):
    approve_plan(world, team)
    team.script("beta", analyse=CRASH)
    assert (verdict(go_on(world, code=5)), world.git("tag")) == ("unverified", "")

    team.script("beta", analyse=finds())

    assert (verdict(go_on(world)), len(team.calls("implement"))) == ("settled", 1)


@pytest.mark.parametrize(("command", "words"), [("no-such-tool", "was not found"), ("sleep 60", "time limit of 1 s")])
def test_a_command_that_cannot_run_is_named_and_costs_no_fix_round(world, team, command, words):
    approve_plan(world, team, validated_by(command))

    done = world.okstra("next", "t", env={"OKSTRA_COMMAND_TIMEOUT": "1"}, code=1)

    assert (words in done.stderr, "okstra resume t" in done.stdout) == (True, True)
    assert (len(team.calls("implement")), world.git("show", "feature/t-s1:part1.py")) == (1, "print(1)")


def test_validation_cannot_reach_outside_and_what_it_leaves_is_not_committed(world, team):
    approve_plan(world, team, validated_by(f'touch junk; touch {world.root}/escaped; test -z "$OPENAI_API_KEY"'))

    world.okstra("next", "t", env={"OPENAI_API_KEY": "sk-dummy-0123456789"})

    assert world.git("ls-tree", "--name-only", TAG).split() == ["cart.py", "part1.py"]
    assert not (world.root / "escaped").exists()


def test_a_python_projects_tests_import_the_worktrees_code(world, team):
    world.commit({".gitignore": ".venv\n", "src/shop/__init__.py": ""})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", world.root / ".venv"], check=True)
    next(world.root.glob(".venv/lib/*/site-packages")).joinpath("shop.pth").write_text(f"{world.root}/src\n")
    world.configure('worktree-sync = ".venv"')
    approve_plan(world, team, validated_by(".venv/bin/python -c 'import shop; assert shop.NEW'"))
    team.script("coder", implement=codes(f"{GOOD}; echo 'NEW = 1' > src/shop/__init__.py"))

    assert go_on(world)["implementation"]["tag"] == TAG


def test_a_node_project_finds_its_modules_and_the_worktrees_code(world, team):
    world.provide("node")
    world.commit({".gitignore": "node_modules\n", "index.js": "module.exports = 0\n"})
    world.write({"node_modules/one/index.js": "module.exports = 1\n"})
    world.configure('worktree-sync = "node_modules"')
    approve_plan(world, team, validated_by("""node -e 'process.exit(require("./index") === 1 ? 0 : 1)'"""))
    team.script("coder", implement=codes(f"""{GOOD}; echo 'module.exports = require("one")' > index.js"""))

    assert go_on(world)["implementation"]["tag"] == TAG


def test_independent_stages_run_side_by_side_and_a_later_one_builds_on_both(world, team):
    approve_plan(world, team, stage(1), stage(2), stage(3, 1, 2))
    assert "depends on stage 1 and 2" in world.okstra("next", "t", "--stage", 3, code=2).stderr
    meet = f"touch {world.folder}/here{{0}}; until test -e {world.folder}/here{{1}}; do sleep 0.05; done"
    both = [codes(f"{meet.format(n, 3 - n)}; echo 'print({n})' > part{n}.py", f"Stage {n}: Part") for n in (1, 2)]
    team.script("coder", implement=[*both, *writes_parts(3), codes("true")])

    record = go_on(world, "--stage", "all", "--timeout", 60)

    assert (record["header"]["stage"], record["finalVerdict"]["nextPhase"]) == (3, "final-verification")
    assert world.git("ls-tree", "--name-only", "feature/t-s3").split() == [
        "cart.py",
        "part1.py",
        "part2.py",
        "part3.py",
    ]


def test_a_killed_executors_work_is_kept_and_its_retry_starts_clean(world, team):
    approve_plan(world, team)
    team.script(
        "coder", implement=[codes(f"echo half > draft.txt; touch {world.folder}/begun", sleep=120), codes(GOOD)]
    )
    with world.start("next", "t") as process:
        eventually((world.folder / "begun").exists)
        assert "already running" in world.okstra("next", "t", "--stage", 1, code=2).stderr
        process.kill()
    world.okstra("clean", "--yes")

    assert verdict(go_on(world)) == "settled"

    (kept,) = [ref for ref in world.git("for-each-ref", "--format=%(refname)").split() if "/kept/" in ref]
    assert world.git("show", f"{kept}:draft.txt") == "half"
    assert "draft.txt" not in world.git("ls-tree", "--name-only", TAG)


@pytest.mark.parametrize("moment", ["commit-tree", "update-ref", "merge-tree"])
def test_a_kill_in_the_middle_of_a_commit_or_a_merge_loses_nothing(world, team, moment):
    approve_plan(world, team, stage(1), stage(2))
    real, armed = (world.bin / "git").resolve(), world.folder / "armed"
    (world.bin / "git").unlink()
    (world.bin / "git").write_text(
        f'#!/bin/sh\n{real} "$@"; code=$?\n[ "$1" = {moment} ] && rm {armed} 2>/dev/null && kill -9 $PPID\nexit $code\n'
    )
    (world.bin / "git").chmod(0o755)
    arming = codes(f"echo 'print(2)' > part2.py; touch {armed}", "Stage 2: Part")
    team.script("coder", implement=[arming, *writes_parts(1), codes("true")])
    before = checkout(world)

    world.okstra("next", "t", "--until", "final-verification", code=-9)

    assert verdict(go_on(world, "--until", "final-verification")) == "accepted"
    assert world.git("ls-tree", "--name-only", "feature/t").split() == ["cart.py", "part1.py", "part2.py"]
    assert (len(team.calls("implement")), checkout(world)) == (2, before)


def test_a_revised_plan_keeps_a_finished_stage_and_the_work_of_a_changed_one(world, team):
    approve_plan(world, team, stage(1), stage(2, 1))
    go_on(world)
    team.script("coder", implement=codes("echo old > part2.py") | {"exit": 1})
    world.okstra("next", "t", code=1)
    ledger = [{"answerId": "C-001", "result": "no-dependent-statement", "reason": "It is new."}]
    team.script("alpha", write=drafts(draft(stage(1), stage(2, 1, rollback="Drop it."), supersessionLedger=ledger)))

    world.okstra("revise", "t", "Roll back faster", "--no-plan-verification")
    assert "not approved" in world.okstra("resume", "t", code=2).stderr
    world.okstra("approve", "t", "--yes")
    assert "earlier plan" in world.okstra("resume", "t", code=2).stderr
    team.script("coder", implement=[*writes_parts(2), codes("true")])

    assert go_on(world)["header"]["stage"] == 2
    kept = [ref for ref in world.git("for-each-ref", "--format=%(refname)").split() if "/kept/" in ref]
    assert {world.git("show", f"{ref}:part2.py") for ref in kept} == {"old"}


def test_uncommitted_work_and_a_taken_branch_name_stop_it_until_they_are_dealt_with(world, team):
    world.write({"cart.py": "changed\n", "scratch.txt": "not in the plan\n"})
    team.script("alpha", write=drafts(draft(stage(1))))
    plan_it(world, "--uncommitted", "--no-plan-verification")
    world.okstra("approve", "t", "--yes")
    assert "not committed: cart.py" in world.okstra("next", "t", code=2).stderr
    world.git("commit", "-qam", "Mine")
    world.git("branch", "feature/t")
    assert "git branch -m" in world.okstra("next", "t", code=2).stderr
    world.git("branch", "-m", "feature/t", "mine")
    team.script("coder", implement=codes(GOOD))

    world.okstra("next", "t", code=None)

    assert world.git("ls-tree", "--name-only", "feature/t-s1").split() == ["cart.py", "part1.py"]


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
