"""The record's vocabulary in plain words, the same in every view."""

from collections.abc import Iterable, Sequence

from okstra.crosscheck.findings import Standing
from okstra.report.blocks import Span, Tone, Verbatim

STANDING_TONES: dict[Standing, Tone] = {
    Standing.CONFIRMED: "good",
    Standing.MOSTLY_CONFIRMED: "good",
    Standing.DISPUTED: "warn",
    Standing.NOT_CONFIRMED: "neutral",
    Standing.UNVERIFIED: "neutral",
    Standing.REFUTED: "bad",
}
_MEANINGS = {
    Standing.CONFIRMED: "Found by several agents, or upheld by all who checked it.",
    Standing.MOSTLY_CONFIRMED: "Upheld, with a reservation or against a minority.",
    Standing.DISPUTED: "The agents still disagree. Both sides are shown.",
    Standing.NOT_CONFIRMED: "Those who voted were not convinced, but did not disprove it.",
    Standing.UNVERIFIED: "No other agent gave a verdict. It may be true or false.",
    Standing.REFUTED: "Contradicted by the code, or rejected by at least two agents.",
}


def standing_words(standing: Standing, self_checked: bool) -> tuple[str, str]:
    """A standing's name and its meaning."""
    name = standing.shown_as(self_checked)
    meaning = _MEANINGS[standing] if name == standing else f"Would be {standing}, but all agents are from one vendor."
    return name, meaning


def unslugged(token: str) -> str:
    return token.replace("-", " ").replace("_", " ")


def names(workers: Iterable[str]) -> Verbatim:
    return Verbatim(", ".join(workers))


def dotted(parts: Iterable[Sequence[Span]]) -> list[Span]:
    """Several short statements on one line."""
    line: list[Span] = []
    for part in parts:
        line += [Verbatim("·"), *part] if line else part
    return line
