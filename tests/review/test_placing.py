import difflib

import pytest

from okstra.crosscheck.evidence import Evidence, EvidenceStatus
from okstra.crosscheck.findings import Finding, Fix, Standing
from okstra.review.placing import PullDiff
from okstra.workspace.forges import FileDiff

BASE = "".join(f"line {number}\n" for number in range(1, 31))
HEAD = BASE.replace("line 5\n", "five\nand more\n").replace("line 20\n", "")


def patch(before, after, path="a.py"):
    return "".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True), f"a/{path}", f"b/{path}"))


DIFF = PullDiff([FileDiff("app/a.py", "app/a.py", patch(BASE, HEAD).split("\n", 2)[2])], "app/")


def found(**fields):
    return Finding.model_construct(standing=Standing.CONFIRMED, **fields)


@pytest.mark.parametrize(
    ("place", "lines"),
    [
        ({"line": 5, "end_line": 6}, (5, 6, False, None)),
        ({"line": 6, "end_line": 14}, (6, 9, False, 8)),
        ({"line": 20, "side": "base"}, (20, 20, True, None)),
        ({"line": 13}, None),
        ({}, None),
    ],
)
def test_a_finding_stands_on_those_of_its_lines_that_one_hunk_shows(place, lines):
    cited = DIFF.cited(found(evidence=[Evidence(path="a.py", status=EvidenceStatus.UNQUOTED, **place)]))

    assert (cited and cited[1:]) == lines


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("five\n", "@five\n\tsix\n"),
        ("five\nand more\nline 6\n", "5\nand more\n6\n"),
        ("and more\n", "and more\nstill more\n"),
        ("five\n", ""),
    ],
)
def test_accepting_a_suggestion_makes_the_patched_file(old, new):
    mended, head = HEAD.replace(old, new), HEAD.splitlines(True)

    lines, text = DIFF.suggestion(found(fix=Fix(patch=patch(HEAD, mended), verified=True)))

    assert "".join([*head[: lines.first - 1], text, *head[lines.last :]]) == mended


@pytest.mark.parametrize(
    "diff",
    [
        *(patch(HEAD, HEAD.replace("five", text)) for text in ("```", "/merge", "\u202e5", "[redacted]", "")),
        patch(HEAD, HEAD.replace("line 8\nline 9\n", "8\n9\n")),
        patch(HEAD, HEAD.replace("five", "5").replace("line 21", "21")),
        patch(HEAD, HEAD.replace("five", "5")) + patch("", "new\n", "b.py"),
        patch(BASE, BASE.replace("line 5", "5")),
    ],
)
def test_a_patch_that_one_click_would_not_apply_exactly_is_no_suggestion(diff):
    assert DIFF.suggestion(found(fix=Fix(patch=diff, verified=True))) is None


def test_an_unverified_patch_is_no_suggestion():
    assert DIFF.suggestion(found(fix=Fix(patch=patch(HEAD, HEAD.replace("five", "5"))))) is None
