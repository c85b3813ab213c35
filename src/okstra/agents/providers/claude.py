"""Claude Code. Its `--tools` list is the hard limit, and its sandbox confines the executor's shell.

`--restricted` keeps out every settings file, so what the user's own says about sign-in and models is handed back.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from okstra.agents.providers.base import Launch, Login, ProviderEvent, Request
from okstra.agents.providers.messages import message_events
from okstra.agents.providers.probes import ask
from okstra.agents.providers.streams import Event, JsonLines
from okstra.agents.providers.user_files import folder, only, parse_json, read_settings, table
from okstra.model.calls import Access
from okstra.rules.secrets import may_be_secret

_SUBSCRIPTION_TOKEN, _GATEWAY_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"
_HEADLESS = (
    *("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
    "--include-partial-messages",  # or writing a long answer would look like a stall
    *("--restricted", "--strict-mcp-config", "--disable-slash-commands"),
)
_SWITCHES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # `@file`
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
}
_NOT_HANDED_BACK = ("agent", "enabledPlugins", "fallbackModel", "hooks", "language", "outputStyle", "sandbox")
_RETRIES = "CLAUDE_CODE_MAX_RETRIES"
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
        env = _SWITCHES | {_RETRIES: request.environ.get(_RETRIES, "3")}  # by itself it goes on for three minutes
        if len(os.fsencode(request.environ.get("TMPDIR", ""))) > _LONGEST_TMPDIR:
            env["TMPDIR"] = "/tmp"
        return Launch(argv, env, request.prompt_without_command())

    def events(self, event: Event) -> Iterator[ProviderEvent]:
        return message_events(event)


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
