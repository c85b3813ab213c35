import json
import subprocess
import sys
from pathlib import Path

import pytest

from okstra.app.review.outside import read_findings
from okstra.model.errors import Refused
from tests.support.reviews import both, reviewed
from tests.support.scripted import REFUTE, finds, votes

pytestmark = pytest.mark.slow


def test_real_sarif_is_judged_and_gives_no_support(world, reviewers):
    world.commit({"unused.py": "import os\nprint(nothing)\n"})
    ruff = [Path(sys.executable).with_name("ruff"), "check", "--isolated", "--no-cache", "--select=F401,F821"]
    sarif = subprocess.run([*ruff, "--output-format=sarif", "unused.py"], cwd=world.root, capture_output=True).stdout
    (world.folder / "ruff.sarif").write_bytes(sarif)
    both(reviewers, analyse=finds(), vote=votes(unused=REFUTE))

    findings = reviewed(world, "feature", "--findings", world.folder / "ruff.sarif")["crossVerification"]["findings"]

    assert [(each["standing"], each["evidence"][0]["path"], each["evidence"][0]["line"]) for each in findings] == [
        ("confirmed", "unused.py", 2),
        ("refuted", "unused.py", 1),
    ]
    assert {vote["worker"] for each in findings for vote in each["votes"]} == {"alpha", "beta"}


def test_the_empty_list_of_a_tool_that_failed_is_no_clean_result(tmp_path):
    def read(results, succeeded):
        run = {"results": results, "invocations": [{"executionSuccessful": succeeded}]}
        (path := tmp_path / "tool.sarif").write_text(json.dumps({"runs": [run]}))
        return read_findings(path, tmp_path)

    assert (len(read([], True)), len(read([{"ruleId": "E1"}], False))) == (0, 1)
    with pytest.raises(Refused, match="its tool failed"):
        read([], False)
