"""Scripts for the stand-in that hold however many side requests, retries or parallel calls an agent makes."""

from tests.support.standin import text

FOUND = {
    "findings": [
        {
            "id": "F-1",
            "title": "The total is fixed",
            "detail": "",
            "severity": "high",
            "tickets": [],
            "evidence": [],
            "proof": None,
            "fix": None,
        }
    ],
    "examined": [],
    "unknowns": [],
    "lens": "",
    "blocked": None,
}


def _is_aside(request):
    """Grok asks for a title for the conversation."""
    return request.tool_names() == ["session_title"]


def turns(api):
    return [request for request in api.requests if not _is_aside(request)]


def in_turn(steps):
    """Each step but the last is a tool call, so the results so far say which comes next."""
    return lambda request: (
        text("Title") if _is_aside(request) else steps[min(len(request.tool_results()), len(steps) - 1)]
    )


def by_prompt(steps):
    """The step whose name the prompt gives, as `<name>`."""
    return lambda request: next((step for name, step in steps.items() if f"<{name}>" in request.text()), text("Title"))


def _fitted(value, schema):
    """The value with just the keys that the schema asks for, since a call leaves out those that it has no use for."""
    if isinstance(value, list):
        return [_fitted(each, schema["items"]) for each in value]
    return filled(schema, **value) if isinstance(value, dict) else value


def filled(schema, **given):
    """The emptiest value that a strict schema allows, with `given` in place of properties of those names."""
    if "anyOf" in schema:
        return None if {"type": "null"} in schema["anyOf"] else filled(schema["anyOf"][0], **given)
    if schema["type"] == "object":
        return {
            name: _fitted(given[name], part) if name in given else filled(part, **given)
            for name, part in schema["properties"].items()
        }
    return (
        schema["enum"][0]
        if "enum" in schema
        else {"array": [], "string": "None.", "boolean": False}.get(schema["type"], 1)
    )
