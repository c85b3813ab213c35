"""The real program cannot be installed from a registry, so a script writes events of the documented shape."""

import json
import shlex

import pytest

from okstra.agents.roster import choose_roster
from okstra.model.errors import Refused
from okstra.model.settings import Settings
from tests.support.agents.scripts import FOUND

READING = {"step_type": "tool", "tool_info": {"name": "view_file", "parameters": {"AbsolutePath": "cart.py"}}}
USAGE = {"input_tokens": 100, "output_tokens": 25, "thinking_tokens": 5, "cache_read_tokens": 40, "total_tokens": 125}


def install(world, *, then="", **events):
    lines = [f"echo {shlex.quote(json.dumps({'event': kind, kind: body}))}" for kind, body in events.items()]
    script = ["#!/bin/sh", '[ "$1" = models ] && exit', f"cat > {world.folder}/received", *lines, then]
    (world.bin / "agy").write_text("\n".join(script))
    (world.bin / "agy").chmod(0o755)


def test_it_gets_the_prompt_as_an_event_and_its_structured_output_counts(world, ask):
    result = {"status": "SUCCESS", "response": "Some prose", "structured_output": FOUND, "usage": USAGE}
    install(world, init={}, step_update=READING, result=result)
    report = ask("antigravity", "Why?")
    assert (report.status, report.model, report.files_read) == ("completed", "gemini-3.1-pro", ["cart.py"])
    assert (report.usage.input_tokens, report.usage.output_tokens, report.usage.cached_tokens) == (100, 25, 40)
    assert json.loads((world.folder / "received").read_text()) == {"event": "user", "message": {"content": "Why?"}}


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ({"result": {"status": "SUCCESS", "response": "", "denied_actions": ["run_command"]}}, "no-result"),
        ({"result": {"status": "ERROR", "error": "Not logged in", "response": json.dumps(FOUND)}}, "sign-in"),
        ({"then": """echo 'AGY_ERROR: {"code": 429}' >&2; exit 3"""}, "throttled"),
    ],
)
def test_its_failures_are_told_apart(world, ask, behaviour, cause):
    install(world, **behaviour)
    assert ask("antigravity").cause == cause


def test_it_is_unconfined_and_never_picked_unasked(inside):
    install(inside)
    [worker] = choose_roster(Settings(workers="antigravity:claude-opus-5")).analysers
    assert (worker.confined, worker.vendor) == (False, "anthropic")
    with pytest.raises(Refused, match="No agent is installed"):
        choose_roster(Settings())
