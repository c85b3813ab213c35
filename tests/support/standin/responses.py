"""OpenAI's Responses API, with the tools as Codex names them."""

import json
import shlex

from tests.support.standin.steps import CACHED, FRESH, OUTPUT, REASONING, new_id, text, tool

STRICT = True
_USAGE = {
    "input_tokens": FRESH + CACHED,
    "input_tokens_details": {"cached_tokens": CACHED},
    "output_tokens": OUTPUT + REASONING,
    "output_tokens_details": {"reasoning_tokens": REASONING},
    "total_tokens": FRESH + CACHED + OUTPUT + REASONING,
}


def _items(body):
    return [item for item in body.get("input", []) if isinstance(item, dict)]


def tool_names(body):
    """Newer models are told of their tools in `input`, inside namespaces."""
    offered = [*(body.get("tools") or []), *(one for item in _items(body) for one in item.get("tools", []))]
    return [one.get("name", one.get("type")) for group in offered for one in group.get("tools", [group])]


def tool_results(body):
    return [item.get("output") for item in _items(body) if item.get("type", "").endswith("call_output")]


def schema(body):
    return ((body.get("text") or {}).get("format") or {}).get("schema")


def failure(step):
    return {"error": step["error"]}


def _spelled_out(step, request):
    if "answer" in step:
        return text(json.dumps(step["answer"]))
    if "shell" in step or "read" in step:
        return _as_offered("exec_command", {"cmd": step.get("shell") or f"cat {shlex.quote(step['read'])}"}, request)
    if "write" in step:
        lines = "".join(f"+{line}\n" for line in step["content"].splitlines())
        patch = f"*** Begin Patch\n*** Add File: {step['write']}\n{lines}*** End Patch\n"
        return _as_offered("apply_patch", patch, request)
    return step


def _as_offered(name, arguments, request):
    offered = request.tool_names()
    if name not in offered and "exec" in offered:  # "code mode": tools are called from JavaScript
        return tool("exec", f"text(await tools.{name}({json.dumps(arguments)}));")
    if name == "apply_patch" and name not in offered:  # a model that Codex knows nothing about
        return tool("exec_command", {"cmd": f"apply_patch <<'PATCH'\n{arguments}PATCH"})
    return tool(name, arguments)


def _item(step):
    if "tool" not in step:
        content = [{"type": "output_text", "text": step["text"], "annotations": []}]
        return {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
    call = {"id": new_id("fc"), "call_id": new_id("call"), "name": step["tool"]}
    if step["namespace"]:
        call["namespace"] = step["namespace"]
    if isinstance(step["input"], str):
        return {**call, "type": "custom_tool_call", "input": step["input"]}
    return {**call, "type": "function_call", "arguments": json.dumps(step["input"])}


def reply(step, request):
    output = [_item(_spelled_out(step, request))]
    return {"id": new_id("resp"), "model": request.model, "status": "completed", "output": output, "usage": _USAGE}


def events(step, request):
    response = reply(step, request)
    [item] = response["output"]
    yield {"type": "response.created", "response": {"id": response["id"], "model": request.model}}
    if "refusal" in step:
        flagged = {"code": "cyber_policy", "message": "This content was flagged for possible cybersecurity risk."}
        yield {"type": "response.failed", "response": {"id": response["id"], "status": "failed", "error": flagged}}
        return
    if item["type"] == "message":
        yield {"type": "response.output_item.added", "output_index": 0, "item": {**item, "content": []}}
        place = {"output_index": 0, "content_index": 0, "item_id": item["id"]}
        yield {"type": "response.output_text.delta", **place, "delta": item["content"][0]["text"]}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": response}
