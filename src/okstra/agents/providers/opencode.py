"""OpenCode, the way to local and routed models. It runs under rules that deny all but a few tools."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from okstra.agents.providers.base import DEFAULT_MODEL, Failure, Launch, Login, ProviderEvent, Request, Said
from okstra.agents.providers.failures import failure, recognise, reported, setback
from okstra.agents.providers.probes import folder, maker, merged, parse_json, read_settings, table
from okstra.agents.providers.streams import Event, JsonLines, tool_use, usage_event
from okstra.model.calls import Access, Cause

_AGENT = "okstra-worker"
_READING = {"*": "deny", "read": "allow", "grep": "allow", "glob": "allow"}
# Formatters and language servers would run the repository's own tools.
_SETTINGS = {"formatter": False, "lsp": False, "share": "disabled", "snapshot": False}
_SWITCHES = {
    "OPENCODE_DB": ":memory:",  # calls at the same time would lock each other out of the file
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_CLAUDE_CODE": "1",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1",
    "OPENCODE_DISABLE_PROJECT_CONFIG": "1",  # without it, the repository's settings beat the rules here
}


class OpenCode(JsonLines):
    program = "opencode"
    keys = ("OPENCODE_API_KEY",)
    tested_version = "1.19.5"
    install_hint = "Install it with `npm install -g opencode-ai`."
    sign_in_hint = "Run `opencode auth login`, set up a local model, or name a vendor's key in its `pass_env`."
    streams = False  # it prints whole messages only
    confines_reading = True
    confines_edits = True
    takes_effort = True
    loads_from_subfolders = ("AGENTS.md", "CONTEXT.md")

    def vendor(self, model: str) -> str:
        server, _, name = self.resolve(model, os.environ).partition("/")
        return self.settings.vendor or maker(name) or (server if name else self.name)

    def usual_model(self, environ: Mapping[str, str]) -> str | None:
        return _user_settings(environ).get("model")

    def login(self, environ: Mapping[str, str]) -> Login | None:
        settings = _user_settings(environ)
        stored = read_settings(folder(environ, "XDG_DATA_HOME", ".local/share") / "opencode/auth.json")
        usual = self.resolve(self.settings.model or DEFAULT_MODEL, environ).partition("/")[0]
        implied = [] if usual in stored else [f"{usual.upper()}_API_KEY"]
        named = re.findall(r"\{env:(\w+)\}", json.dumps(table(settings, "provider")))
        keys = tuple(filter(environ.get, [*self.keys, *implied, *named, *self.settings.pass_env]))
        servers = ", ".join(dict.fromkeys([*table(settings, "provider"), *stored, *keys]))
        return Login(f"{servers}, as set up in OpenCode", routed=True, keys=keys) if servers else None

    def launch(self, request: Request) -> Launch:
        rules = _READING if request.access is Access.READ else _READING | {"edit": "allow"}
        servers = {name: {"enabled": False} for name in table(_user_settings(request.environ), "mcp")}
        ours = _SETTINGS | {"mcp": servers, "agent": {_AGENT: {"mode": "primary", "permission": rules}}}
        settings = merged(parse_json(request.environ.get("OPENCODE_CONFIG_CONTENT", "")), ours)
        env = _SWITCHES | {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "OPENCODE_PERMISSION": json.dumps(rules)}
        argv = [*self.command, "run", *self.settings.args, "--format", "json", "--pure", "--agent", _AGENT]
        argv += ["--title", "okstra", "--dir", str(request.workdir), "--print-logs", "--log-level", "ERROR"]
        argv += [*request.model_flag("-m"), *(["--variant", request.effort] if request.effort else [])]
        return Launch(argv, env, request.prompt_file)

    def events(self, event: Event) -> Iterator[ProviderEvent]:
        match event:
            case {"type": "text", "part": {"text": str(text)}}:
                yield Said(text + "\n", continues=True)
            case {"type": "tool_use", "part": {"tool": str(name), "state": {"input": dict(arguments)}}}:
                yield tool_use(name, arguments)
            case {"type": "step_finish", "part": {"tokens": {"cache": {"read": cached, "write": written}} as tokens}}:
                sent, received = tokens["input"] + cached + written, tokens["output"] + tokens["reasoning"]
                yield usage_event(sent, received, cached=cached, written=written, cost=event["part"].get("cost"))
            case {"type": "error", "error": {"data": {"message": str(message)} as error}} if "ref" not in error:
                yield reported(message, error.get("statusCode"))

    def warning(self, line: str) -> Failure | None:
        """Read failures from its log.

        Its events call an unknown model a server error, and say nothing while it waits for the service.
        """
        if missing := re.search(r'ProviderModelNotFoundError: ([^"\\]*)', line):
            return failure(Cause.UNKNOWN_MODEL, missing[1], stop=True)
        error = re.search(r'AI_APICallError: (.*)"', line)
        known = recognise(error[1]) if error else None
        is_retried = known and (known.cause.pauses or known.cause is Cause.BILLING)
        return setback(known) if known and is_retried else None


def _user_settings(environ: Mapping[str, str]) -> dict[str, Any]:
    home = folder(environ, "XDG_CONFIG_HOME", ".config") / "opencode"
    files = [home / "config.json", home / "opencode.json", home / "opencode.jsonc", environ.get("OPENCODE_CONFIG")]
    layers = [read_settings(Path(file)) for file in files if file]
    return reduce(merged, [*layers, parse_json(environ.get("OPENCODE_CONFIG_CONTENT", ""))])
