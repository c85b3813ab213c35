import pytest

from okstra.rules.review.markdown import findings_in_markdown

AS_LISTS = """\
## Summary
- Looks at cart.py:1 mostly
## Critical issues
1. **Weight can be None** in `cart.py:2`
   - so it crashes
## Minor
- Name is unclear (cart.py:3)
## Strengths
- Good tests in test_cart.py:9
"""
AS_HEADINGS = """\
# Review
### 1. [Critical] Weight can be None
- **File:** `cart.py:2`
- **Fix:** default to 0
```python
# not a heading, cart.py:99
```
### 2. Name is unclear
**Severity**: low

See cart.py, line 3.
"""
AS_A_TABLE = """\
| Severity | Where | What |
|---|---|---|
| critical | cart.py:2 | Weight can be None |
| low | cart.py:3 | Name is unclear |
"""
AS_PARAGRAPHS = "Thanks for this.\n\nP0: Weight can be None at cart.py:2.\n\n(minor) Name is unclear, cart.py#L3\n"


@pytest.mark.parametrize("text", [AS_LISTS, AS_HEADINGS, AS_A_TABLE, AS_PARAGRAPHS])
def test_a_review_reads_the_same_in_any_layout(text):
    first, second = findings_in_markdown(text)

    assert ("Weight can be None" in first.title, first.severity, "cart.py:2" in first.detail) == (
        True,
        "critical",
        True,
    )
    assert ("Name is unclear" in second.title, second.severity) == (True, "low")


def test_a_grade_may_follow_the_number_of_its_item():
    text = "1. Critical: cart.py:2 crashes\n\n## 2) Nit - a name\nSee cart.py:3"

    assert [finding.severity for finding in findings_in_markdown(text)] == ["critical", "info"]


def test_a_grade_inside_a_sentence_is_no_label():
    assert findings_in_markdown("- The high scores are lost in game.py:4")[0].severity == "medium"


@pytest.mark.parametrize(
    "text", ["Just a note, at 12:30.", "## Issues\n- None", "name,line\ncart,2", "It runs on localhost:8080."]
)
def test_text_with_no_finding_has_none(text):
    assert findings_in_markdown(text) == []


def test_hard_spaces_and_colour_codes_lose_no_finding():
    text = "## Findings\n-\u00a0High: a.py:1 fails\n\x1b[32m- Low: a.py:2 rounds\x1b[0m\n- Low: a.py:3 is slow\n"

    assert [finding.severity for finding in findings_in_markdown(text)] == ["high", "low", "low"]


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        (
            "## Issues\n- [ ] **No tests**\n  at all\n\nAlso:\n\n1. No docs",
            [("No tests", "medium"), ("No docs", "medium")],
        ),
        (
            "## **High**\n- No tests\n## Notes\n- Slow, a.py:1\n- Thanks",
            [("No tests", "high"), ("Slow, a.py:1", "medium")],
        ),
        ("## High\n### Leak\nIn a.py:1.", [("Leak", "high")]),
        ("## Minor issues\nA leak in a.py:1.", [("A leak in a.py:1.", "low")]),
        ("## Finding 2: Leak\n- opened in a.py:1\n- used in a.py:9", [("Finding 2: Leak", "medium")]),
        ("## Leak\n- File: a.py:1\n- Fix: close it", [("Leak", "medium")]),
        ("## Leak\n- **File:** `src/a.py`\n- **Line:** 12\n## Thanks\nFor a.py", [("Leak", "medium")]),
        ("## Leak\nIn a.py:1.\n- It is never closed", [("Leak", "medium")]),
        ("| Where | What |\n|---|---|\n| a.py:1 | Leak |", [("a.py:1 · Leak", "medium")]),
    ],
)
def test_the_layout_tells_a_list_of_findings_from_the_points_of_one(text, findings):
    assert [(each.title, each.severity) for each in findings_in_markdown(text)] == findings
