from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okstra.crosscheck.citations import Checker
from okstra.crosscheck.evidence import Citation
from tests.support.files import MemoryFiles

CART = """\
def total(items, tax):
    subtotal = sum(item.price for item in items)

    if subtotal > 100:
\t\tsubtotal -= 10.5
    return round(subtotal, 2)
}
errors = {500: "went wrong"}
call(args)
spread(...rest)
결제금액을 계산한다
"""


def check(quote, line=None, end_line=None, code=CART):
    return Checker(MemoryFiles({"a.py": code})).check(Citation(path="a.py", line=line, end_line=end_line, quote=quote))


@pytest.mark.parametrize(
    ("quote", "line", "end_line"),
    [
        ("if subtotal > 100:", 4, None),
        ("subtotal > 100", 4, 4),
        ("if  subtotal\u00a0> 100:\r\n subtotal -= 10.5\n", 4, 5),
        ("if subtotal > 100: subtotal -= 10.5", 4, None),
        ("if subtotal > 100:\nsubtotal -= 10.5", 5, None),
        ("if subtotal > 100:", 1, 6),
        ("subtotal = sum(...)", 2, None),
        ("... sum(item.pri…", 2, None),
        ("def total(items, tax):\n    ...\n    return round(subtotal, 2)", 1, 6),
        ("def total(items, tax):\n    # ... the sum\n    return round(subtotal, 2)", 1, 6),
        ("def total [...] return round(/* ... */)", 1, 6),
        ("spread(...rest)", 10, None),
        ("금액을 계산", 11, None),
        ("`if subtotal > 100:`", 4, None),
        ("```python\nif subtotal > 100:\n```", 4, None),
        ("> if subtotal > 100:\n> subtotal -= 10.5", 4, 5),
        ("4: if subtotal > 100:\n5:     subtotal -= 10.5", 4, 5),
        ("     2\t    subtotal = sum(item.price for item in items)\n     3\n     4\tif subtotal > 100:", 2, 4),
        ("4→    if subtotal > 100:", 4, None),
        ("L4: subtotal > 100", 4, None),
        ("  |\n> 4 | if subtotal > 100:\n  |    ^^^^^^^^ here", 4, None),
        ("a.py:4:    if subtotal > 100:\n5-\t\tsubtotal -= 10.5", 4, 5),
        ("1  def total(items, tax):\n6  return round(subtotal, 2)", 1, 6),
        ("1: def total(items, tax):\n...\n2: subtotal = sum(", 1, 2),
        ("+    if subtotal > 100:", 4, None),
        ("  + if subtotal > 100:\n  + subtotal -= 10.5", 4, 5),
        ("--- a/a.py\n+++ b/a.py\n@@ -4,2 +4,2 @@\n if subtotal > 100:\n-subtotal = 0\n+subtotal -= 10.5", 4, 5),
        ("-if subtotal > 100:\n+if subtotal >= 100:", 4, None),
        ("2: subtotal = sum(item.price for item in items)\n\n4: if subtotal > 100:", 2, 4),
        ("if subtotal > 100:", 4, 6),
        ("4 +    if subtotal > 100:", 4, None),
        ("```\n4: if subtotal > 100:\n```", 4, None),
        ("  >if subtotal > 100:\n  >subtotal -= 10.5", 4, 5),
        ("def total(items, tax):\n⋮\nreturn round(subtotal, 2)", 1, 6),
        ("def total … return round", 1, 6),
        ("def total ... if subtotal > 100:\nsubtotal -= 10.5", 5, None),
        ("4: if subtotal > 100:\n6: return round(subtotal, 2)", 4, 6),
        ("1: def total(items, tax):\n2: subtotal = sum(item.price for item in items)\n6: return", 1, 6),
    ],
)
def test_a_quote_is_verified_however_it_is_dressed(quote, line, end_line):
    evidence = check(quote, line, end_line)
    assert (evidence.status, evidence.line, evidence.end_line, evidence.claimed) == ("verified", line, end_line, None)


@pytest.mark.parametrize(
    "quote",
    [
        *("if subtotal >= 100:", "if subtotal > 10", "total > 100", "subtotal -= 10"),
        *("IF subtotal > 100:", "if sub total > 100:", "if subtotal>100:", "subtotal > 10 ...", "subtotal > 1..."),
        *("return round ... def total", "def total ... return floor", "def total ... ound(sub", "call(...args)"),
        *("```\ncall(args)\ninvented()", "invented()\ncall(args)\n```", "> round(subtotal, 2)"),
        *('404: "went wrong"', "-round(subtotal, 2)", "> 100:\n> call(args)", "def total(items, tax):\nif subtotal"),
        *(" if subtotal > 100:\n+    charge()\n subtotal -= 10.5", "4: if subtotal > 100:\ncharge()"),
        *("4: if subtotal > 100:\n5: return round(subtotal, 2)", "round(subtotal, 2) ... round(subtotal, 2)"),
    ],
)
def test_a_quote_that_really_differs_is_a_mismatch(quote):
    assert check(quote, 4).status == "mismatch"


@pytest.mark.parametrize(
    "quote", ["", " \n", "}", "});", "} else {", "return", "...", "127: }", "+}", "`}`", "if ... i", "return ... end"]
)
def test_a_slight_quote_counts_as_none(quote):
    assert [check(quote, line).status for line in (7, 1, 12)] == ["unquoted", "unquoted", "mismatch"]


@pytest.mark.parametrize(("quote", "code"), [("tax", "tax"), ("x = 1", "x = 1"), ("값", "값"), ("404: x", "404: x")])
def test_a_short_quote_can_be_enough(quote, code):
    assert check(quote, 1, code=code).status == "verified"


@pytest.mark.parametrize(
    ("line", "end_line", "found"),
    [(1, None, 2), (4, None, 2), (5, None, 2), (6, None, 8), (4, 7, 8), (9, 9, 8), (999, None, 8), (0, None, 2)],
)
def test_a_misplaced_quote_moves_to_the_nearest_place(line, end_line, found):
    evidence = check("save(cart)", line, end_line, code="a\nsave(cart)\nb\n\nc\nd\ne\nsave(cart)\nf\n")
    assert (evidence.status, evidence.line, evidence.end_line) == ("relocated", found, None)
    assert (evidence.claimed.path, evidence.claimed.line, evidence.claimed.end_line) == ("a.py", line, end_line)


@pytest.mark.parametrize(("line", "end_line"), [(3, None), (6, None), (3, 4), (5, 6), (4, 99)])
def test_lines_that_are_only_partly_right_are_corrected(line, end_line):
    evidence = check("if subtotal > 100:\nsubtotal -= 10.5", line, end_line)
    assert (evidence.status, evidence.label) == ("relocated", "a.py:4-5")


def test_a_line_that_the_quote_leaves_out_is_not_verified():
    assert check("def total ... return round", 4).status == "relocated"


def test_a_quote_without_lines_is_given_its_own():
    evidence = check("return round(subtotal, 2)")
    assert (evidence.status, evidence.label) == ("verified", "a.py:6")


def test_an_ellipsis_does_not_join_distant_code():
    def status(gap, end_line=None):
        return check(
            "open(door) ... shut(door)", 1, end_line, code="open(door)\n" + "x\n" * gap + "shut(door)\n"
        ).status

    assert [status(99), status(100), status(200, end_line=202)] == ["verified", "mismatch", "verified"]


def test_a_late_line_gives_an_ellipsis_no_longer_reach():
    code = "x\n" * 99 + "open(door)\n" + "x\n" * 150 + "shut(door)\n"
    assert check("open(door) ... shut(door)", 100, code=code).status == "mismatch"


def test_an_ellipsis_does_not_span_a_minified_file():
    assert check("open(door) ... shut(door)", 1, code="open(door);" + "x;" * 20_000 + "shut(door)").status == "mismatch"


def test_of_repeated_lines_the_cited_one_counts():
    assert [check("save()", line, code="save()\n" * 3).status for line in (1, 2, 3)] == ["verified"] * 3
    assert check("open() ... save()", 1, 2, "open()\nopen() save()\nsave()").status == "verified"


@pytest.mark.parametrize("line", [1, 9])
def test_a_longer_name_nearby_does_not_hide_the_quote(line):
    assert check("save()", line, code="a\nautosave()\nsave()\nautosave()").label == "a.py:3"


def test_a_quote_does_not_begin_inside_a_number():
    assert check("5 * tax", 1, code="total = 0.5 * tax").status == "mismatch"


def test_only_a_line_feed_ends_a_line():
    assert check("second line", 2, code="first\x0c\u2028line\r\nsecond line").status == "verified"


def test_composed_and_decomposed_letters_are_the_same():
    assert check("café = 1", 1, code="cafe\u0301 = 1").status == "verified"


names = st.text(ascii_lowercase, min_size=3, max_size=6).map("{}_".format)
programs = st.lists(st.lists(names, min_size=1, max_size=3).map(" = ".join), min_size=1, max_size=20)


@given(programs, st.data())
def test_real_lines_are_verified_and_altered_ones_never(lines, data):
    first = data.draw(st.integers(1, len(lines)))
    last = data.draw(st.integers(first, len(lines)))
    dress = data.draw(st.sampled_from(["{1}", "\t {1} ", "{0}: {1}", "{0} | {1}", "+{1}"]))
    quote = "\n".join(dress.format(number, line) for number, line in enumerate(lines[first - 1 : last], first))
    code = "\n".join(lines)
    assert check(quote, first, last, code).status == "verified"

    elsewhere = check(quote, len(lines) + 1, None, code)
    assert elsewhere.status == "relocated"
    assert check(quote, elsewhere.line, elsewhere.end_line, code).status == "verified"

    letter = data.draw(st.sampled_from([index for index, character in enumerate(quote) if character.isalpha()]))
    assert check(f"{quote[:letter]}Q{quote[letter + 1 :]}", first, last, code).status == "mismatch"
