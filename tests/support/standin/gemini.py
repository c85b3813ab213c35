"""Google's generateContent API."""

import json

from tests.support.standin.steps import CACHED, FRESH, OUTPUT, REASONING

STRICT = False
_USAGE = {
    "promptTokenCount": FRESH + CACHED,
    "cachedContentTokenCount": CACHED,
    "candidatesTokenCount": OUTPUT,
    "thoughtsTokenCount": REASONING,
    "totalTokenCount": FRESH + CACHED + OUTPUT + REASONING,
}


def tool_names(body):
    return [one["name"] for group in body.get("tools", []) for one in group.get("functionDeclarations", [])]


def tool_results(body):
    parts = (part for content in body["contents"] for part in content["parts"])
    return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]


def schema(body):
    return body.get("generationConfig", {}).get("responseJsonSchema")


def failure(step):
    rest = {key: value for key, value in step["error"].items() if key != "type"}
    return {"error": {"code": step["status"], "status": step["error"]["type"], **rest}}


def reply(step, request):
    if "tool" in step:
        part = {"functionCall": {"name": step["tool"], "args": step["input"]}}
    else:
        part = {"text": json.dumps(step["answer"]) if "answer" in step else step["text"]}
    ending = "SAFETY" if "refusal" in step else "STOP"
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": ending, "index": 0}
    return {"candidates": [candidate], "usageMetadata": _USAGE, "modelVersion": request.model}


def events(step, request):
    yield reply(step, request)
