import json
from pathlib import Path

import jsonschema
import pytest

from tests.support.in_process import cli, refusal
from tests.support.scripted import FAILURE


@pytest.mark.slow
def test_a_run_can_be_rendered_anywhere_and_its_files_match_the_schemas(inside, pair):
    record = inside.json("run", FAILURE)["record"]
    markdown = cli("report", "--format", "md").stdout

    assert cli("report", "--output", "out/a.MD").stdout == f"{inside.root}/out/a.MD\n"
    assert Path("out/a.MD").read_text() == markdown == cli("render-final-report", record, "--format", "md").stdout
    assert cli("render-final-report", record, "--output", "-").stdout.startswith("<!doctype html>")
    assert "cannot be written over" in refusal("report", "--output", record)
    assert "cart.py is damaged" in refusal("render-final-report", "cart.py")
    stored = {
        "record": "final-report-*.data.json",
        "run-manifest": "run-manifest-*",
        "task-manifest": "task-manifest.json",
    }
    for name, pattern in stored.items():
        (path,) = inside.root.rglob(pattern)
        jsonschema.validate(json.loads(path.read_text()), json.loads(cli("schema", name).stdout))
