"""What a fix is given, what its executor answers, and what became of each finding."""

from pydantic import Field

from okstra.crosscheck.findings import Finding
from okstra.model.base import Answer, Model
from okstra.model.code import CommandResult
from okstra.model.diff import FileChange
from okstra.model.words import Severity, Word
from okstra.review.records import Target

TASK_TYPE = "fix"


class FixInputs(Model):
    """All that a fix is given, frozen as it starts."""

    findings: list[Finding]
    target: Target | None = None
    """The change that was reviewed; None after an error analysis."""
    named: list[str] = []
    """The findings' ids, if the user chose them."""
    repro: str | None = None
    with_tests: bool = False
    rounds: int = 0
    no_executor: str | None = None
    """Why only verified patches can be used."""


class Account(Answer):
    id: str
    mended: bool
    note: str = Field("", description="In a sentence: what you changed for it, or why you left it.")


class MendAnswer(Answer):
    summary: str = Field("", description="What you changed, and what you ran.")
    findings: list[Account] = []
    tests: list[str] = Field([], description="The files to which you added tests.")
    blocked: str | None = Field(None, description="Why you could not work at all; otherwise null.")


class FixState(Word):
    PROVED = "proved-fixed"
    UNPROVED = "changed-but-unproved"
    NOT_FIXED = "not-fixed"

    @property
    def words(self) -> str:
        return self.replace("-", " ")


class Mended(Model):
    """What became of one finding."""

    finding_id: str
    identity: str | None = None
    title: str
    severity: Severity
    state: FixState
    reason: str
    check: CommandResult | None = None
    """Its check, on the mended code."""


class BeforeAndAfter(Model):
    """One command, on the code that was examined and on the mended code."""

    before: CommandResult
    after: CommandResult

    @property
    def broke(self) -> bool:
        return self.before.passed and not self.after.passed

    @property
    def mended(self) -> bool:
        return bool(self.before.exit_code) and self.after.passed


class FixReport(Model):
    """A fix's deliverable in the record."""

    commit: str
    """The mended code, on top of the snapshot and in okstra's own store."""
    branch: str | None = None
    """The only branch on which it may be applied, if the examined code was on one."""
    findings: list[Mended]
    files: list[FileChange] = []
    patch_path: str | None = None
    """From the project's root."""
    tests: BeforeAndAfter | None = None
    repro: BeforeAndAfter | None = None
    broken: list[str] = []
    """What it breaks. With any, it is not applied."""
    corrected_tests: list[str] = []
    """The files in which it rewrites tests that the reviewed change added or edited."""
    undone: list[str] = []
    """What else was asked for and is not done."""
    summary: str = ""
    """The executor's own account."""
    reviews: int = 0

    @property
    def patch(self) -> str:
        return "".join(file.patch for file in self.files)

    def count(self, state: FixState) -> int:
        return sum(each.state is state for each in self.findings)

    @property
    def falls_short(self) -> bool:
        """Whether it breaks something, or leaves something undone."""
        return bool(self.broken or self.undone or self.count(FixState.NOT_FIXED))

    @property
    def usable(self) -> bool:
        """Whether it mends something and breaks nothing."""
        return bool(self.files) and not self.broken and self.count(FixState.NOT_FIXED) < len(self.findings)
