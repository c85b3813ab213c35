"""Vocabularies that listings need too, so this module stays free of pydantic and quick to import."""

import re
from enum import StrEnum
from typing import Self

_SEPARATORS = re.compile(r"[\W_]+")
_OTHER_SEVERITY_NAMES = {
    "critical": ("blocker", "fatal", "p0"),
    "high": ("major", "severe", "error", "p1"),
    "medium": ("moderate", "warning", "p2"),
    "low": ("minor", "p3"),
    "info": ("nit", "note", "trivial", "informational"),
}


def folded(name: str) -> str:
    """The form in which `endLine`, `end_line` and `End Line` are the same name."""
    return _SEPARATORS.sub("", name).casefold()


class Word(StrEnum):
    """A closed vocabulary, read in any letter case and with any separator."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        wanted = folded(str(value))
        return next((word for word in cls if folded(word) == wanted), None)


class RunOutcome(Word):
    COMPLETED = "completed"
    FAILED = "failed"
    REFUSED = "refused"
    WAITING = "waiting"
    INCONCLUSIVE = "inconclusive"
    INTERRUPTED = "interrupted"
    RUNNING = "running"
    """Not over yet."""


class WorkStatus(Word):
    TODO = "todo"
    IN_PROGRESS = "in-progress"
    BLOCKED = "blocked"
    DONE = "done"


class Severity(Word):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"
    INFO = "info"

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        known = (cls(name) for name, others in _OTHER_SEVERITY_NAMES.items() if folded(str(value)) in others)
        return next(known, None) or super()._missing_(value)

    @property
    def rank(self) -> int:
        """0 for the gravest."""
        return list(Severity).index(self)

    def at_least(self, other: "Severity") -> bool:
        return self.rank <= other.rank


class Mending(Word):
    """Where a run leaves the loop of review, fix and review."""

    OPTIONAL = "optional"
    """Findings stand, but none that `okstra fix` takes unless it is named."""
    DUE = "due"
    FAILED = "failed"
    """A fix was made, and it mends nothing or breaks something."""
    READY = "ready"
    APPLIED = "applied"
    BRANCHED = "branched"


def result_in_words(outcome: RunOutcome, needs_attention: bool, failed_calls: int) -> str:
    """How a run ended, for listings. `completed` alone would hide a verdict that is bad news, or a lost worker."""
    if needs_attention:
        return "needs attention"
    return "completed with failures" if outcome is RunOutcome.COMPLETED and failed_calls else outcome
