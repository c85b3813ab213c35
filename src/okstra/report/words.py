"""The record's vocabulary in plain words, the same in every view."""

from collections.abc import Iterable, Sequence

from okstra.model.blocks import Inline, Span, Tone, Verbatim
from okstra.model.calls import Usage
from okstra.model.findings import Standing
from okstra.rules.text import dollars

AT_LEAST, UNKNOWN = "at least", "unknown"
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
    Standing.NOT_CONFIRMED: "One agent checked it and was not convinced.",
    Standing.UNVERIFIED: "No other agent gave a verdict. It may be true or false.",
    Standing.REFUTED: "Contradicted by the code, or rejected by at least two agents.",
}


def standing_words(standing: Standing, self_checked: bool) -> tuple[str, str]:
    """Its name and its meaning."""
    name = standing.shown_as(self_checked)
    return name, _MEANINGS[
        standing
    ] if name == standing else f"Would be {standing}, but all agents are from one vendor."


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


def cost(whole: Usage, known: Usage) -> Inline:
    """`known` sums the calls that reported a figure, for when not all did."""
    if whole.cost_usd is not None:
        return Verbatim(dollars(whole.cost_usd))
    return [AT_LEAST, Verbatim(dollars(known.cost_usd))] if known.cost_usd else UNKNOWN


def tokens(whole: Usage, known: Usage) -> Inline:
    if whole.total_tokens is not None:
        return Verbatim(f"{whole.total_tokens:,}")
    return [AT_LEAST, Verbatim(f"{known.total_tokens:,}")] if known.total_tokens else UNKNOWN
