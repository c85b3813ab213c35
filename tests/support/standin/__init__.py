"""A scripted model API on loopback, which the real agent programs accept in place of their vendors'.

Each model request consumes one step of the script and the last step repeats, so a lone error is a lasting outage.
The script may instead be a function from Request to step.

    with StandIn([shell("cat a.txt"), answer({"ok": True})]) as api:
        ...
        api.requests[-1].tool_results()
"""

from tests.support.standin.request import Request
from tests.support.standin.server import StandIn
from tests.support.standin.steps import answer, cut, error, hang, read, refusal, shell, text, thinking, tool, write

__all__ = [
    "Request",
    "StandIn",
    "answer",
    "cut",
    "error",
    "hang",
    "read",
    "refusal",
    "shell",
    "text",
    "thinking",
    "tool",
    "write",
]
