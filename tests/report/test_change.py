"""The diff in a report."""

import pytest

from okstra.agents.redaction import Redactor
from okstra.model.diff import FileChange
from okstra.model.patch import KEPT_LINES, for_the_record
from okstra.model.settings import Settings
from okstra.report.html import render_html
from okstra.report.markdown import render_markdown
from okstra.report.sections.change import diff_of
from tests.support.records import cited, finding, record

HEADER = "--- a/cart.py\n+++ b/cart.py\n"
PATCH = HEADER + "@@ -7,4 +7,3 @@\n def total():\n-    check()\n--- a comment\n+    pay()\n     done()\n"
CART = FileChange(path="cart.py", status="modified", added=1, removed=2, patch=PATCH)


def added(path, count):
    patch = f"@@ -0,0 +1,{count} @@\n" + "".join(f"+line_{n} = 1\n" for n in range(1, count + 1))
    return FileChange(path=path, status="added", added=count, patch=patch)


def shown(files, *findings):
    return record(), diff_of(files, record(findings).cross_verification.findings)


def test_findings_stand_under_their_lines_on_either_side(read):
    gone = finding(1, evidence=[cited(path="cart.py", line=8, side="base")])
    new = finding(2, "disputed", evidence=[cited(path="cart.py", line=8)])
    refuted = finding(3, "refuted", evidence=[cited(path="cart.py", line=7)])

    text = read(*shown([CART], gone, new, refuted)).text

    assert "- check() F-001 medium severity Claim number 1. --- a comment + pay() F-002" in text
    assert "disputed Claim number 2. done()" in text
    assert "F-003" not in text


def test_lines_are_numbered_and_highlighted():
    page = render_html(*shown([CART]))

    assert '<span data-line="7"> <span class="k">def</span>' in page
    assert '<del data-line="8">-    check()' in page
    assert '<ins data-line="8">+    pay()' in page


def test_a_large_file_is_folded_and_names_its_findings():
    blocks = shown([added("big.py", 400), CART], finding(evidence=[cited(path="big.py", line=9000)]))

    assert [block.folded for block in blocks[1]] == [True, False]
    assert "<summary><code>big.py</code> added +400 −0 <code>F-001</code></summary>" in render_markdown(*blocks)


def test_markdown_says_what_it_has_no_room_for():
    assert "`big.py` added +3,000 −0 (too long for Markdown" in render_markdown(*shown([added("big.py", 3000)]))


def test_past_the_limit_the_largest_file_is_cut_with_a_word(read):
    big, small = for_the_record([added("big.txt", KEPT_LINES + 100), CART])

    assert small == CART
    assert big.patch.count("\n") + small.patch.count("\n") == KEPT_LINES
    assert "the report lacks 109 changed lines" in read(*shown([big, small])).text


def test_no_line_is_kept_in_part():
    (kept,) = for_the_record([FileChange(path="a", status="added", patch=f"@@ -0,0 +1 @@\n+{'x' * 4_000_000}\n")])

    assert kept.patch == "@@ -0,0 +1 @@\n"


@pytest.mark.parametrize(("change", "says_so"), [({"added": 3}, True), ({"left_out": "binary"}, False)])
def test_a_record_without_its_diff_says_so(read, change, says_so):
    text = read(*shown([FileChange(path="old.py", status="modified", **change)])).text

    assert "old.py modified" in text
    assert ("before Okstra kept the diff" in text) is says_so


def test_a_secret_of_several_lines_is_struck_from_a_diff(monkeypatch):
    monkeypatch.setenv("DEPLOY_KEY", "first-half-of-it\nsecond-half-of-it")
    change = FileChange(path="a", status="added", patch="@@ -0,0 +1,2 @@\n+first-half-of-it\n+second-half-of-it\n")

    assert Redactor(Settings()).model(change).patch == "@@ -0,0 +1,2 @@\n+[redacted]\n"


def test_files_with_findings_come_first():
    files = [FileChange(path=path, status="added", patch="@@ -0,0 +1 @@\n+a\n") for path in ("a.md", "b.md", "c.py")]
    blocks = diff_of(files, record([finding(evidence=[cited(path="c.py")])]).cross_verification.in_view)
    assert [block.caption[0].text for block in blocks] == ["c.py", "a.md", "b.md"]
