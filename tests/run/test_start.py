import json
import re
from pathlib import Path

import jsonschema
import pytest

from tests.support.files import everything_under
from tests.support.scripted import ANALYSE, CART, FAILURE, finds, record_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]


def test_a_run_leaves_a_record_that_fits_the_published_schema(world, pair):
    result = world.json("run", FAILURE, "--task-group", "Billing", "--task-id", "DEV-1")

    record = record_of(result)
    assert result | {"record": "", "html": ""} == {
        "outcome": "completed",
        "taskKey": "shop:billing:dev-1",
        "record": "",
        "html": "",
        "next": "okstra fix",
    }
    assert "A weight is missing." in Path(result["html"]).read_text()
    assert record["errorAnalysis"]["symptom"] == FAILURE
    assert record["crossVerification"]["findings"][0]["sourceItems"] == ["alpha:F-1", "beta:F-1"]
    assert record["tokenUsage"]["grand"]["costUsd"] is None
    jsonschema.validate(record, json.loads(world.okstra("schema").stdout))


def test_checkpoints_come_in_order_and_the_roster_before_any_call(world, pair):
    out = world.okstra(*ANALYSE).stdout

    assert list(dict.fromkeys(re.findall(r"^PROGRESS: (\S+)", out, re.M))) == [
        *("phase-1-intake", "phase-2-prompts", "phase-3-team-create", "phase-4-dispatch", "phase-5-poll"),
        *("phase-5-collect", "phase-5.5-convergence", "phase-6-synthesis", "phase-7-persist", "phase-7-teardown"),
        "complete",
    ]
    assert out.index("At most 8 calls") < out.index("phase-4-dispatch worker=alpha model=default")
    assert "F-001  confirmed  high  cart.py:2" in out
    assert Path(re.search("final-report=(.*)", out)[1]).exists()
    (log,) = world.root.rglob("events-*")
    numbered = [entry["id"] for entry in map(json.loads, log.read_text().splitlines()) if entry["id"]]
    assert numbered == [f"A-{number:03}" for number in range(1, 9)]


def test_three_analysers_get_one_short_prompt_and_one_round_costs_eight_calls(world, agents):
    for name in ("alpha", "beta", "gamma"):
        agents.add(name, analyse=finds(f"A claim of number {len(name)}{name[0]}"))

    world.okstra(*ANALYSE, "--max-rounds", 1)

    (prompt,) = {call.prompt for call in agents.calls("analyse")}
    assert len(prompt.encode()) < 4000
    assert len(agents.calls()) == 8
    assert all(len(call.prompt.encode()) < 4000 for call in agents.calls("vote"))


def test_workers_see_uncommitted_work_and_the_checkout_stays_as_it_was(world, pair):
    world.write({"cart.py": CART + "# edited\n", "new.py": "fresh\n"})
    world.git("add", "new.py")
    pair.script("alpha", analyse=finds() | {"shell": f"cat cart.py new.py > {world.folder}/seen"})
    status = world.git("status", "--porcelain")
    before = everything_under(world.root)

    world.okstra("run", FAILURE, "--quick")

    assert (world.folder / "seen").read_text() == CART + "# edited\nfresh\n"
    assert {p: b for p, b in everything_under(world.root).items() if ".okstra" not in p.parts} == before
    assert world.git("status", "--porcelain") == status


@pytest.mark.parametrize(
    ("flags", "seen", "warned"),
    [([], "second", True), (["--uncommitted"], "dirty", False), (["--base-ref", "HEAD~"], "first", None)],
)
def test_a_brief_sees_the_commit_that_was_asked_for(world, pair, flags, seen, warned):
    world.commit({"brief.md": FAILURE, "state": "first"})
    world.commit({"state": "second"})
    world.write({"state": "dirty"})
    pair.script("alpha", analyse=finds() | {"shell": f"cp state {world.folder}/seen"})

    out = world.okstra("run", "brief.md", "--quick", *flags).stdout

    assert (world.folder / "seen").read_text() == seen
    assert warned is None or ("do not see 1 changed file" in out) == warned


def test_a_brief_that_is_not_committed_is_not_among_the_unseen_files(world, pair):
    world.write({"notes/brief.md": FAILURE})
    assert "do not see" not in world.okstra("run", "notes/brief.md", "--dry-run").stdout

    world.write({"notes/other.md": "unseen"})
    assert "do not see 1 changed file" in world.okstra("run", "notes/brief.md", "--quick").stdout


def test_a_brief_comes_whole_from_standard_input(world, pair):
    brief = FAILURE + "\n" + "0123456789\n" * 80_000

    world.okstra("run", "-", "--quick", stdin=brief)

    assert brief in pair.calls("analyse")[0].prompt


def test_a_dry_run_shows_the_real_prompt_and_a_phase_run_again_starts_afresh(world, pair):
    world.write({"cart.py": CART + "# edited\n"})
    before = everything_under(world.folder)

    out = world.okstra(*ANALYSE, "--dry-run").stdout

    assert everything_under(world.folder) == before
    assert "At most 8 calls" in out
    runs = [world.json("run", FAILURE, "--task-type", "error-analysis") for _ in range(2)]
    assert [record_of(run)["header"]["seq"] for run in runs] == [1, 2]
    assert [call.prompt in out for call in pair.calls("analyse")] == [True] * 4


def test_a_quick_run_has_one_round_and_no_writer(world, pair):
    pair.script("beta", analyse=finds("Another claim"))

    record = record_of(world.json("run", FAILURE, "--quick"))

    assert "errorAnalysis" not in record
    assert record["crossVerification"]["round2SkippedReason"] == "max-rounds-1"
    assert not pair.calls("write")
    assert "leads to no next phase" in world.okstra("next", code=2).stderr


def test_neither_a_worker_nor_a_link_that_came_with_the_repository_can_make_a_run_write(world, pair):
    world.okstra(*ANALYSE, "--quick")
    assert "own workers" in world.okstra(*ANALYSE, env=pair.calls()[0].env, code=2).stderr

    (world.root / ".okstra/tasks/planted").symlink_to(world.home)
    world.git("add", "-f", ".okstra/tasks/planted")
    assert "is a link" in world.okstra(*ANALYSE, "--task-group", "planted", code=2).stderr
