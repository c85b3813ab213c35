"""Kimi Code. Headless, it approves everything, so an agent definition lists the only tools that it has.

It takes a prompt on the command line alone, so the prompt travels as that definition's text.
"""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from okstra.agents.providers.base import Failure, Launch, Login, ProviderEvent, Request, Said
from okstra.agents.providers.failures import recognise, reported, setback
from okstra.agents.providers.probes import folder, only, read_settings, table
from okstra.agents.providers.streams import Event, JsonLines, tool_use
from okstra.model.calls import Access

_READING = ["Read", "Grep", "Glob"]
_WRITING = ["Write", "Edit"]
_DEFINITION = """\
---
name: okstra-worker
description: Does one task for okstra
tools: {tools}
---
You are a software engineer with tools for the repository in ${{cwd}}. Nobody can answer questions. Your task:

{prompt}
"""
_SETTINGS_KEPT = ("default_model", "default_provider", "models", "providers", "thinking")
_SHARED = ("credentials", "oauth", "device_id", "region", "bin")
_SWITCHES = {"KIMI_CODE_NO_AUTO_UPDATE": "1", "KIMI_DISABLE_TELEMETRY": "1"}
_ATTEMPTS = "KIMI_LOOP_MAX_ATTEMPTS_PER_STEP"


class Kimi(JsonLines):
    program = "kimi"
    default_vendor = "moonshot"
    keys = ("KIMI_MODEL_API_KEY", "KIMI_API_KEY")
    tested_version = "2.1.0"
    install_hint = "Install it with `npm install -g @moonshot-ai/kimi-code`; it needs Node 22."
    sign_in_hint = "Run `kimi login`, or set KIMI_MODEL_NAME and KIMI_MODEL_API_KEY."
    streams = False  # it prints whole messages only
    confines_reading = True

    def login(self, environ: Mapping[str, str]) -> Login | None:
        if environ.get("KIMI_MODEL_NAME") and environ.get("KIMI_MODEL_API_KEY"):  # these replace its settings
            return Login("KIMI_MODEL_API_KEY", routed=True, keys=self.keys)
        settings = _user_settings(environ)
        name = table(settings, "models", str(settings.get("default_model"))).get("provider")
        server = table(settings, "providers", str(name))
        if "oauth" in server:
            return Login("Kimi subscription", subscription=True) if any(_home(environ).glob("credentials/*")) else None
        named = filter(None, [server.get("api_key_env")])
        return Login(f"{name}, as set up in Kimi", routed=True, keys=(*self.keys, *named)) if server else None

    def resolve(self, model: str, environ: Mapping[str, str]) -> str:
        """The model behind an alias in its settings."""
        alias = super().resolve(model, environ)
        return str(table(_user_settings(self.with_own_env(environ)), "models", alias).get("model") or alias)

    def usual_model(self, environ: Mapping[str, str]) -> str | None:
        return environ.get("KIMI_MODEL_NAME") or _user_settings(environ).get("default_model")

    def launch(self, request: Request) -> Launch:
        tools = _READING if request.access is Access.READ else _READING + _WRITING
        # It fills in `${cwd}` and the like, in one pass. A variable that is always empty keeps the prompt's own.
        prompt = request.prompt.replace("${", "$${role_additional}{")
        definition = request.write("agent.md", _DEFINITION.format(tools=json.dumps(tools), prompt=prompt))
        settings = tomlkit.dumps(only(_user_settings(request.environ), *_SETTINGS_KEPT))
        home = request.private_home("kimi/config.toml", settings, real=_home(request.environ), shared=_SHARED)
        argv = [*self.command, *self.settings.args, "--output-format", "stream-json", *request.model_flag("-m")]
        env = _SWITCHES | {"KIMI_CODE_HOME": str(home), _ATTEMPTS: request.environ.get(_ATTEMPTS, "4")}
        return Launch([*argv, "--agent-file", str(definition), "-p", "Do the task in your instructions."], env)

    def events(self, event: Event) -> Iterator[ProviderEvent]:
        match event:
            case {"role": "assistant", "tool_calls": [_, *_] as calls}:
                yield from (
                    tool_use(call["function"]["name"], json.loads(call["function"]["arguments"])) for call in calls
                )
            case {"role": "assistant", "content": str(text)}:
                yield Said(text)
            case {"type": "turn.step.retrying", "status_code": int(status), "delay_ms": wait}:
                yield setback(reported(event["error_message"], status), wait / 1000)

    def explain(self, exit_code: int, stderr: str) -> Failure | None:
        error = re.search(r"failed to run prompt: (?:provider\.\w+: )?((\d{3})?.*)", stderr)
        return reported(error[1], int(error[2] or 0)) if error else recognise(stderr)


def _home(environ: Mapping[str, str]) -> Path:
    return folder(environ, "KIMI_CODE_HOME", ".kimi-code")


def _user_settings(environ: Mapping[str, str]) -> dict[str, Any]:
    return read_settings(_home(environ) / "config.toml")
