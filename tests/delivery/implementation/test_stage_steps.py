import json
import subprocess
import sys

import pytest

from tests.support.building import (
    GOOD,
    TAG,
    approve_plan,
    checkout,
    codes,
    files_on,
    go_on,
    kept_refs,
    validated_by,
    verdict,
    writes_parts,
)
from tests.support.plans import stage
from tests.support.processes import eventually
from tests.support.scripted import finds, record_of
from tests.support.world import World

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("command", "words"), [("no-such-tool", "was not found"), ("sleep 60", "time limit of 1 s")])
def test_a_command_that_cannot_run_is_named_and_costs_no_fix_round(world, team, command, words):
    approve_plan(world, team, validated_by(command))

    done = world.okstra("next", "t", env={"OKSTRA_COMMAND_TIMEOUT": "1"}, code=1)

    assert (words in done.stderr, "okstra resume t" in done.stdout) == (True, True)
    assert (len(team.calls("implement")), world.git("show", "feature/t-s1:part1.py")) == (1, "print(1)")


def test_a_setting_that_is_mended_counts_on_resuming_and_the_base_is_tried_again(world, team):
    approve_plan(world, team, validated_by("tools/check"))
    team.script("coder", implement=[codes(f"{GOOD}; echo broken >> cart.py"), codes("sed -i /broken/d cart.py")])
    world.write({"tools/check": "#!/bin/sh\n! grep broken cart.py\n"})
    (world.root / "tools/check").chmod(0o755)
    assert "worktree-sync" in world.okstra("next", "t", code=1).stderr

    world.configure('worktree-sync = "tools"')

    record = go_on(world)

    assert (verdict(record), len(team.calls("implement"))) == ("settled", 2)
    assert record["implementation"]["rounds"][0]["blockers"] == ["`tools/check` did not pass. It exited with 1."]


def test_validation_cannot_reach_outside_and_what_it_leaves_is_not_committed(world, team):
    approve_plan(world, team, validated_by(f'touch junk; touch {world.root}/escaped; test -z "$OPENAI_API_KEY"'))

    world.okstra("next", "t", env={"OPENAI_API_KEY": "sk-dummy-0123456789"})

    assert files_on(world, TAG) == ["cart.py", "part1.py"]
    assert not (world.root / "escaped").exists()


def worktree_of(world):
    return world.okstra_home / "worktrees/shop/general/t-stage-1"


def caveats_of(record):
    return " ".join(caveat["text"] for caveat in record["caveats"])


def test_what_the_user_writes_during_validation_and_verification_stays_where_it_is(world, team):
    approve_plan(
        world, team, validated_by("test ! -e part1.py || { touch begun; until [ -e go ]; do sleep .05; done; }")
    )
    top = worktree_of(world)
    team.script("alpha", analyse=finds() | {"shell": f"echo later > {top}/later.txt"})

    with world.start("next", "t", "--json") as process:
        eventually(lambda: list(top.parent.glob("*/begun")))
        (top / "notes.txt").write_text("mine")
        (top / "cart.py").write_text("edited")
        next(top.parent.glob("*/begun")).with_name("go").touch()
        record = record_of(json.loads(process.communicate()[0]))

    assert (verdict(record), files_on(world, TAG)) == ("settled", ["cart.py", "part1.py"])
    assert f"{top}: cart.py, later.txt, notes.txt" in caveats_of(record)
    assert "was kept" in world.okstra("integrate-stages", "t").stdout
    assert [(top / name).read_text() for name in ("notes.txt", "cart.py", "later.txt")] == ["mine", "edited", "later\n"]


def test_a_repository_that_the_executor_made_survives_a_fix_round_and_is_flagged(world, team):
    approve_plan(world, team, validated_by("test -e part1.py"))
    team.script("coder", implement=[codes("git init -q lib; echo x > lib/x; echo 2 >> cart.py"), codes(GOOD)])

    record = go_on(world)
    world.okstra("integrate-stages", "t")
    world.okstra("clean", "--yes")

    assert "`lib/` is a git repository of its own" in caveats_of(record)
    assert (worktree_of(world) / "lib/x").read_text() == "x\n"


def test_python_and_node_find_their_dependencies_and_the_worktrees_code(world, team):
    world.provide("node")
    world.commit({".gitignore": ".venv\nnode_modules\n", "src/shop/__init__.py": "", "index.js": "module.exports = 0"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", world.root / ".venv"], check=True)
    next(world.root.glob(".venv/lib/*/site-packages")).joinpath("shop.pth").write_text(f"{world.root}/src\n")
    world.write({"node_modules/one/index.js": "module.exports = 1\n"})
    world.configure('worktree-sync = [".venv", "node_modules"]')
    python = ".venv/bin/python -c 'import shop; assert shop.NEW'"
    approve_plan(world, team, validated_by(f"""{python} && node -e 'process.exit(require("./index") - 1)'"""))
    edits = """echo 'NEW = 1' > src/shop/__init__.py; echo 'module.exports = require("one")' > index.js"""
    team.script("coder", implement=codes(f"{GOOD}; {edits}"))

    assert go_on(world)["implementation"]["tag"] == TAG


def test_a_generated_version_module_serves_the_stage_and_is_neither_committed_nor_in_the_way(world, team):
    world.commit({".gitignore": "_version.py\n"})
    world.write({"_version.py": ""})
    approve_plan(world, team, validated_by("python3 -c 'import _version'"))
    team.script("coder", implement=codes(f"cat _version.py && {GOOD}"))

    assert verdict(go_on(world)) == "settled"
    assert files_on(world, TAG) == [".gitignore", "cart.py", "part1.py"]
    world.okstra("integrate-stages", "t")
    assert not list(world.okstra_home.glob("worktrees/*/*/*-stage-1"))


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

    (kept,) = kept_refs(world)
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

    World.okstra(world, "next", "t", "--until", "final-verification", code=-9)  # as a process of its own

    assert verdict(go_on(world, "--until", "final-verification")) == "accepted"
    assert files_on(world, "feature/t") == ["cart.py", "part1.py", "part2.py"]
    assert (len(team.calls("implement")), checkout(world)) == (2, before)
