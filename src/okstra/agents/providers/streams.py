"""Reading agents that write one JSON event a line."""

import json
import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from okstra.agents.providers.base import Provider, ProviderEvent, Spent, ToolUse
from okstra.model.calls import Usage

Event = dict[str, Any]

_READING_TOOLS = ("read", "read_file", "view_file")
_PATH_ARGUMENTS = ("file_path", "filePath", "target_file", "path", "AbsolutePath")


class JsonLines(Provider):
    def read(self, line: str) -> Iterable[ProviderEvent]:
        found: list[ProviderEvent] = []
        # Another version may write other shapes. Skipping those is safe: a call with no answer has failed.
        with suppress(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, OSError, RecursionError):
            found.extend(self.events(json.loads(line)))
        return found

    @abstractmethod
    def events(self, event: Event) -> Iterator[ProviderEvent]: ...


def tool_use(name: str, arguments: dict[str, Any]) -> ToolUse:
    path = next((arguments[key] for key in _PATH_ARGUMENTS if isinstance(arguments.get(key), str)), None)
    subject = arguments.get("command") or arguments.get("pattern") or path or ""
    return ToolUse(f"{name} {subject}".strip(), path if name.lower() in _READING_TOOLS else None)


def spent(
    sent: int, received: int, *, cached: int | None = None, written: int | None = None, cost: float | None = None
) -> Spent:
    """`sent` includes what was read from the cache or `written` to it, and `received` includes reasoning."""
    usage = Usage(
        input_tokens=sent,
        cached_tokens=cached,
        cache_write_tokens=written,
        output_tokens=received,
        total_tokens=sent + received,
        cost_usd=cost or None,  # programs report 0 for a price that they do not know
    )
    if not all(0 <= figure < math.inf for _, figure in usage if figure is not None):
        raise ValueError("These figures would defeat a cost cap.")
    return Spent(usage)
