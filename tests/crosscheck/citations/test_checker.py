import pytest

from okstra.crosscheck.citations import Checker, ungrounded
from okstra.crosscheck.evidence import Citation, Excerpt, Place
from tests.support.files import MemoryFiles

CODE = {
    "src/cart.py": "".join(f"step({number})\n" for number in range(1, 101)),
    "api/util.py": "shared()\nonly_api()\ntwice()\n",
    "web/util.py": "only_web()\nshared()\ntwice()\n",
    "main.py": "start()\n",
    "tools/main.py": "build()\n",
    "empty.py": "",
}
DOCUMENTS = {"<brief>": "# Bug\nCheckout fails\n", "<repro>": "KeyError: 'gift'\n"}


@pytest.fixture
def checker():
    return Checker(MemoryFiles(CODE), documents=DOCUMENTS, roots=["/ws"])


def brief(evidence):
    return [f"{each.status} {each.label}" for each in evidence]


@pytest.mark.parametrize(
    ("citation", "expected", "claimed"),
    [
        ({"path": "/ws/src/cart.py", "line": 3, "quote": "step(3)"}, "verified src/cart.py:3", None),
        ({"path": "cart.py", "line": 3, "quote": "step(3)"}, "relocated src/cart.py:3", "cart.py:3"),
        ({"path": "./cart.py", "line": 9, "quote": "step(3)"}, "relocated src/cart.py:3", "cart.py:9"),
        ({"path": "cart.py", "line": 100}, "unquoted src/cart.py:100", "cart.py:100"),
        ({"path": "cart.py", "line": 3, "quote": "jump(3)"}, "mismatch src/cart.py:3", "cart.py:3"),
        ({"path": "src/cart.py", "line": 99, "endLine": 101}, "mismatch src/cart.py:99-101", None),
        ({"path": "src/cart.py"}, "unquoted src/cart.py", None),
        ({"path": "`src/cart.py`"}, "unquoted src/cart.py", None),
        ({"path": "src/cart.py::total", "quote": "step(3)"}, "verified src/cart.py:3", None),
        ({"path": "[cart](src/cart.py)", "line": 3}, "unquoted src/cart.py:3", None),
        ({"path": "src/cart.py:3-5", "line": 3}, "unquoted src/cart.py:3-5", None),
        ({"path": "src/cart.py:3-5", "line": 7}, "unquoted src/cart.py:7", None),
        ({"path": "src/cart.py:3-5", "line": 3, "endLine": 4}, "unquoted src/cart.py:3-4", None),
        ({"path": "src/cart.py:1,3", "quote": "step(3)"}, "verified src/cart.py:3", None),
        ({"path": "empty.py", "line": 1}, "mismatch empty.py:1", None),
        ({"path": "art.py", "line": 3, "quote": "step(3)"}, "missing art.py:3", None),
        ({"path": "lib/cart.py", "line": 3, "quote": "step(3)"}, "missing lib/cart.py:3", None),
        ({"path": "./ghost:3"}, "missing ghost:3", None),
        ({"path": "my ghost.py"}, "missing my ghost.py", None),
        ({"path": "util.py", "line": 9, "quote": "only_web()"}, "relocated web/util.py:1", "util.py:9"),
        ({"path": "util.py", "line": 1, "quote": "shared()"}, "relocated api/util.py:1", "util.py:1"),
        ({"path": "main.py", "line": 1, "quote": "build()"}, "relocated tools/main.py:1", "main.py:1"),
        ({"path": "main.py", "line": 1, "quote": "other()"}, "mismatch main.py:1", None),
        ({"path": "<brief>", "line": 1, "quote": "Checkout fails"}, "relocated <brief>:2", "<brief>:1"),
        ({"path": "the Brief:2", "quote": "Checkout fails"}, "verified <brief>:2", None),
        ({"path": "brief.md", "quote": "Checkout works"}, "mismatch <brief>", None),
        ({"path": "--repro output", "quote": "KeyError: 'gift'"}, "verified <repro>:1", None),
        ({"external": "repro output", "quote": "KeyError: 'gift'"}, "verified <repro>:1", None),
        ({"external": "repro output", "quote": "ValueError"}, "mismatch <repro>", None),
        ({"external": "CI log for main.py:1", "quote": "boom"}, "external CI log for main.py:1", None),
        ({"path": "N/A", "line": 0, "external": "CI log"}, "external CI log", None),
        ({"path": "main.py", "external": "pytest", "quote": "1 failed"}, "external pytest", None),
        ({"path": "main.py", "external": "pytest", "quote": "start()"}, "verified main.py:1", None),
        ({"path": "ran the tests: 2 fail"}, "external ran the tests: 2 fail", None),
        ({"path": "https://example.com/docs"}, "external https://example.com/docs", None),
        ({"path": "http://example.com/docs"}, "external http://example.com/docs", None),
        ({"path": "it hangs at step:3"}, "external it hangs at step:3", None),
        ({"path": "ghost:3 and so on"}, "external ghost:3 and so on", None),
        ({"path": "the cart", "line": 3}, "missing the cart:3", None),
        ({"path": "it failed at 12:30"}, "external it failed at 12:30", None),
        ({"path": "ghost"}, "missing ghost", None),
        ({"path": "ghost.py::total"}, "missing ghost.py::total", None),
        ({"path": "the brief"}, "unquoted <brief>", None),
        ({"path": "N/A", "quote": "boom"}, "external no place given", None),
        ({"external": "main.py", "quote": "start()"}, "external main.py", None),
        ({"path": "<brief>", "quote": "+Checkout fails"}, "verified <brief>:2", None),
        ({"path": "x" * 999}, "missing " + "x" * 399 + "…", None),
        ({"quote": "boom"}, "external no place given", None),
    ],
)
def test_what_a_citation_comes_to(checker, citation, expected, claimed):
    evidence = checker.check(Citation.model_validate(citation))
    assert (brief([evidence]), evidence.claimed and evidence.claimed.label) == ([expected], claimed)
    assert (evidence.quote, evidence.candidates) == (citation.get("quote", ""), [])


@pytest.mark.parametrize("quote", ["", "twice()", "nowhere()"])
def test_a_name_that_fits_several_files_and_is_not_settled_lists_them(checker, quote):
    evidence = checker.check(Citation(path="util.py", line=3, quote=quote))
    assert (evidence.status, evidence.candidates) == ("missing", ["api/util.py", "web/util.py"])


@pytest.mark.parametrize(
    "path", ["../main.py", "@../main.py", "src/../../main.py", "..\\main.py", "/etc/main.py", "/ws/.."]
)
def test_a_path_that_leaves_the_workspace_is_never_read(path):
    files = MemoryFiles(CODE)
    assert Checker(files, roots=["/ws"]).check(Citation(path=path, line=1, quote="start()")).status == "missing"
    assert set(files.read) <= {"@../main.py"}


def test_a_document_that_nobody_was_given_is_missing():
    assert Checker(MemoryFiles(CODE)).check(Citation(path="repro output", quote="KeyError")).status == "missing"


def test_files_are_read_once_and_listed_only_when_a_path_needs_correcting():
    files = MemoryFiles(CODE)
    checker = Checker(files)
    checker.check_all([Citation(path="src/cart.py", line=1, quote="step(9)")], "At 12:30, see src/cart.py:5.")
    assert (files.listings, files.read.count("src/cart.py")) == (0, 1)
    checker.check_all([Citation(path="cart.py"), Citation(path="util.py")])
    assert files.listings == 1


def test_a_name_is_not_searched_for_in_hundreds_of_files():
    files = MemoryFiles({f"{number}/index.ts": f"export({number})" for number in range(501)})
    evidence = Checker(files).check(Citation(path="index.ts", quote="export(7)"))
    assert (evidence.status, len(evidence.candidates), files.read) == ("missing", 20, ["index.ts"])


def test_a_listed_link_that_leads_out_is_missing():
    evidence = Checker(MemoryFiles({"src/link.py": None})).check(Citation(path="link.py", quote="secret()"))
    assert (evidence.status, evidence.candidates) == ("missing", [])


def test_only_a_citation_that_says_nothing_is_dropped(checker):
    citations = [Citation(), Citation(quote="boom"), Citation(external="CI log")]
    assert brief(checker.check_all(citations)) == ["external no place given", "external CI log"]


def test_a_name_that_cannot_be_stored_is_no_candidate():
    assert Checker(MemoryFiles({"\udcff/a.py": "x"})).check(Citation(path="a.py")).status == "missing"


@pytest.mark.parametrize(
    ("citation", "status", "side"),
    [
        ({"path": "main.py", "line": 1, "quote": "start()"}, "verified", "head"),
        ({"path": "main.py", "line": 2, "quote": "start()"}, "relocated", "head"),
        ({"path": "main.py", "line": 1, "quote": "-guard()"}, "verified", "base"),
        ({"path": "main.py", "line": 1, "quote": "-guard()\n+invented()"}, "mismatch", "head"),
        ({"path": "main.py", "line": 1, "quote": "+start()"}, "verified", "head"),
        ({"path": "main.py", "line": 2}, "unquoted", "base"),
        ({"path": "a/gone.py:1", "quote": "old()"}, "verified", "base"),
        ({"path": "gone.py", "line": 1, "quote": "new()"}, "mismatch", "base"),
        ({"path": "util.py", "line": 1}, "missing", "head"),
        ({"path": "util.py", "line": 1, "quote": "was_here()"}, "relocated", "base"),
    ],
)
def test_a_review_may_cite_deleted_code(citation, status, side):
    base = MemoryFiles({"main.py": "guard()\nstart()\n", "gone.py": "old()\n", "api/util.py": "was_here()\n"})
    evidence = Checker(MemoryFiles(CODE), base=base).check(Citation.model_validate(citation))
    assert (evidence.status, evidence.side) == (status, side)


def test_the_excerpt_shows_the_real_lines(checker):
    def excerpt(**citation):
        return checker.check(Citation(path="src/cart.py", **citation)).excerpt

    around_ten = Excerpt(first_line=8, lines=[f"step({number})" for number in range(8, 13)])
    assert excerpt(line=10) == excerpt(line=10, quote="invented()") == excerpt(line=50, quote="step(10)") == around_ten
    assert (excerpt(line=1, end_line=100).first_line, len(excerpt(line=1, end_line=100).lines)) == (1, 24)
    assert excerpt(line=101) is excerpt() is None


def test_a_line_that_fits_is_shown_whole():
    line = "x" * 189 + " pay(twice)"
    assert Checker(MemoryFiles({"a.py": line})).check(Citation(path="a.py", quote="pay(twice)")).excerpt.lines == [line]


def test_evidence_stays_small_in_a_minified_file():
    code = "\x1b[31ma();" + "b();" * 100 + "\n" + "a();" * 50_000 + "pay(twice);" + "b();" * 50_000
    checker = Checker(MemoryFiles({"app.min.js": code}))
    before, line = checker.check(Citation(path="app.min.js", line=2, quote="pay(twice);")).excerpt.lines
    assert before.startswith("a();b();")
    assert (line[0], line.index("pay(twice);"), len(line), line[-1]) == ("…", 51, 202, "…")
    assert len(checker.check(Citation(path="app.min.js", line=2, quote="b();" * 9000)).quote) == 2000


@pytest.mark.parametrize(
    ("quote", "expected"),
    [
        ("", ["unquoted src/cart.py:3", "unquoted src/cart.py:7-8"]),
        ("step(8)", ["unquoted src/cart.py:3", "verified src/cart.py:7-8"]),
        ("step(3) ... step(7)", ["verified src/cart.py:3", "unquoted src/cart.py:7-8"]),
        ("step(50)", ["relocated src/cart.py:50"]),
        ("jump(3)", ["mismatch src/cart.py:3-8"]),
    ],
)
def test_one_quote_for_several_ranges(checker, quote, expected):
    assert brief(checker.check_all([Citation(path="src/cart.py:3,7-8", quote=quote)])) == expected


def test_prose_adds_only_places_that_the_citations_lack(checker):
    citations = [
        Citation(path="src/cart.py", line=3, end_line=5, quote="step(50)"),
        Citation(path="main.py"),
        Citation(),
    ]
    prose = (
        "At 12:30 cart.py:5, cart.py:50 and main.py:1 call cart.py:6 and ghost.py:5, then cart.py:6 and cart.py:1-3."
    )
    evidence = checker.check_all(citations, prose)
    assert brief(evidence[2:]) == ["unquoted src/cart.py:6", "missing ghost.py:5"]
    assert evidence[0].claimed == Place(path="src/cart.py", line=3, end_line=5)


def test_prose_adds_a_bounded_number_of_places(checker):
    assert len(checker.check_all([], " ".join(f"src/cart.py:{line}" for line in range(1, 99)))) == 20


def test_a_block_in_a_finding_can_support_it_but_may_be_a_proposal(checker):
    prose = "main.py:1\n```\nstart()\n```\nsrc/cart.py:1\n```\nbetter()\n```"
    assert brief(checker.check_all([], prose)) == ["verified main.py:1", "unquoted src/cart.py:1"]


@pytest.mark.parametrize(
    ("text", "statuses"),
    [
        ("`main.py:1`:\n\n```python\nstart()\n```", "verified"),
        ("main.py:1 has this:\n~~~\nstop()\n~~~", "mismatch"),
        ("main.py:1\n````md\nstart()\n```\n````", "mismatch"),
        ("main.py:1\n```\nstop()", "mismatch"),
        ("main.py:1\n```\nstart()\n```js\n```", "mismatch"),
        ("Text.\n- main.py:1\n\n    start() is prose.", "unquoted"),
        ("src/cart.py:1\n\n    step(1)\n \n    jump(2)", "mismatch"),
        ("src/cart.py:1\n\n    step(1)\nmain.py:1", "verified unquoted"),
        ("1. main.py:1\n   ```\n   start()\n   ```", "verified"),
        ("> main.py:1\n>\n> ```\n> 1: start()\n> ```", "verified"),
        ("src/cart.py:1\n\n    step(1)\n\n\tstep(2)\nMore words.\n    more()", "verified"),
        ("- main.py:1\n\n      stop()", "mismatch"),
        ("- main.py:1\n\n    A second paragraph.", "unquoted"),
        ('File "main.py", line 1\n    stop()', "unquoted"),
        ("```1:1:main.py\nstop()\n```", "mismatch"),
        ("```python main.py:1\nstart()\n```", "verified"),
        ("main.py:1\n\nA paragraph between.\n```\nstart()\n```", "unquoted"),
        ("```\nmain.py:1\n```\nstop()\n```\nx\n```", "unquoted"),
        ("main.py:1 should be:\n```\nstop()\n```", "unquoted"),
        ("main.py:1 should not have:\n```\nstart()\n```", "verified"),
        ("main.py:1 is wrong. It ends with:\n```\nstop()\n```", "unquoted"),
        ("main.py:1\n```suggestion\nstop()\n```", "unquoted"),
        ("src/cart.py:1 calls main.py:1\n```\nstart()\n```", "unquoted verified"),
        ("main.py:1\n```\nstart()\n# ... see ghost.py:3\n```\nghost.py:4", "verified missing"),
        ("main.py:1\n```\nat ghost.py:3\n```", "mismatch missing"),
        ("src/cart.py:1\n```\nstep(9)\n```", "relocated"),
        ("main.py:1\n```\nstart()", "verified"),
        ("main.py:1\n\n\tstop()", "mismatch"),
        ("- main.py:1\n\n\tA second paragraph.", "unquoted"),
        ("Text.\nMore.\n- main.py:1\n\n     start() is prose.", "unquoted"),
        ("> > main.py:1\n> > ```\n> > start()\n> > ```", "verified"),
        ("```suggestion main.py:1\nstop()\n```", "unquoted"),
        ("Text.\nsrc/cart.py:1 calls main.py:1\n```\nstart()\n```", "unquoted verified"),
    ],
)
def test_in_a_text_the_quote_is_the_block_that_directly_follows(checker, text, statuses):
    assert " ".join(evidence.status for _, evidence in checker.check_text(text)) == statuses


@pytest.mark.parametrize(
    ("citations", "expected"),
    [([], False), (["ghost.py:1", "main.py:9"], True), (["ghost.py:1", "main.py:1"], False), (["a CI log"], False)],
)
def test_a_finding_is_ungrounded_when_all_its_citations_are_wrong(checker, citations, expected):
    assert ungrounded(checker.check_all([Citation(path=path) for path in citations])) is expected


def test_a_quote_settles_the_file_for_all_its_ranges(checker):
    evidence = checker.check_all([Citation(path="util.py:1,3", quote="only_web()")])
    assert brief(evidence) == ["relocated web/util.py:1", "unquoted web/util.py:3"]


@pytest.mark.parametrize("path", ["/ws/main.py", "/ws/copies/run-7/main.py"])
def test_an_absolute_path_belongs_to_the_innermost_root(path):
    checker = Checker(MemoryFiles(CODE), roots=["/ws", "/ws/copies/run-*"])
    assert brief([checker.check(Citation(path=path, line=1, quote="start()"))]) == ["verified main.py:1"]


def test_an_excerpt_holds_no_escape_codes():
    assert Checker(MemoryFiles({"a.py": "\x1b[2Jpay()\x07"})).check(Citation(path="a.py", line=1)).excerpt.lines == [
        "pay()"
    ]
