"""What a review is frozen with, and what it publishes."""

from collections.abc import Collection

from pydantic import Field

from okstra.model.base import Answer, Model
from okstra.model.diff import FileChange
from okstra.model.outside import OutsideFile, OutsideFinding
from okstra.model.review import Dismissal, History, Target, Tracked
from okstra.rules.review.scope import CHARACTERS_A_PART, excerpt_of


class LeftOut(Model):
    path: str
    reason: str


class ReviewInputs(Model):
    target: Target
    changes: list[FileChange]
    not_reviewed: list[LeftOut] = []
    outside_files: list[OutsideFile] = []
    outside_findings: list[OutsideFinding] = []
    """Those that were read from SARIF."""
    earlier: History = History()
    dismissals: list[Dismissal] = []
    comment: bool = False

    def diff_for(self, paths: Collection[str]) -> str:
        """The whole diff if it is small, and otherwise as much of these files' as fits in a part."""
        small = sum(len(change.patch) for change in self.changes) <= CHARACTERS_A_PART // 2
        return excerpt_of([each for each in self.changes if small or each.path in paths or each.old_path in paths])


class Summary(Answer):
    summary: str = Field(description="Two to five sentences for the author of the change.")


class CodeReview(Model):
    target: Target
    round: int
    review_path: str
    files: list[FileChange]
    """Without their patches."""
    not_reviewed: list[LeftOut]
    history: list[Tracked]
    comment: bool = False
