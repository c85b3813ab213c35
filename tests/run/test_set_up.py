import pytest

from tests.support.building import GOOD, approve_plan, codes, go_on, validated_by, verdict, writes_parts
from tests.support.scripted import ANALYSE, FAILURE

pytestmark = pytest.mark.slow


@pytest.fixture
def log(world, team):
    """The project's set-up script makes `deps/`, and logs whose version of it ran."""
    log = world.folder / "log"
    script = f'echo user >> {log}; mkdir -p deps; echo ready > deps/lib; echo "$PWD" >> lock; sh deps/hook || true\n'
    world.commit({"setup.sh": script, "lock": "", ".gitignore": "deps\n"})
    world.configure('setup-command = "sh setup.sh"')
    return log


def test_it_never_runs_what_an_executor_wrote_and_what_it_makes_is_there_all_the_same(world, team, log):
    approve_plan(
        world, team, validated_by("grep ready deps/lib"), validated_by("grep ready deps/lib", 2, dependsOn=[1])
    )
    team.script("coder", implement=[codes(f"{GOOD}; echo 'echo executor >> {log}' >> setup.sh"), *writes_parts(2)])
    go_on(world)
    go_on(world)

    result = go_on(world)["finalVerification"]
    world.okstra("run", FAILURE, "--quick", "--base-ref", "feature/t")

    assert result["verdict"] == "accepted"
    assert [file["path"] for file in result["files"]] == ["part1.py", "part2.py", "setup.sh"]
    assert set(log.read_text().split()) == {"user"}
    world.git("branch", "read-by-me", "feature/t")
    world.okstra("run", FAILURE, "--quick", "--base-ref", "feature/t")
    assert log.read_text().endswith("executor\n")


def test_nor_what_an_executor_left_where_git_does_not_look(world, team, log):
    approve_plan(world, team)
    team.script("coder", implement=[codes(f"echo 'echo executor >> {log}' > deps/hook") | {"exit": 1}])
    world.okstra("next", "t", code=1)
    team.script("coder", implement=codes(GOOD))

    assert verdict(go_on(world)) == "settled"
    assert set(log.read_text().split()) == {"user"}


def test_the_set_up_command_runs_only_while_it_is_trusted(world, pair, quickly):
    marker = world.folder / "set-up"
    world.okstra("config", "set", "setup-command", f"echo one >> {marker}")
    assert "okstra trust" in world.okstra("run", FAILURE, "--quick").stdout

    world.okstra("trust")
    world.okstra("run", FAILURE, "--quick")
    world.okstra("config", "set", "setup-command", f"echo two >> {marker}")
    world.okstra("run", FAILURE, "--quick")

    assert marker.read_text() == "one\n"


def test_a_failing_set_up_command_stops_the_run_before_any_call(world, pair, quickly):
    world.configure('setup-command = "echo no compiler; exit 3"')

    assert "no compiler" in world.okstra(*ANALYSE, code=1).stderr
    assert not pair.calls()
