"""Checks, their runs and patches, in every view."""

import json
import subprocess

import pytest

from okstra.cli.result_screen import show_result
from okstra.report.sarif import render_sarif
from okstra.run.results import RunResult
from tests.report.reading import read_html, read_markdown
from tests.support.records import finding, record, vote

PATCH = "--- a/cart.py\n+++ b/cart.py\n@@ -1,2 +1,2 @@\n keep()\n-wrong()\n+right()\n"
PROOF = {
    "status": "reproduced",
    "script": {"command": ["python3", "check.py"]},
    "runs": {"code": 1, "base": 0, "fixed": 0},
}


def proved(standing="confirmed", patch=PATCH, verified=True, **more):
    fix = {"patch": patch, "verified": verified, "reason": None if verified else "The check still fails."}
    return record([finding(1, standing, proof=PROOF, fix=fix, **more)])


def sarif_results(made):
    return json.loads(render_sarif(made))["runs"][0]["results"]


@pytest.fixture(params=["html", "markdown", "terminal", "sarif"])
def view(request, capsys):
    def terminal(made):
        show_result(RunResult(outcome=made.outcome, exit_code=0, task_key="a", next="okstra next", record=made))
        return " ".join(capsys.readouterr().out.split())

    return {
        "html": lambda made: read_html(made).text,
        "markdown": lambda made: read_markdown(made).text,
        "terminal": terminal,
        "sarif": render_sarif,
    }[request.param]


def test_a_proved_finding_shows_its_check_its_runs_and_its_patch(view):
    text = view(proved()).lower()

    assert all(words in text for words in ("python3 check.py", "brought in by this change", "right()"))
    assert "passes with the patch" in text or "with the patch: passes" in text
    assert "not verified" not in text


def test_a_patch_that_is_not_verified_says_why(view):
    text = view(proved(verified=False))

    assert "not verified" in text
    assert "The check still fails." in text
    assert not [words for words in ("patch verified", "Verified patch", "fixes") if words in text]


def test_a_refuted_finding_never_reads_as_proved(view):
    text = view(proved("refuted", evidence=[])).lower()

    assert not [words for words in ("reproduced", "verified", "brought in") if words in text]


def test_a_correction_stands_with_its_finding(view):
    assert "Only on Sundays." in view(proved(votes=[vote("codex", correction="Only on Sundays.")]))


@pytest.mark.parametrize("lost", ["[redacted]", "\ufffd"])
def test_a_patch_that_has_lost_something_is_no_fix_to_apply(lost):
    assert "fixes" not in sarif_results(proved(patch=PATCH.replace("right", lost)))[0]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a\nb\nc\n", "a\nB\nc\nd\n"),
        ("a\nb\n", "0\na\n"),
        ("a\n😀b", "a\nc"),
        ("a", "a\nb\n"),
        ("a\r\nb\r\n", "a\r\nc\r\n"),
        ("", "a\n"),
        ("-- a\n" + "x\n" * 20 + "b\n", "++ a\n" + "x\n" * 20),
    ],
)
def test_a_sarif_fix_makes_exactly_the_patched_file(tmp_path, before, after):
    for side, text in (("a", before), ("b", after)):
        (tmp_path / side).mkdir()
        (tmp_path / side / "ü x.py").write_bytes(text.encode())
    command = ["git", "diff", "--no-index", "--no-prefix", "--no-color", "--no-ext-diff", "a", "b"]
    patch = subprocess.run(command, cwd=tmp_path, capture_output=True).stdout.decode()

    (change,) = sarif_results(proved(patch=patch))[0]["fixes"][0]["artifactChanges"]

    def offset(line, column):
        return len("".join(before.splitlines(True)[: line - 1]).encode("utf-16-le")) + 2 * (column - 1)

    content = before.encode("utf-16-le")
    for each in reversed(change["replacements"]):
        start, end = (
            offset(*(each["deletedRegion"][at + key] for key in ("Line", "Column"))) for at in ("start", "end")
        )
        content = content[:start] + each["insertedContent"]["text"].encode("utf-16-le") + content[end:]
    assert content.decode("utf-16-le") == after
    assert change["artifactLocation"]["uri"] == "%C3%BC%20x.py"
