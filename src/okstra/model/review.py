"""What a review looks at, and what it remembers from one review of a branch to the next."""

from typing import Literal

from okstra.model.answers import Severity
from okstra.model.base import Model
from okstra.model.findings import Standing
from okstra.model.words import Word


class Target(Model):
    mode: Literal["uncommitted", "branch", "range", "pr", "stage"]
    label: str
    branch: str | None
    base_commit: str
    head_commit: str
    """For uncommitted work, the commit that it lies on."""
    pull_request: int | None = None
    folder: str
    """Where its numbered reviews go, from the project's root."""
    stem: str | None = None
    """What a stage's reviews are named after; a branch's are named after the day."""


class Anchor(Model):
    """The code that a finding is about. It is recognised by its text, wherever that moves."""

    path: str = ""
    line: int | None = None
    code: list[str] = []
    """Its lines, with white space folded. Empty if no citation held."""
    deleted: bool = False
    """The finding is about their removal."""
    file_digest: str = ""


class Known(Model):
    """A finding under its lasting identity."""

    identity: str
    title: str
    detail: str = ""
    severity: Severity = Severity.MEDIUM
    standing: Standing = Standing.UNVERIFIED
    anchor: Anchor


class Dismissal(Known):
    why: str


class Fate(Word):
    NEW = "new"
    OPEN = "open"
    GONE = "gone"
    NOT_RAISED_AGAIN = "not-raised-again"


class Tracked(Known):
    state: Fate
    finding_id: str | None = None
    """Its id in this review, if it was raised."""
    dismissed: str | None = None


class History(Model):
    """What a review hands to the next of the same branch."""

    round: int = 0
    findings: list[Known] = []
