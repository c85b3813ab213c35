import json
from pathlib import Path

import jsonschema
import pytest

from tests.support.in_process import cli, refusal
from tests.support.scripted import ANALYSE, CRASH, FAILURE

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]


def test_a_run_that_stopped_short_of_its_report_is_named_rather_than_bought_again(world, pair):
    world.okstra(*ANALYSE, "--task-id", "t", "--max-calls", "1", code=3)

    assert "`okstra status t` shows why" in world.okstra("report", code=2).stderr
    assert "No review has a report yet" in world.okstra("dismiss", "F-001", "--why", "Fine", code=2).stderr


def test_an_earlier_report_never_passes_for_that_of_a_run_that_failed(world, pair):
    world.okstra("run", FAILURE, "--task-id", "t")
    assert world.okstra("report").stderr == ""
    pair.script("alpha", write=CRASH)
    world.okstra("run", "--task-key", "t", "--task-type", "error-analysis", code=1)

    for task in ([], ["t"]):
        shown = world.okstra("report", *task, "--format", "sarif")
        assert "an earlier run. The latest (t, error-analysis 2: failed) has none." in shown.stderr
        assert json.loads(shown.stdout)["version"] == "2.1.0"


def test_a_run_can_be_rendered_anywhere_and_its_files_match_the_schemas(inside, pair):
    record = inside.json("run", FAILURE)["record"]
    markdown = cli("report", "--format", "md").stdout

    assert cli("report", "--output", "out/a.MD").stdout == f"{inside.root}/out/a.MD\n"
    assert Path("out/a.MD").read_text() == markdown == cli("render-final-report", record, "--format", "md").stdout
    assert cli("render-final-report", record, "--output", "-").stdout.startswith("<!doctype html>")
    assert "cannot be written over" in refusal("report", "--output", record)
    assert "cart.py is damaged" in refusal("render-final-report", "cart.py")
    inside.write({"edited.json": json.dumps(json.loads(Path(record).read_bytes()) | {"errorAnalysis": {}})})
    assert "was edited or damaged (symptom: Field required)" in refusal("render-final-report", "edited.json")
    stored = {
        "record": "final-report-*.data.json",
        "run-manifest": "run-manifest-*",
        "task-manifest": "task-manifest.json",
    }
    for name, pattern in stored.items():
        (path,) = inside.root.rglob(pattern)
        jsonschema.validate(json.loads(path.read_text()), json.loads(cli("schema", name).stdout))
