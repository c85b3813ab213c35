"""Claude Code. Its `--tools` list is the hard limit, and its sandbox confines the executor's shell.

`--restricted` keeps out every settings file, so what the user's own says about sign-in and models is handed back.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from okstra.agents.providers.base import Failure, Launch, Login, ProviderEvent, Request, Served
from okstra.agents.providers.failures import recognise, reported, setback
from okstra.agents.providers.probes import ask, folder, only, parse_json, read_settings, table
from okstra.agents.providers.streams import Event, JsonLines, message_events
from okstra.model.calls import Access, Cause
from okstra.model.secrets import may_be_secret

_SUBSCRIPTION_TOKEN, _GATEWAY_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"
_HEADLESS = (
    *("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
    "--include-partial-messages",  # or writing a long answer would look like a stall
    "--debug-to-stderr",  # see `warning`
    *("--restricted", "--strict-mcp-config", "--disable-slash-commands"),
)
_SWITCHES = {
    "CLAUDE_CODE_DEBUG_LOG_LEVEL": "error",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # `@file`
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
}
_NOT_HANDED_BACK = ("agent", "enabledPlugins", "fallbackModel", "hooks", "language", "outputStyle", "sandbox")
# Without this it drops its work at the third 529, and does not pass on a wait of more than a minute.
_KEEP_TRYING = {"CLAUDE_CODE_RETRY_WATCHDOG": "1"}
_LONGEST_TMPDIR = 60  # its sandbox keeps sockets there, and a socket's whole path can have about 104 bytes


class Claude(JsonLines):
    program = "claude"
    default_vendor = "anthropic"
    keys = ("ANTHROPIC_API_KEY", _GATEWAY_TOKEN, _SUBSCRIPTION_TOKEN)
    tested_version = "2.1.358"
    install_hint = "Install it with `npm install -g @anthropic-ai/claude-code`."
    sign_in_hint = "Run `claude auth login`, or set ANTHROPIC_API_KEY."
    confines_reading = True
    confines_edits = True
    takes_schema = True
    takes_effort = True
    takes_mcp_servers = True
    reports_cost = True
    _limit_logged: Failure | None = None

    def login(self, environ: Mapping[str, str]) -> Login | None:
        if environ.get(_GATEWAY_TOKEN):
            return Login(_GATEWAY_TOKEN, routed=True, keys=self.keys)
        if environ.get(_SUBSCRIPTION_TOKEN):
            return Login("Claude subscription", subscription=True, keys=(_SUBSCRIPTION_TOKEN,))
        reply = ask([*self.command, "auth", "status"], environ)
        match parse_json(reply.stdout if reply else ""):
            case {"loggedIn": False}:
                return None
            case {"apiProvider": str(cloud)} if cloud != "firstParty":
                return Login(f"your {cloud} account", routed=True, keys=self.keys)
            case {"authMethod": "claude.ai"}:
                return Login("Claude subscription", subscription=True)
            case {"loggedIn": True}:
                return Login("the key in Claude Code's settings")
        return Login(None)

    def lack(self, environ: Mapping[str, str]) -> str | None:
        missing = sys.platform == "linux" and not shutil.which("socat", path=environ.get("PATH"))
        return "To implement a plan, its sandbox needs socat: install that." if missing else None

    def launch(self, request: Request) -> Launch:
        servers = request.mcp_launchers()
        settings = request.write("settings.json", json.dumps(_settings(request)))
        argv = [*self.command, *self.settings.args, *_HEADLESS, *request.model_flag("--model")]
        argv += [*_permissions(request.access, servers), "--mcp-config", json.dumps(_mcp_config(servers))]
        argv += ["--settings", str(settings), "--json-schema", request.schema_file.read_text(encoding="utf-8")]
        env = _SWITCHES | ({} if "CLAUDE_CODE_MAX_RETRIES" in request.environ else _KEEP_TRYING)
        if len(os.fsencode(request.environ.get("TMPDIR", ""))) > _LONGEST_TMPDIR:
            env["TMPDIR"] = "/tmp"
        return Launch(argv, env, request.prompt_without_command())

    def events(self, event: Event) -> Iterator[ProviderEvent]:
        match event:
            case {"type": "system", "subtype": "api_retry"}:
                yield from _retry(event, self._limit_logged)
            case {"type": "system", "fallback_model": str(model)}:  # as after a refusal
                yield Served(model, is_fallback=True)
            case _:
                yield from message_events(event)

    def warning(self, line: str) -> Failure | None:
        """Note a spending limit, which it would retry as it does throttling. Only its log has the service's words."""
        _, is_retried, body = line.partition("[ERROR] API error (attempt ")
        message = table(parse_json(body[body.find("{") :]), "error").get("message") if is_retried else None
        known = recognise(str(message)) if message else None
        if known and known.cause in (Cause.BILLING, Cause.USAGE_LIMIT):
            self._limit_logged = known  # it counts once a retry is planned; without one, its result says more
        return None


def _retry(event: Event, limit_logged: Failure | None) -> Iterator[Failure]:
    """What to make of its plan to send a request again."""
    status = event.get("error_status")
    match event:
        case {"usage_limit": {"resets_at": int(moment)} as limit}:
            which = str(limit.get("rate_limit_type", "usage")).replace("_", "-")
            yield Failure(
                Cause.USAGE_LIMIT, f"the plan's {which} limit", datetime.fromtimestamp(moment, UTC), stop=True
            )
        case _ if limit_logged:
            yield replace(limit_logged, stop=True)
        case {"error": "authentication_failed", "attempt": attempt}:
            if attempt > 1:  # the first time, it may only have to renew its token
                yield Failure(Cause.SIGN_IN, f"the service turned down its credentials ({status})", stop=True)
        case {"error": code, "retry_delay_ms": wait}:
            trouble = reported(f"{code} (status {status})" if status else "connection failed", status, [code])
            if trouble.cause.passes:
                yield setback(trouble, wait / 1000)


def _permissions(access: Access, servers: Mapping[str, str]) -> list[str]:
    allowed = [f"mcp__{name}" for name in servers]
    if access is Access.READ:
        flags = ["--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob"]
    else:
        flags = ["--permission-mode", "acceptEdits", "--tools", "Read,Grep,Glob,Edit,Write,Bash"]
        allowed.append("Bash")
    return [*flags, "--allowedTools", ",".join(allowed)] if allowed else flags


def _settings(request: Request) -> dict[str, Any]:
    user = read_settings(folder(request.environ, "CLAUDE_CONFIG_DIR", ".claude") / "settings.json")
    effort = {"CLAUDE_CODE_EFFORT_LEVEL": request.effort} if request.effort else {}  # it would beat the flag
    env = table(user, "env") | _SWITCHES | effort
    settings = {name: value for name, value in user.items() if name not in _NOT_HANDED_BACK}
    settings |= {"env": env, "disableAllHooks": True, "permissions": only(table(user, "permissions"), "deny")}
    if request.access is Access.WRITE:
        hidden = [{"name": name, "mode": "deny"} for name in [*request.environ, *env] if may_be_secret(name)]
        settings["sandbox"] = {
            "enabled": True,
            "failIfUnavailable": True,
            "allowUnsandboxedCommands": False,
            "credentials": {"envVars": hidden},
            "network": {"allowedDomains": ["*"]} if request.network else {"deniedDomains": ["*"]},
        }
    return settings


def _mcp_config(servers: Mapping[str, str]) -> dict[str, Any]:
    return {"mcpServers": {name: {"command": "/bin/sh", "args": [script]} for name, script in servers.items()}}
