"""The chat-completions API, which xAI, Moonshot and local servers share."""

import json

from tests.support.standin.steps import CACHED, FRESH, OUTPUT, REASONING, new_id

STRICT = True
_USAGE = {
    "prompt_tokens": FRESH + CACHED,
    "prompt_tokens_details": {"cached_tokens": CACHED},
    "completion_tokens": OUTPUT + REASONING,
    "completion_tokens_details": {"reasoning_tokens": REASONING},
    "total_tokens": FRESH + CACHED + OUTPUT + REASONING,
}


def tool_names(body):
    return [offered["function"]["name"] for offered in body.get("tools") or []]


def tool_results(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def schema(body):
    return (body.get("response_format") or {}).get("json_schema", {}).get("schema")


def failure(step):
    return {"error": step["error"]}


def _message(step):
    if "tool" not in step:
        return {"role": "assistant", "content": json.dumps(step["answer"]) if "answer" in step else step["text"]}
    function = {"name": step["tool"], "arguments": json.dumps(step["input"])}
    return {
        "role": "assistant",
        "tool_calls": [{"index": 0, "id": new_id("call"), "type": "function", "function": function}],
    }


def reply(step, request):
    choice = {"index": 0, "message": _message(step), "finish_reason": "tool_calls" if "tool" in step else "stop"}
    head = {"id": new_id("chat"), "object": "chat.completion", "created": 1, "model": request.model}
    return {**head, "choices": [choice], "usage": _USAGE}


def events(step, request):
    whole = reply(step, request) | {"object": "chat.completion.chunk"}
    [choice] = whole["choices"]
    yield {**whole, "choices": [{"index": 0, "delta": choice["message"]}], "usage": None}
    yield {**whole, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield "[DONE]"
