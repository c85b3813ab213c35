import difflib

import pytest

from okstra.model.diff import FileChange
from okstra.review.records import ReviewHistory, ReviewInputs, Seen, Target
from okstra.review.rules.seen import file_digest, find_news

TARGET = Target(mode="branch", label="", branch=None, base_commit="", head_commit="", folder="")
BASE = "".join(f"def f{number}():\n    start()\n    stop()\n\n" for number in range(9))
GUARDED = BASE.replace("f1():\n    start()\n", "f1():\n    start()\n    guard()\n")
LOGGED = GUARDED.replace("f7():\n", "f7():\n    log()\n")


class Files(dict):
    text = dict.get


def news(*reviews):
    """What is new in the last of several reviews of one file, each given as its text before and after."""
    files = []
    for before, after in reviews:
        lines = difflib.unified_diff(before.splitlines(True), after.splitlines(True), "a/f", "b/f", n=5)
        change = FileChange(path="f", status="modified", patch="diff --git a/f b/f\n" + "".join(lines))
        given = ReviewInputs(
            target=TARGET,
            changes=[change] * (before != after),
            earlier=ReviewHistory(seen=Seen(files=files)),
            digests={"f": file_digest(Files(f=after), "f")},
        )
        found = find_news(given, Files(f=before), instructions=str, quick=False, last_changes=list)
        files = found.files
    rows = (row for change in found.changes for row in change.patch.splitlines()[3:])
    return [row[0] + row[1:].strip() for row in rows if row[0] in "+-"], bool(found.taken_back)


@pytest.mark.parametrize(
    ("reviews", "new", "taken_back"),
    [
        ([(BASE, GUARDED), (BASE, GUARDED)], [], False),
        ([(BASE, GUARDED), (BASE, LOGGED)], ["+log()"], False),
        ([(BASE, GUARDED), (f"import os\n{BASE}", f"import os\n{GUARDED}")], [], False),
        ([(BASE, GUARDED), (GUARDED, LOGGED)], ["+log()"], False),
        ([(BASE, GUARDED), (GUARDED, LOGGED), (BASE, LOGGED)], [], False),
        ([(GUARDED, LOGGED), (BASE, LOGGED)], ["+guard()"], False),
        ([(BASE, LOGGED), (BASE, GUARDED)], ["+guard()"], True),
        ([(BASE, GUARDED), (BASE, BASE)], [], True),
        ([(BASE, GUARDED), (GUARDED, BASE), (BASE, GUARDED)], ["+guard()"], False),
        ([(BASE, GUARDED), (BASE, GUARDED.replace("    guard", "guard"))], ["+guard()"], True),
        (
            [(BASE, GUARDED), (BASE, BASE.replace("f5():\n    start()\n", "f5():\n    start()\n    guard()\n"))],
            ["+guard()"],
            False,
        ),
    ],
)
def test_only_what_nobody_saw_is_new(reviews, new, taken_back):
    assert news(*reviews) == (new, taken_back)
