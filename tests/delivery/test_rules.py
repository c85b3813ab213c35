import pytest

from okstra.delivery.rules import flags_of
from okstra.model.base import replace
from okstra.model.diff import FileChange
from tests.support.building import changing
from tests.support.plans import stage

PLANNED = FileChange(path="part1.py", status="added")


@pytest.mark.parametrize(
    ("path", "status", "hunk", "kind"),
    [
        ("part1.py", "added", "+x", None),
        ("latest.py", "modified", "-assert x", "outside-plan"),
        ("tests/test_new.py", "added", "+assert x", "outside-plan"),
        ("tests/test_a.py", "modified", "+    assert more()", "edited-test"),
        ("tests/test_a.py", "modified", "-assert x\n+    assert x", "edited-test"),
        ("tests/test_a.py", "modified", "-assert x == 1\n+assert True", "weakened-test"),
        ("tests/test_a.py", "modified", "-assert x\n+# assert x", "weakened-test"),
        ("tests/test_a.py", "modified", "+@pytest.mark.skip", "weakened-test"),
        ("tests/test_a.py", "modified", "+    return", "weakened-test"),
        ("tests/test_a.py", "modified", "-assert x\n@@ -9 +9 @@\n+y", "weakened-test"),
        ("tests/test_a.py", "modified", "+# Never skip this.", "edited-test"),
        ("src/cart.spec.ts", "modified", "-expect(total).toBe(1)", "weakened-test"),
        ("cart_test.go", "deleted", "", "weakened-test"),
        ("src/CartTest.java", "modified", "+@Disabled", "weakened-test"),
    ],
)
def test_each_unexpected_change_is_flagged_for_what_it_is(path, status, hunk, kind):
    change = FileChange(path=path, status=status, patch=f"--- a\n+++ b\n@@ -1 +1 @@\n{hunk}\n")

    assert [flag.kind for flag in flags_of(stage(1), [change, PLANNED])] == ([kind] if kind else [])


def test_a_weakened_test_blocks_unless_the_plan_names_it():
    planned = replace(
        stage(1), steps=[replace(stage(1).steps[0], files=[replace(stage(1).files[0], path="test_a.py")])]
    )
    change = FileChange(path="moved.txt", old_path="test_a.py", status="renamed")

    assert [flags_of(each, [change])[0].blocks for each in (stage(1), planned)] == [True, False]


@pytest.mark.parametrize(
    ("hunk", "kinds"),
    [
        ("+def test_nan():\n+    assert refused(nan)", []),
        ("-from math import inf\n+from math import inf, nan\n+assert refused(nan)", []),
        ("-    (1, 2),\n+    (1, 3),", ["edited-test"]),
    ],
)
def test_adding_to_a_test_that_the_plan_names_is_no_flag(hunk, kinds):
    change = FileChange(path="test_a.py", status="modified", patch=f"--- a\n+++ b\n@@ -1 +1 @@\n{hunk}\n")

    assert [flag.kind for flag in flags_of(changing("test_a.py", "true"), [change])] == kinds


def test_a_planned_file_that_is_not_in_the_commit_is_flagged():
    other = FileChange(path="other.py", status="added")

    assert [(flag.kind, flag.path, flag.planned) for flag in flags_of(stage(1), [other])] == [
        ("outside-plan", "other.py", False),
        ("not-created", "part1.py", True),
    ]
