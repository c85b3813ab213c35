"""Reading agents that write one JSON event a line."""

import json
import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from okstra.agents.providers.base import Failure, Provider, ProviderEvent, Said, Served, Spent, Structured, ToolUse
from okstra.agents.providers.failures import failure, reported
from okstra.model.calls import Cause, Usage

Event = dict[str, Any]
_READING_TOOLS = ("read", "read_file", "view_file")
_PATH_ARGUMENTS = ("file_path", "filePath", "target_file", "path", "AbsolutePath")


class JsonLines(Provider):
    """An adapter for a program that writes one JSON event a line."""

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


def usage_event(
    sent: int, received: int, *, cached: int | None = None, written: int | None = None, cost: float | None = None
) -> Spent:
    """The event for tokens used.

    `sent` includes what was read from the cache or `written` to it, and `received` includes reasoning.
    """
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


def message_events(event: Event) -> Iterator[ProviderEvent]:
    """The events in one message of Claude Code's stream format, which Grok writes too."""
    match event:
        case {"type": "assistant", "api_error_params": {"rate_limit_info": {"resetsAt": int(moment)}}}:
            yield Failure(Cause.USAGE_LIMIT, "", datetime.fromtimestamp(moment, UTC))  # the result has the words
        case {"type": "assistant", "message": {"content": list(blocks)} as message} if not event.get("error"):
            if isinstance(model := message.get("model"), str) and model != "<synthetic>":
                yield Served(model)
            yield from _blocks(blocks)
        case {"type": "result"}:
            yield from _result(event)
            yield from _usage(event)


def _blocks(blocks: list[Event]) -> Iterator[ProviderEvent]:
    for block in blocks:
        match block:
            case {"type": "text", "text": str(text)}:
                yield Said(text)
            case {"type": "tool_use", "name": "StructuredOutput", "input": attempt}:
                yield Said(json.dumps(attempt))  # if the program rejects it, okstra reads more leniently
            case {"type": "tool_use", "name": str(name), "input": dict(arguments)}:
                yield tool_use(name, arguments)


def _result(event: Event) -> Iterator[ProviderEvent]:
    words = str(event.get("result") or " ".join(map(str, event.get("errors") or [])))
    if event.get("is_error") or event.get("stop_reason") == "refusal":
        yield _failure(event, words or str(event.get("subtype")))
    elif event.get("structured_output") is not None:
        yield Structured(event["structured_output"])
    elif words:
        yield Said(words)


def _failure(event: Event, words: str) -> Failure:
    if "structured_output" in str(event.get("subtype")):
        return failure(Cause.INVALID_ANSWER, words)
    codes = [event.get(field) for field in ("api_error", "stop_reason", "terminal_reason")]
    return reported(words, event.get("api_error_status"), codes)


def _usage(event: Event) -> Iterator[ProviderEvent]:
    usage = event["usage"]
    cached, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
    sent = usage["input_tokens"] + cached + written
    yield usage_event(sent, usage["output_tokens"], cached=cached, written=written, cost=event.get("total_cost_usd"))
