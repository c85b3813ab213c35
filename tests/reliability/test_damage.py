"""What can happen to a run's files and folders, and what `okstra resume` makes of it."""

import json
import resource
import shutil

import pytest

from tests.support.crashing import inhabitants
from tests.support.scripted import ANALYSE, FAILURE, finding, finds, record_of

pytestmark = pytest.mark.slow


def pause(world):
    """A run whose analysers have answered."""
    world.okstra(*ANALYSE, "--max-calls", 2, code=3)


def finish(world, **options):
    record = record_of(world.json("resume", "--max-calls", 99, **options))
    assert [each["standing"] for each in record["crossVerification"]["findings"]] == ["confirmed"]
    return record


def files_no_larger_than(size, world):
    """For okstra. The scripted agents keep logs of their own, so they lift the limit."""
    config, lift = world.okstra_home / "config.toml", """"sh", "-c", 'ulimit -S -f unlimited; exec "$@"', "sh", """
    config.write_text(config.read_text().replace("command = [", f"command = [{lift}"))
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))}


@pytest.mark.parametrize("size", [0, 4_000, 20_000])
def test_a_full_disk_is_told_in_words_and_costs_no_answer(world, pair, size):
    stopped = world.okstra(*ANALYSE, code=None, **files_no_larger_than(size, world))
    assert stopped.returncode in (1, 2)
    assert "File too large" in stopped.stdout + stopped.stderr
    assert inhabitants(world) == []
    if world.json("status").get("outcome"):
        finish(world)
    else:
        world.okstra(*ANALYSE)
    assert len(pair.calls()) == 4


def test_torn_last_lines_lose_nothing(world, pair, quickly):
    pause(world)
    for ledger in world.root.rglob("*.jsonl"):
        ledger.write_bytes(ledger.read_bytes()[:-20])
    finish(world)
    assert len(pair.calls("analyse")) == 2


def test_state_files_that_are_damaged_are_made_again(world, pair, quickly):
    pause(world)
    for state in world.root.rglob("state/*.json"):
        state.write_bytes(b'{"roster": \0\0\xff')
    finish(world)
    assert all(json.loads(state.read_bytes()) for state in world.root.rglob("state/*.json"))
    assert len(pair.calls("analyse")) == 2


@pytest.mark.parametrize("pattern", ["run-manifest-*", "task-manifest.json", "inputs-*"])
def test_a_file_that_cannot_be_made_again_is_named_and_nothing_is_paid(world, pair, quickly, pattern):
    pause(world)
    [path] = world.root.rglob(pattern)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    refused = world.okstra("resume", "--max-calls", 99, code=2)
    assert path.name in refused.stdout + refused.stderr
    assert len(pair.calls()) == 2
    path.write_bytes(whole)
    finish(world)


def test_a_project_can_be_moved_in_mid_run_even_without_its_copies(world, pair, quickly):
    world.write({"notes.md": "Not committed.\n"})
    pause(world)
    old, world.root = world.root, world.root.rename(world.folder / "새 shop")
    for made in world.okstra_home.iterdir():
        shutil.rmtree(made, ignore_errors=True)
    record = finish(world)
    assert len(pair.calls("analyse")) == 2
    assert str(old) not in json.dumps(record)


def test_eight_runs_at_once_in_one_repository(world, pair):
    names = [f"bug-{number}" for number in range(8)]
    for agent in ("alpha", "beta"):
        pair.script(agent, analyse=[finds(finding(f"Cause of {name}")) | {"when": name} for name in names] + [finds()])
    runs = [world.start("run", f"{FAILURE}, {name}", "--task-id", name, "--quick", "--json") for name in names]
    printed = [run.communicate() for run in runs]
    assert [run.returncode for run in runs] == [0] * 8, printed
    titles = [record_of(json.loads(out))["crossVerification"]["findings"][0]["title"] for out, _ in printed]
    assert titles == [f"Cause of {name}" for name in names]
    assert len(world.json("task-list")["tasks"]) == 8
    assert world.git("status", "--porcelain") == ""
