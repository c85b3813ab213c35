"""Anthropic's Messages API."""

import json

from tests.support.standin.steps import CACHED, FRESH, OUTPUT, REASONING, new_id, text, tool

STRICT = False
WHILE_THINKING = [{"type": "ping"}]
_STRUCTURED = "StructuredOutput"
_REFUSED = {"type": "refusal", "category": "cyber", "explanation": None}


def tool_names(body):
    return [offered["name"] for offered in body.get("tools", [])]


def tool_results(body):
    blocks = (
        block for message in body["messages"] if isinstance(message["content"], list) for block in message["content"]
    )
    return [block.get("content") for block in blocks if block["type"] == "tool_result"]


def schema(body):
    return next((offered["input_schema"] for offered in body.get("tools", []) if offered["name"] == _STRUCTURED), None)


def failure(step):
    return {"type": "error", "error": step["error"]}


def _spelled_out(step, request):
    if "shell" in step:
        return tool("Bash", {"command": step["shell"]})
    if "read" in step:
        return tool("Read", {"file_path": step["read"]})
    if "write" in step:
        return tool("Write", {"file_path": step["write"], "content": step["content"]})
    if "answer" in step:
        return tool(_STRUCTURED, step["answer"]) if request.schema() else text(json.dumps(step["answer"]))
    return step


def reply(step, request):
    model, step = step.get("model", request.model), _spelled_out(step, request)
    if "tool" in step:
        block = {"type": "tool_use", "id": new_id("toolu"), "name": step["tool"], "input": step["input"]}
    else:
        block = {"type": "text", "text": step["text"]}
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [block],
        "stop_reason": "tool_use" if "tool" in step else "end_turn",
        **({"stop_reason": "refusal", "stop_details": _REFUSED} if "refusal" in step else {}),
        "usage": {"input_tokens": FRESH, "cache_read_input_tokens": CACHED, "output_tokens": OUTPUT + REASONING},
    }


def events(step, request):
    message = reply(step, request)
    [block] = message["content"]
    if block["type"] == "text":
        empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty, delta = {**block, "input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    provisional = {**message["usage"], "output_tokens": 1}
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None, "usage": provisional}}
    yield {"type": "content_block_start", "index": 0, "content_block": empty}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    ending = {key: value for key, value in message.items() if key.startswith("stop_")}
    yield {"type": "message_delta", "usage": message["usage"], "delta": ending}
    yield {"type": "message_stop"}
