"""Citations as workers give them, and as they stand once checked."""

from collections.abc import Collection
from typing import Literal, Protocol

from pydantic import Field

from okstra.model.base import Answer, Model
from okstra.model.words import Word

# Texts that workers are given besides the code, under the names by which they cite them.
BRIEF = "<brief>"
REPRO_OUTPUT = "<repro>"


class Citation(Answer):
    """A place that supports a claim."""

    path: str = Field("", description="Relative to the repository root.")
    line: int | None = None
    end_line: int | None = None
    quote: str = Field("", description="Copied exactly from those lines.")
    external: str | None = Field(None, description="Only for evidence outside the code: which log or query it is.")


class EvidenceStatus(Word):
    VERIFIED = "verified"
    RELOCATED = "relocated"
    UNQUOTED = "unquoted"
    MISMATCH = "mismatch"
    MISSING = "missing"
    EXTERNAL = "external"

    @property
    def checked(self) -> bool:
        return self in (EvidenceStatus.VERIFIED, EvidenceStatus.RELOCATED)

    @property
    def wrong(self) -> bool:
        return self in (EvidenceStatus.MISMATCH, EvidenceStatus.MISSING)


class Place(Model):
    path: str
    line: int | None = None
    end_line: int | None = None

    @property
    def label(self) -> str:
        """`cart.py`, `cart.py:12` or `cart.py:12-14`."""
        if self.line is None:
            return self.path
        span = f"-{self.end_line}" if self.end_line not in (None, self.line) else ""
        return f"{self.path}:{self.line}{span}"


class Excerpt(Model):
    """The real lines at and around a place."""

    first_line: int
    lines: list[str]


class Evidence(Place):
    """A citation after the check. Its place is the corrected one."""

    status: EvidenceStatus
    quote: str = ""
    claimed: Place | None = None
    candidates: list[str] = []
    side: Literal["head", "base"] = "head"
    excerpt: Excerpt | None = None


class Files(Protocol):
    """The code at one moment, as citations are checked against it."""

    def paths(self) -> Collection[str]:
        """Every file, relative to the root, with forward slashes."""

    def text(self, path: str) -> str | None:
        """The decoded content; None if there is no such file or a link leads out of the tree."""
