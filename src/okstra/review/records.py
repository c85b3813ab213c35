"""What a review looks at, and what it remembers from one review of a branch to the next."""

from typing import Literal

from pydantic import Field

from okstra.crosscheck.answers import RaisedFinding
from okstra.crosscheck.findings import Standing
from okstra.model.base import Answer, Model
from okstra.model.diff import FileChange, excerpt_of
from okstra.model.words import Severity, Word


class Target(Model):
    """The change under review, resolved to commits."""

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
    """A place that a finding cites. It is recognised by digests of its code, wherever that moves."""

    path: str = ""
    """Empty if no citation held."""
    line: int | None = None
    deleted: bool = False
    """The finding is about the removal of these lines."""
    length: int = 0
    """How many lines, not counting blank ones; 0 for a whole file."""
    file_digest: str = ""
    """Of a whole file."""
    digest: str = ""
    opening: str = ""
    """A short digest of the first line, to search by."""
    scope: str | None = None
    """A digest of the definitions that the lines stand in. Version 0.1 kept none."""
    copies: int = 1
    """How often the same lines stand in that scope."""
    position: int = 0
    """Which of those it is."""
    neighbours: str = ""
    """A digest of the line before and the line after, if they tell it from its copies."""
    code: list[str] = []
    """Only from version 0.1, which kept the first twelve lines themselves."""


class KnownFinding(Model):
    """A finding under its lasting identity."""

    identity: str
    title: str
    detail: str = ""
    severity: Severity = Severity.MEDIUM
    standing: Standing = Standing.UNVERIFIED
    anchor: Anchor
    more_anchors: list[Anchor] = []
    rules: list[str] = [""]
    """The tools' rules that raised it, and an empty one for an agent."""
    wordings: list[str] = []
    """A digest of what each of its sources said."""
    quoted: list[str] = []
    """The pieces of its title and detail that must not be shared, since they come from the code."""

    @property
    def anchors(self) -> list[Anchor]:
        return [self.anchor, *self.more_anchors] if self.anchor.path else []


class Dismissal(KnownFinding):
    why: str


class FindingState(Word):
    NEW = "new"
    OPEN = "open"
    GONE = "gone"
    NOT_RAISED_AGAIN = "not-raised-again"


class Tracked(KnownFinding):
    """A known finding, with what became of it in this review."""

    state: FindingState
    finding_id: str | None = None
    """Its id in this review, if it was raised."""
    dismissed: str | None = None
    dismissed_by: list[str] = []
    """The identities of the dismissals that cover it."""


class ReviewHistory(Model):
    """What a review hands to the next of the same branch."""

    round: int = 0
    findings: list[KnownFinding] = []


class OutsideFinding(RaisedFinding):
    rule: str | None = None
    """`tool/ruleId`, if it was read from SARIF."""


class OutsideFile(Model):
    """A file that was given with `--findings`."""

    name: str
    text: str = ""
    """For a model to read. It is empty for SARIF, which code has read."""
    results: int = 0
    """How many findings the SARIF held."""
    tool_failed: bool = False


class ExtractedFinding(Answer):
    quote: str = Field(description="The finding's whole passage, copied exactly from the report.")
    title: str = Field(pattern=r"\S", description="Its claim in one sentence.")
    severity: Severity
    path: str | None = None
    line: int | None = None
    end_line: int | None = None


class Extraction(Answer):
    findings: list[ExtractedFinding]


class LeftOut(Model):
    path: str
    reason: str


class ReviewInputs(Model):
    """All that a review is given, frozen as it starts."""

    target: Target
    changes: list[FileChange]
    not_reviewed: list[LeftOut] = []
    outside_files: list[OutsideFile] = []
    outside_findings: list[OutsideFinding] = []
    """Those that were read from SARIF."""
    earlier: ReviewHistory = ReviewHistory()
    dismissals: list[Dismissal] = []
    comment: bool = False

    @property
    def diff(self) -> str:
        """As much of the diff as one prompt can carry."""
        return excerpt_of(self.changes)


class Summary(Answer):
    summary: str = Field(description="Two to five sentences for the author of the change.")


class CodeReview(Model):
    """A review's deliverable in the record."""

    target: Target
    round: int
    review_path: str
    files: list[FileChange]
    """With as much of their patches as a record keeps."""
    not_reviewed: list[LeftOut]
    history: list[Tracked]
    comment: bool = False
