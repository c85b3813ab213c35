"""What a review looks at, and what it remembers from one review of a branch to the next."""

from typing import Literal

from pydantic import Field

from okstra.crosscheck.answers import ProofScript, RaisedFinding
from okstra.crosscheck.findings import Finding, Standing, Statement
from okstra.model.base import Answer, Model
from okstra.model.diff import FileChange, Omission, excerpt_of
from okstra.model.words import Severity, Word
from okstra.text import digest


class Target(Model):
    """The change under review, resolved to commits."""

    mode: Literal["uncommitted", "staged", "branch", "branch-and-uncommitted", "range", "pr", "stage"]
    label: str
    branch: str | None
    base_commit: str
    head_commit: str
    """For uncommitted work, the commit that it lies on. Before the first commit, both are git's empty tree."""
    pull_request: int | None = None
    folder: str
    """Where its numbered reviews go, from the project's root."""
    stem: str | None = None
    """What a stage's reviews are named after; a branch's are named after the day."""

    @property
    def reach(self) -> int:
        """How much it takes in beyond commits, as a rank. 0 is nothing."""
        return {"staged": 1, "uncommitted": 2, "branch-and-uncommitted": 3}.get(self.mode, 0)

    @property
    def is_committed(self) -> bool:
        return not self.reach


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
    FIXED = "fixed"
    """Its check failed before, and passes now."""
    GONE = "gone"
    """Voters agree that it is, or its change was taken back."""
    NOT_RAISED_AGAIN = "not-raised-again"
    """Only from version 0.1."""


class Check(Model):
    """A check that reproduced a finding."""

    script: ProofScript
    failure: str
    """A digest of how it failed."""
    private: bool = False
    """It holds a value from the cited lines or what looks like a key, so it stays on this machine."""


class FollowedFinding(KnownFinding):
    """A known finding, with what later reviews need to tell whether it is still there."""

    graded: Severity | None = None
    """Its severity after the vote."""
    base: str = ""
    """The base of the change in which it was first raised."""
    check: Check | None = None
    dismissed_by: list[str] = []
    """The identities of the dismissals that cover it."""


class Tracked(FollowedFinding):
    """A finding, with what became of it in this review."""

    state: FindingState
    finding_id: str | None = None
    """Its id in this review, unless this review closed it."""
    dismissed: str | None = None


class Remembered(FollowedFinding):
    """A finding that the last review listed."""

    finding: Finding | None = None
    """All of it, where that review's record is at hand."""


class SeenFile(Model):
    """What the analysers have seen of one file's change, in digests."""

    path: str
    instructions: str
    """Of who they were, and of what they were told for this file."""
    quick: bool = False
    before: str
    after: str
    pieces: list[str] = []
    committed: list[str] = []
    """Pieces of earlier changes, which the base holds by now."""


class Seen(Model):
    """What reviews that were whole have seen."""

    files: list[SeenFile] = []
    outside: str = ""
    """A digest of the files of `--findings`."""
    statements: list[Statement] = []


class ReviewHistory(Model):
    """What a review hands to the next of the same branch. It needs no earlier snapshot."""

    round: int = 0
    findings: list[Remembered] = []
    seen: Seen = Seen()
    whole: bool = False
    judged_on: str = ""
    summary: str = ""

    @property
    def has_open_findings(self) -> bool:
        return any(each.standing is not Standing.REFUTED for each in self.findings)


class News(Model):
    """How a change differs from what was seen."""

    changes: list[FileChange]
    """With only the new pieces in their patches."""
    taken_back: list[FileChange] = []
    """The pieces that were seen and are no longer there. A patch is empty if only their digests are left."""
    renamed: dict[str, str] = {}
    files: list[SeenFile] = []
    """What will have been seen, if this review is whole."""
    judges: str = ""
    """A digest of the roster for which all this holds."""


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
    fresh: bool = False
    tree: str = "unknown"
    """Git's id of the reviewed files, which committing them does not change."""
    digests: dict[str, str] = {}
    """By path, of the present text of each file that is changed or was seen."""
    news: News | None = None
    """None in a run that version 0.1 started, for which all is new."""

    @property
    def is_empty(self) -> bool:
        return not (self.changes or any(each.reason != Omission.SECRET for each in self.not_reviewed))

    @property
    def new_changes(self) -> list[FileChange]:
        return self.news.changes if self.news else self.changes

    @property
    def has_news(self) -> bool:
        """Whether there is anything to ask the analysers."""
        return bool(self.new_changes or (self.changes and self.news and self.news.taken_back))

    @property
    def is_partial(self) -> bool:
        return self.new_changes != self.changes

    @property
    def outside_digest(self) -> str:
        has_any = self.outside_files or self.outside_findings
        return digest(self.model_dump_json(include={"outside_files", "outside_findings"})) if has_any else ""

    @property
    def has_outside_news(self) -> bool:
        return bool(self.changes) and self.outside_digest not in ("", self.earlier.seen.outside)

    @property
    def new_diff(self) -> str:
        return excerpt_of(self.new_changes)

    @property
    def taken_back_diff(self) -> str:
        return excerpt_of(self.news.taken_back if self.news else [])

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
    seen: Seen = Seen()
    whole: bool = False
    """No call failed, and the cross-check finished."""
    judged_on: str = ""
    """The last tree on which all its open findings were judged."""
    comment: bool = False
    fresh: bool = False

    @property
    def follows_another(self) -> bool:
        """Whether it was compared with an earlier review."""
        return self.round > 1 and not self.fresh
