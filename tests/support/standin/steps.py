"""What the scripted model can do. `read`, `write` and `shell` are known to the APIs of Claude Code and Codex."""

import uuid

# Every reply reports the same usage, so that tests can assert on totals.
FRESH, CACHED, OUTPUT, REASONING = 100, 400, 20, 5


def text(value):
    return {"text": value}


def answer(value):
    """Through the structured-output tool where one is offered, else as JSON text."""
    return {"answer": value}


def read(path):
    return {"read": str(path)}


def write(path, content):
    return {"write": str(path), "content": content}


def shell(command):
    return {"shell": command}


def tool(name, arguments, namespace=None):
    """Any tool call. Arguments given as a string make it a custom tool call of the Responses API."""
    return {"tool": name, "input": arguments, "namespace": namespace}


def error(status, kind, message, headers=None, **extra):
    """An HTTP error; `extra` joins the error object."""
    return {"status": status, "error": {"type": kind, "message": message, **extra}, "headers": headers or {}}


def refusal():
    """The vendor's safety filter stops the reply, in the way of its API."""
    return {"text": "", "refusal": True}


def thinking(seconds, step):
    """The stream opens, and the model reasons for that long before it takes the step."""
    return step | {"think": seconds}


def cut():
    """Drop the connection part-way through a message."""
    return {"text": "partial answer", "cut": True}


def hang():
    """Never send the headers."""
    return {"hang": True}


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"
