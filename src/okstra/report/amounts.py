"""Cost and tokens in words, so that what is unknown never reads as zero."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

N = TypeVar("N", int, float)

AT_LEAST, UNKNOWN = "at least", "unknown"


class Amount(NamedTuple):
    """A figure and the words that qualify it, kept apart since only the words are translated."""

    words: str
    figure: str

    def __str__(self) -> str:
        return f"{self.words} {self.figure}".strip()


def cost(whole: float | None, known: float | None) -> Amount:
    """Put a cost in words. `whole` is None unless every call reported its part; `known` sums those that did."""
    return _amount(whole, known, _dollars)


def tokens(whole: int | None, known: int | None) -> Amount:
    return _amount(whole, known, "{:,}".format)


def _dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def _amount(whole: N | None, known: N | None, figure: Callable[[N], str]) -> Amount:
    if whole is not None:
        return Amount("", figure(whole))
    return Amount(AT_LEAST, figure(known)) if known else Amount(UNKNOWN, "")
