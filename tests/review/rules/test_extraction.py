import pytest

from okstra.review.records import ExtractedFinding
from okstra.review.rules.outside import CHARACTERS_A_PART, borne_out, parts_of, passage

REPORT = 'File: cart.py\nComment:\n    The sum (of weights) fails.\n====\n{"body": "Use \\"get\\"\\nhere"}\n'


@pytest.mark.parametrize(
    ("quote", "original"),
    [
        ("File: cart.py\nComment:", "File: cart.py\nComment:"),
        (" Comment: The sum (of\nweights) fails. ", "Comment:\n    The sum (of weights) fails."),
        ('Use "get"\nhere', 'Use \\"get\\"\\nhere'),
        ("The sum fails.", None),
        ("File: cart.py … fails.", None),
        ("====", None),
        ("", None),
    ],
)
def test_a_quote_stands_for_the_passage_that_differs_from_it_only_in_layout(quote, original):
    assert passage(quote, REPORT) == original


@pytest.mark.parametrize("text", ["- cart.py:1 is wrong\n\n" * 5000, "x" * 100_000], ids=["lines", "one line"])
def test_the_parts_of_a_long_text_lose_nothing_and_each_sees_its_neighbours(text):
    first, second, third = parts_of(text)
    assert first.text + second.text + third.text == text
    assert len(first.text) <= CHARACTERS_A_PART
    assert second.before and first.text.endswith(second.before)
    assert second.after and third.text.startswith(second.after)


def test_a_finding_that_two_answers_give_counts_once_and_two_in_one_passage_count_twice():
    def said(title, quote="The sum (of weights) fails.", line=2):
        return ExtractedFinding(title=title, quote=quote, severity="high", path="cart.py", line=line)

    answers = [[said("One"), said("Two")], [said("One again"), said("Elsewhere", line=9), said("Made up", "No lock.")]]
    assert [each.title for each in borne_out(answers, REPORT)] == ["One", "Two", "Elsewhere"]
