"""What the last screen, the listings and --json say of how a run ended."""

import json

import pytest

from tests.support.phases import WORDS, point
from tests.support.scripted import ANALYSE, CART, CRASH, FAILURE, record_of, writes

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]


def test_a_review_that_fails_its_gate_never_reads_as_done(world, pair):
    world.write({"cart.py": f"{CART}# changed\n"})

    ended = world.okstra("review", "--quick", "--fail-on", "high", code=4).stdout
    status = world.okstra("status").stdout

    assert all("okstra fix" in screen for screen in (ended, status))
    assert "code-review 1: needs attention" in status
    assert world.json("status")["verdict"] == "changes-needed"


def test_a_lost_analyser_shows_in_every_listing(world, pair):
    pair.add("gamma", analyse=CRASH)
    world.okstra("run", FAILURE, "--quick")

    assert all("completed with failures" in world.okstra(name).stdout for name in ("status", "task-list", "task-show"))
    assert world.json("status")["failedCalls"] == 1


def test_status_names_every_path_of_a_hand_off(world, pair):
    world.configure('[providers.host]\nrunner = "native-session"')
    asked = world.okstra(*ANALYSE, "--workers", "alpha,host", code=3).stderr

    paths = {word for word in asked.split() if word.startswith("/")}

    assert (len(paths), paths - set(world.okstra("status").stdout.split())) == (4, set())


def test_json_is_printed_even_when_the_system_refuses(world):
    (world.root / ".okstra/project.json").mkdir(parents=True)

    with world.start("resume", "--json") as okstra:
        out, err = okstra.communicate()

    assert (okstra.returncode, json.loads(out)["outcome"], "Is a directory" in err) == (1, "failed", True)


def test_the_report_of_a_side_track_leads_back_to_the_task(world, pair):
    pair.script("alpha", write=[writes(), {"answer": WORDS | {"answer": [point("F-001")]}}])
    world.okstra("run", FAILURE, "--task-id", "t")

    aside = world.json("run", "how is shipping priced?", "--task-key", "t", "--task-type", "question")

    assert aside["next"] == record_of(aside)["finalVerdict"]["nextStep"] == "okstra next t"
    world.okstra("run-audit")
