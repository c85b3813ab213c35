"""The `stream-json` events of Claude Code, which Grok Build writes too."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime

from okstra.agents.providers.base import Failure, ProviderEvent, Said, Served, Structured
from okstra.agents.providers.failures import failure, reported
from okstra.agents.providers.streams import Event, spent, tool_use
from okstra.model.calls import Cause


def message_events(event: Event) -> Iterator[ProviderEvent]:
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
    yield spent(sent, usage["output_tokens"], cached=cached, written=written, cost=event.get("total_cost_usd"))
