"""How long a task may take, in working days."""

import re
from dataclasses import dataclass

from okstra.model.schedule import Basis
from okstra.model.words import folded

ASSUMED_DAYS = 1.0
DAYS_A_STAGE = 0.5
SIZES = {"small": 0.5, "medium": 2.0, "large": 5.0}
_SHORT_SIZES = {"xs": 0.25, "s": SIZES["small"], "m": SIZES["medium"], "l": SIZES["large"], "xl": 10.0, "xxl": 20.0}
_UNITS = {"(?:m|mins?|minutes?)": 1 / 480, "(?:h|hrs?|hours?)": 1 / 8, "(?:d|days?|)": 1, "(?:w|wks?|weeks?)": 5}
_NUMBER = r"\d{1,4}(?:[.,]\d{1,2})?"
_AMOUNT = re.compile(rf"(?:~|about)? ?(?:{_NUMBER} ?(?:-|–|to) ?)?({_NUMBER}) ?([a-z]*),? ?")


@dataclass(frozen=True)
class Effort:
    days: float
    basis: Basis


def estimate(stated: str | None, stages_left: int | None, *, by_agents: bool) -> Effort:
    """The user's own figure comes first. A plan knows more than the agents did when they proposed the task."""
    days = days_in(stated) if stated else None
    if days and not by_agents:
        return Effort(days, Basis.BRIEF)
    if stages_left is not None:
        return Effort(DAYS_A_STAGE * max(stages_left, 1), Basis.PLAN)  # verifying and handing off remain
    return Effort(days, Basis.CANDIDATE) if days else Effort(ASSUMED_DAYS, Basis.ASSUMED)


def days_in(words: str) -> float | None:
    """From `3`, `4h`, `1w 2d`, `2-3 days` (the upper end) or a size such as `medium`."""
    if size := (SIZES | _SHORT_SIZES).get(folded(words)):
        return size
    rest, days = " ".join(words.lower().split()), 0.0
    while amount := _AMOUNT.match(rest):
        unit = next((length for names, length in _UNITS.items() if re.fullmatch(names, amount[2])), None)
        rest = rest[amount.end() :]
        if unit is None or (rest and not amount[2]):
            return None
        days += float(amount[1].replace(",", ".")) * unit
    return None if rest else round(days, 3) or None
