"""Text from models and repositories stays text, and still reads well."""

import re
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from okstra.model.diff import FileChange
from okstra.report.blocks import (
    Badge,
    BlockQuote,
    Code,
    CodeListing,
    Facts,
    Graph,
    Mono,
    Node,
    Paragraph,
    Ref,
    Section,
    Table,
    Verbatim,
)
from okstra.report.html import render_html
from okstra.report.markdown import render_markdown
from okstra.report.sections.change import diff_of
from tests.report.reading import read_html, read_markdown
from tests.support.records import cited, finding, question, record, vote

MARKUP = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "</code></pre></style><!--",
    "[link](https://example.invalid) ![image](//example.invalid/x.png)",
    "[label]: /somewhere",
    "**bold** _slanted_ ~~struck~~ __init__ a*b*c",
    "# heading #",
    "> quoted",
    "a | b \\| c",
    "===",
    "---",
    "~~~",
    "&amp; &#60; \\",
]
PIECES = [
    *MARKUP,
    "`",
    "``",
    "```",
    "\n",
    "\n\n",
    "\r",
    " ",
    "    ",
    "\t",
    "- ",
    "1. ",
    "|",
    "\\",
    "x",
    "\x1b[31m",
    "@a",
]
FORBIDDEN = {"img", "iframe", "em", "s", "hr", "h1", "h2", "h3", "table", "tr", "td", "script", "blockquote", "a"}


def everywhere(text):
    excerpt = {"first_line": 1, "lines": [text]}
    evidence = [cited(path=f"{text}.py", excerpt=excerpt), cited("missing", f"x{text}", quote=text)]
    said = f"x{text}"
    raised = finding(title=said, detail=text, evidence=evidence, votes=[vote(said, explanation=text)])
    made = record(
        [raised],
        header={"title": said, "task_key": said},
        verdict={"headline": text + "x", "next_step": said, "verdict_token": said},
        human_summary=text,
        caveats=[{"kind": "any", "text": text + "x"}],
        clarification_items=[question(statement=said, options=[{"id": said, "label": text, "effect": text}])],
        repro={"command": text, "exit_code": 1, "output": text},
    )
    cells = [text, Mono(text), Verbatim(text), [Mono(text), text, Badge(text, "bad")]]
    graph = Graph(text, [Node(said, text)], [])
    return made, [
        Table(["A", "B", "C", "D"], [cells]),
        BlockQuote(said),
        Code(text, text),
        Facts([("A", text)]),
        graph,
        *diff_of([FileChange(path=f"{said}.py", status="added", patch=f"@@ -0,0 +1 @@\n+{text}\n")]),
        Section("A", [Section(said, [BlockQuote(said)], folded=True)]),
    ]


def structure(reading):
    return [name for name, _ in reading.tags if name in FORBIDDEN]


@cache
def plain_structure(read):
    return structure(read(*everywhere("plain")))


@pytest.mark.parametrize("text", MARKUP)
def test_markup_is_shown_as_it_was_written(read, text):
    assert structure(read(*everywhere(text))) == plain_structure(read)
    assert f"before {text} after" in read(record(), [Paragraph("before"), Paragraph(text), Paragraph("after")]).text
    assert f"Head {text}" in read(record(), [Table(["Head"], [[text]])]).text


@settings(max_examples=40)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_no_mixture_of_markup_breaks_out(text):
    for read in (read_html, read_markdown):
        assert structure(read(*everywhere(text))) == plain_structure(read)


@pytest.mark.parametrize("render", [render_html, render_markdown])
def test_escape_codes_and_direction_overrides_are_dropped(render):
    page = render(*everywhere("a\x1b[2Jb\x1b]0;title\x07c\x00d\u202ee\x9bf"))
    assert "abcdef" in page
    assert not re.search("[\x00\x07\x1b\x9b\u202e]", page)


@pytest.mark.parametrize(
    "text", ["https://example.invalid/a_b", "www.example.invalid", "@team", "me@example.invalid", "#12"]
)
def test_a_forge_finds_nothing_to_link_or_notify(text):
    assert f"See `{text}`." in render_markdown(record(human_summary=f"See {text}."), [])


def test_prose_keeps_its_paragraphs_lists_and_code(read):
    prose = "Call `a<b>()` or ``x`y``.\n\n3. third\n   goes on\n4. fourth\n\n- one\n\n```python\nif a < b:\n```\nEnd."
    plain, rich = read(record(human_summary="x")), read(record(human_summary=prose))
    assert "Call a<b>() or x`y. third goes on fourth one if a < b: End." in rich.text
    assert ("ol", {"start": "3"}) in rich.tags
    assert {tag: rich.count(tag) - plain.count(tag) for tag in ("li", "code", "pre")} == {"li": 3, "code": 3, "pre": 1}


def test_ordinary_prose_needs_no_backslashes_in_markdown():
    prose = "The tax_class of item #a (see cart.py) is 5% off: $3.50 & more, x > y!"
    assert prose in render_markdown(record(human_summary=prose), [])


def test_spans_are_spaced_as_a_sentence(read):
    spans = ["See ", Ref("A"), Ref("B"), "(", Mono("x"), "),", "", ".env", Badge("now"), "."]
    assert "See A, B (x), .env now." in read(record(), [Paragraph(spans)]).text


def test_cited_lines_are_highlighted_and_marked():
    page = render_html(record([finding()]), [])
    assert '<span class="k">def</span> total' in page
    assert re.findall(r'<mark data-line="(\d+)"', page) == ["14"]


def test_an_excerpt_that_begins_in_a_docstring_is_not_inverted():
    listing = CodeListing("a.py", "a.py", ["in cents.", '"""', "return 1"], 4)
    page = render_html(record(), [listing])
    assert '<span class="s">in cents.</span>' in page
    assert '<span class="k">return</span>' in page


def test_a_fence_that_a_forge_would_draw_is_plain_code():
    assert "```\ngraph TD\n```" in render_markdown(record(human_summary="```Mermaid\ngraph TD\n```"), [])
