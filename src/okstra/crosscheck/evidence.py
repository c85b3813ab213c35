"""Citations as workers give them, and as they stand once checked."""

import re
from typing import Any, Literal

from pydantic import Field

from okstra.model.base import Answer, Model, means_nothing
from okstra.model.words import Word, folded

# Texts that workers are given besides the code, under the names by which they cite them.
BRIEF = "<brief>"
REPRO_OUTPUT = "<repro>"
_LINE_KEYS = ("line", "lines", "start_line", "line_start", "line_number", "line_range", "lineno")
_END_KEYS = ("end_line", "line_end")
_LINES = re.compile(r"\D{0,12}?([0-9]{1,9})(?:\s*(?:[-–—~]|\.\.|to)\s*L?([0-9]{1,9}))?", re.IGNORECASE)


class Citation(Answer):
    """A place that supports a claim."""

    path: str = Field("", description="Relative to the repository root.")
    line: int | None = None
    end_line: int | None = None
    quote: str = Field("", description="Copied exactly from those lines.")
    external: str | None = Field(None, description="Only for evidence outside the code: which log or query it is.")

    other_keys = {"path": ("file", "file_path", "file_name", "location"), "quote": ("snippet", "code", "excerpt")}

    @classmethod
    def _reshaped(cls, given: Any) -> Any:
        """Accept the shapes in which models give a citation.

        A plain string is a place, and a line that makes no sense is no line: the quote may still be found.
        """
        if isinstance(given, str):
            return {"path": given}
        if not isinstance(given, dict):
            return given
        values = {folded(str(key)): value for key, value in given.items()}
        line, range_end = _line_numbers(_pop_first(values, _LINE_KEYS))
        end, _ = _line_numbers(_pop_first(values, _END_KEYS))
        external = values.get("external")
        described = None if means_nothing(external) else "outside the code" if external is True else external
        return values | {"line": line, "endline": end or range_end, "external": described}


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
    mapped: bool = False
    """The claimed path is from another machine, and was mapped into the project."""
    candidates: list[str] = []
    side: Literal["head", "base"] = "head"
    excerpt: Excerpt | None = None


def _pop_first(values: dict[str, Any], keys: tuple[str, ...]) -> Any:
    given = [values.pop(key.replace("_", ""), None) for key in keys]
    return next((value for value in given if value is not None), None)


def _line_numbers(given: Any) -> tuple[int | None, int | None]:
    """Read the first and last line from `12`, `"L12"`, `"12-14"` or `[12, 14]`."""
    spelled = f"{given[0]}-{given[-1]}" if isinstance(given, list) and given else str(given)
    found = None if spelled.startswith("-") else _LINES.match(spelled)
    return (int(found[1]), int(found[2]) if found[2] else None) if found else (None, None)
