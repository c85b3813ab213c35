import pytest

from okstra.rules.amounts import cost, tokens
from okstra.rules.text import duration


@pytest.mark.parametrize(
    ("amount", "words"),
    [
        (cost(1234.5, 1234.5), "$1,234.50"),
        (cost(0.004, 0.004), "$0.0040"),
        (cost(0, 0), "$0.00"),
        (cost(None, 0.5), "at least $0.50"),
        (cost(None, 0), "unknown"),
        (tokens(None, 1200), "at least 1,200"),
        (tokens(None, None), "unknown"),
    ],
)
def test_what_is_unknown_never_reads_as_zero(amount, words):
    assert str(amount) == words


@pytest.mark.parametrize(
    ("ms", "words"), [(40, "0.0 s"), (9_960, "10 s"), (59_700, "1 min 0 s"), (3_720_000, "1 h 2 min")]
)
def test_durations_carry_over(ms, words):
    assert duration(ms) == words
