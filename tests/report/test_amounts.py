import pytest

from okstra.report.amounts import cost, tokens


@pytest.mark.parametrize(
    ("amount", "whole", "known", "words"),
    [
        (cost, 1234.5, 1234.5, "$1,234.50"),
        (cost, 0.004, 0.004, "$0.0040"),
        (cost, 0, 0, "$0.00"),
        (cost, None, 0.5, "at least $0.50"),
        (cost, None, 0, "unknown"),
        (cost, 0.01, 0.01, "$0.01"),
        (tokens, 1200, 1200, "1,200"),
        (tokens, None, 1200, "at least 1,200"),
        (tokens, None, None, "unknown"),
    ],
)
def test_what_is_unknown_never_reads_as_zero(amount, whole, known, words):
    assert str(amount(whole, known)) == words
