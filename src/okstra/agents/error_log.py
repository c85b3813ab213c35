"""The run's `logs/errors-*.jsonl`: one line for each thing that went wrong, with what a bug report needs."""

from datetime import datetime

from okstra.model.base import Model
from okstra.model.calls import Cause
from okstra.model.words import Word
from okstra.store.layout import RunFiles
from okstra.store.ledger import Ledger


class ErrorKind(Word):
    CLI_FAILURE = "cli-failure"
    """The agent's program failed."""
    CONTRACT_VIOLATION = "contract-violation"
    """It ran, and its answer or its conduct broke the rules."""
    TOOL_FAILURE = "tool-failure"
    """A command that okstra ran itself did not start, or did not end."""

    @classmethod
    def of(cls, cause: Cause) -> "ErrorKind":
        broke_rules = cause in (Cause.INVALID_ANSWER, Cause.UNEXAMINED, Cause.OVER_LIMIT)
        return cls.CONTRACT_VIOLATION if broke_rules else cls.CLI_FAILURE


class LoggedError(Model):
    at: datetime
    kind: ErrorKind
    step: str
    message: str
    worker: str | None = None
    provider: str | None = None
    model: str | None = None
    cause: Cause | None = None
    command: str | None = None
    exit_code: int | None = None
    duration_ms: int | None = None
    stderr: str = ""


def error_log(files: RunFiles) -> Ledger[LoggedError]:
    return Ledger(files.errors, LoggedError)
