"""Another tool's findings, which a review judges with its own."""

from pydantic import Field

from okstra.model.answers import RaisedFinding, Severity
from okstra.model.base import Answer, Model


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
