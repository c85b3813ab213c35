import json
import signal

import pytest

from tests.support.processes import eventually, is_alive
from tests.support.scripted import FAILURE, finds

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]

BATCH = ("batch", "briefs", "--quick", "--no-convergence", "--grouping", "local", "--task-type", "error-analysis")
FOUND = finds("Weight is None")


def write_briefs(world, *names):
    world.write({f"briefs/{name}.md": f"# Failure in {name}\n\n{FAILURE}, in the {name} shop.\n" for name in names})


def outcomes(result):
    return {row["brief"].removeprefix("briefs/").removesuffix(".md"): row["outcome"] for row in result["briefs"]}


def test_a_second_batch_pays_only_for_the_brief_that_was_edited(world, pair):
    write_briefs(world, "east", "west")
    world.write({"briefs/README.md": "Briefs go here.", "briefs/.draft.md": "Not yet.", "briefs/logo.png": b"\0"})
    shown = world.okstra(*BATCH, "briefs/east.md").stdout
    assert "[2/2] briefs/" in shown
    assert shown.count("alpha  alpha:default") == shown.count(".md:\n") == 1
    assert "2 briefs: 2 completed. 4 calls made." in shown
    assert ["briefs/east.md", "completed", "1"] in [line.split() for line in shown.splitlines()]

    world.write({"briefs/west.md": f"# Failure in west\n\n{FAILURE}, and only on Mondays.\n"})
    result = world.json(*BATCH)
    assert [(row["taskKey"], row["skipped"]) for row in result["briefs"]] == [
        ("shop:general:east", True),
        ("shop:general:west", False),
    ]
    assert all(row["record"] for row in result["briefs"])
    gated = world.json(*BATCH, "--fail-on", "info", code=4)
    assert (gated["calls"], [row["exitCode"] for row in gated["briefs"]]) == (0, [4, 4])
    assert ["Mondays" in call.prompt for call in pair.calls()[4:]] == [True, True]


def test_bad_briefs_stop_no_other(world, pair):
    write_briefs(world, "east", "old/east", "west")
    world.write({"briefs/empty.md": "\n"})
    result = world.json(*BATCH, "missing.md", code=1)
    problems = {row["brief"]: row["problem"] for row in result["briefs"] if row["outcome"] == "refused"}
    assert "is empty" in problems.pop("briefs/empty.md")
    assert "same task (east) as briefs/east.md" in problems.pop("briefs/old/east.md")
    assert "Cannot read" in problems.pop("missing.md")
    assert not problems
    assert outcomes(result)["east"] == outcomes(result)["west"] == "completed"


def test_a_folder_without_briefs_is_refused(world):
    (world.root / "briefs").mkdir()
    assert "There is no brief in briefs" in world.okstra(*BATCH, code=2).stderr


def test_one_cap_holds_for_all_briefs_and_the_rest_is_done_later(world, pair):
    write_briefs(world, "east", "north", "west")
    result = world.json(*BATCH, "--max-calls", 3, "--jobs", 1, code=3)
    assert outcomes(result) == {"east": "completed", "north": "waiting", "west": "waiting"}
    assert [row["problem"] for row in result["briefs"]] == [None, "Held back by the cap.", "Held back by the cap."]
    assert len(pair.calls()) == result["calls"] == 3
    assert not (world.root / ".okstra/tasks/general/west").exists()

    assert set(outcomes(world.json(*BATCH, "--max-calls", 3)).values()) == {"completed"}
    assert len(pair.calls()) == 6


def test_jobs_and_a_providers_own_limit_hold_across_briefs(world, agents):
    def counting(name):
        log = world.folder / "inside"
        return FOUND | {"shell": f"echo +{name} >> {log}; sleep 0.2; echo -{name} >> {log}"}

    agents.add("alpha", {"jobs": 1}, analyse=counting("alpha"))
    agents.add("beta", analyse=counting("beta"))
    write_briefs(world, "east", "north", "south", "west")
    world.okstra(*BATCH, "--jobs", 3)
    inside = []
    for line in (world.folder / "inside").read_text().split():
        (inside.append if line[0] == "+" else inside.remove)(line[1:])
        assert len(inside) <= 3
        assert inside.count("alpha") <= 1
    assert len(agents.calls()) == 8


def test_a_usage_limit_pauses_that_provider_only(world, pair):
    pair.script("beta", analyse=[{"exit": 1, "stderr": "You've hit your usage limit."}, FOUND])
    write_briefs(world, "east", "north", "west")
    shown = world.okstra(*BATCH, "--jobs", 1, code=3).stdout
    assert shown.count("beta: Usage limit reached") == 1
    assert (len(pair.calls(worker="alpha")), len(pair.calls(worker="beta"))) == (3, 1)

    world.okstra(*BATCH)
    assert (len(pair.calls(worker="alpha")), len(pair.calls(worker="beta"))) == (3, 4)


def test_wait_goes_on_when_the_limit_resets(world, pair):
    limit = {"exit": 1, "stderr": "You've hit your usage limit. Try again in 1 second."}
    pair.script("beta", analyse=[limit, FOUND])
    write_briefs(world, "east", "west")
    assert set(outcomes(world.json(*BATCH, "--jobs", 1, "--wait")).values()) == {"completed"}
    assert len(pair.calls()) == 5


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_batch_that_was_stopped_goes_on_without_paying_twice(world, pair, stop):
    pair.script("beta", analyse=[FOUND, FOUND | {"sleep": 120}, FOUND])
    write_briefs(world, "east", "north", "west")
    with world.start(*BATCH, "--jobs", 1, "--json") as batch:
        eventually(lambda: len(pair.calls()) == 4, 120)
        batch.send_signal(stop)
        out, _ = batch.communicate()
    if stop == signal.SIGINT:
        assert batch.returncode == 130
        assert outcomes(json.loads(out)) == {"east": "completed", "north": "interrupted", "west": "interrupted"}

    assert set(outcomes(world.json(*BATCH)).values()) == {"completed"}
    assert (len(pair.calls(worker="alpha")), len(pair.calls(worker="beta"))) == (3, 4)


def test_cancel_stops_one_task_and_the_batch_goes_on(world, pair):
    pair.script("beta", analyse=[FOUND | {"sleep": 120}, FOUND])
    write_briefs(world, "east", "west")
    with world.start(*BATCH, "--jobs", 1, "--json") as batch:
        [call] = eventually(lambda: pair.calls(worker="beta"), 120)
        world.okstra("cancel", "east")
        assert not is_alive(call.pid)
        out, _ = batch.communicate()
    assert outcomes(json.loads(out)) == {"east": "interrupted", "west": "completed"}
    assert not list(world.okstra_home.glob("tickets/*"))
