"""What is refused before anything is created, and which phase a request means."""

import json

import pytest

from tests.support.files import everything_under
from tests.support.scripted import FAILURE

pytestmark = pytest.mark.usefixtures("quickly")


@pytest.mark.parametrize(
    ("args", "files", "words"),
    [
        ([FAILURE, "--workers", "alpha,nobody"], {}, "nobody"),
        (["briefs/none.md"], {}, "There is no file briefs/none.md"),
        (["empty.md"], {"empty.md": " \n"}, "is empty"),
        (["big.md"], {"big.md": "x" * 1_000_001}, "limit of 1 MB"),
        ([""], {}, "is empty"),
        ([], {}, "There is no brief"),
        ([FAILURE], {".okstra/config.toml": "max-calls = = 3"}, "config.toml is not valid TOML"),
        ([FAILURE], {".okstra/config.toml": "max-cals = 3"}, "Did you mean `max-calls`?"),
        ([FAILURE], {".okstra/state.db": ""}, "another program"),
        ([FAILURE], {".okstra/project.json": '{"projectId": "a", "formatVersion": 2}'}, "newer okstra"),
        ([FAILURE, "--task-type", "guessing"], {}, "error-analysis"),
        ([FAILURE, "--max-rounds", "9"], {}, "`max-rounds`"),
        ([FAILURE, "--base-ref", "nowhere"], {}, "nowhere"),
        ([FAILURE, "--path", "../elsewhere"], {}, "outside the project"),
        ([FAILURE, "--max-cost", "5"], {}, "alpha"),
        ([FAILURE, "--no-such-flag"], {}, "--no-such-flag"),
    ],
)
def test_bad_input_is_refused_before_anything_happens(world, pair, args, files, words):
    world.write(files)
    before = everything_under(world.root)

    done = world.okstra("run", *args, "--json", code=2)

    assert words in done.stderr
    assert json.loads(done.stdout) == {
        "outcome": "refused",
        "taskKey": None,
        "record": None,
        "html": None,
        "next": None,
    }
    assert everything_under(world.root) == before
    assert not pair.calls()


def test_with_no_agent_installed_the_message_says_how_to_get_one(world, agents):
    assert "npm install" in world.okstra("run", FAILURE, code=2).stderr


def test_a_repository_with_no_commit_is_refused(world, pair):
    world.git("checkout", "-q", "--orphan", "unborn")

    assert "commit" in world.okstra("run", FAILURE, code=2).stderr
    assert not (world.root / ".okstra").exists()


@pytest.mark.parametrize(
    ("args", "task_type"),
    [
        ([FAILURE], None),
        (["the total comes out empty", "--repro", "false"], "error-analysis"),
    ],
)
def test_the_brief_and_a_repro_command_choose_the_first_phase(world, pair, args, task_type):
    assert world.json("run", *args, "--dry-run")["taskType"] == task_type
