"""The ways a command ends early. Each carries words for the user; any other exception is a bug."""

from datetime import datetime


class OkstraError(Exception):
    """`problem` names the cause and `fix` what to do about it, each as a full sentence."""

    exit_code = 1

    def __init__(self, problem: str, fix: str = "") -> None:
        super().__init__(f"{problem} {fix}".strip())
        self.problem = problem
        self.fix = fix


class Failed(OkstraError):
    """Work was begun and could not be finished."""


class Refused(OkstraError):
    """Bad usage or input, found before anything was paid for or changed."""

    exit_code = 2


class Damaged(Refused):
    """A file that okstra wrote can no longer be read."""


class Paused(OkstraError):
    """The run cannot go on yet: it met a cap, a provider's usage limit or a hand-off."""

    exit_code = 3

    def __init__(self, problem: str, fix: str = "", until: datetime | None = None) -> None:
        super().__init__(problem, fix)
        self.until = until


class Unanswered(Paused):
    """A run cannot start before the user has answered. `command` is the one to answer with."""

    def __init__(self, problem: str, task_key: str, command: str) -> None:
        super().__init__(problem, f"Give it: {command}")
        self.task_key = task_key
        self.command = command


def explained(error: Exception) -> OkstraError:
    """Any error in words for the user."""
    if isinstance(error, OkstraError):
        return error
    if isinstance(error, OSError):
        where = f": {error.filename}" if error.filename else ""
        return Failed(f"{error.strerror or error}{where}.", "Mend that, and try again.")
    fix = "Set OKSTRA_DEBUG=1 to see where, and please report it."
    return Failed(f"Unexpected {type(error).__name__}: {error}", fix)
