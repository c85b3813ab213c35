"""What a run hands back to whoever started it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from okstra.model.calls import CallReport
from okstra.model.errors import OkstraError
from okstra.model.record import Record
from okstra.model.words import RunOutcome


@dataclass(frozen=True, kw_only=True)
class RunResult:
    outcome: RunOutcome
    exit_code: int
    task_key: str | None = None
    task_type: str | None = None
    next: str | None = None
    next_reason: str = ""
    record: Record | None = None
    record_path: Path | None = None
    html_path: Path | None = None
    error: OkstraError | None = None
    """Why there is no record."""
    until: datetime | None = None
    """When the usage limit that stopped it resets."""
    calls: Sequence[CallReport] = ()
    found_so_far: Sequence[str] = ()

    def summary(self) -> dict[str, str | None]:
        """The object that `--json` prints."""
        return {
            "outcome": self.outcome,
            "taskKey": self.task_key,
            "record": str(self.record_path) if self.record_path else None,
            "html": str(self.html_path) if self.html_path else None,
            "next": self.next,
        }
