"""Codex. Its own sandbox confines it, and what the user's files would add to a worker is switched off."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from okstra.agents.providers.base import Failure, Launch, Login, ProviderEvent, Request, Said, ToolUse
from okstra.agents.providers.failures import reported, setback
from okstra.agents.providers.probes import ask, folder, merged, parse_json, read_settings, table, try_sandbox
from okstra.agents.providers.streams import Event, JsonLines, usage_event
from okstra.model.calls import Access, Cause
from okstra.model.errors import Refused

_SYSTEM = Path("/etc/codex")
_SKILL_DEPTH = 7
_SANDBOXES = {Access.READ: "read-only", Access.WRITE: "workspace-write", Access.WRITE_UNSANDBOXED: "danger-full-access"}
_FEATURES_OFF = ("apps", "hooks", "memories", "plugins", "shell_snapshot", "unbounded_connection_retries")
_OVERRIDES: dict[str, Any] = {
    "agents.enabled": False,
    "allow_login_shell": False,  # a profile would export the keys again
    "analytics.enabled": False,
    "approval_policy": "never",
    "check_for_update_on_startup": False,
    "features": dict.fromkeys(_FEATURES_OFF, False),
    "notify": [],
    "project_doc_max_bytes": 0,
    "shell_environment_policy.ignore_default_excludes": False,
    "skills.bundled.enabled": False,
    "skills.include_instructions": False,
    "web_search": "disabled",
}
_SETTINGS_FLAGS = ("-c", "--config", "-p", "--profile", "--enable", "--disable")
_SHELL = re.compile(r"^\S+ -l?c (['\"]?)(.*)\1$", re.DOTALL)
_FILE_SHOWN = re.compile(r"(?:cat|nl|head|tail|sed)(?: (?:-\w+|\d+|'?[\d,]+p'?))* ([\w./-]+)(?:$| *\|)")


class Codex(JsonLines):
    program = "codex"
    default_vendor = "openai"
    keys = ("CODEX_API_KEY", "OPENAI_API_KEY")
    tested_version = "0.177.3"
    install_hint = "Install it with `npm install -g @openai/codex`."
    sign_in_hint = "Run `codex login`, or set CODEX_API_KEY."
    streams = False  # it prints nothing while its model reasons or writes
    confines_reading = True
    confines_edits = True
    takes_schema = True
    takes_effort = True
    takes_mcp_servers = True
    prompt_limit = 1 << 20
    reads_outside = True

    def login(self, environ: Mapping[str, str]) -> Login | None:
        config = user_config(environ, self.settings.args)
        name = str(config.get("model_provider", "openai"))
        server = table(config, "model_providers", name)
        if name != "openai" and not server.get("requires_openai_auth"):
            key = server.get("env_key")
            needed = (*filter(None, [key]), *table(server, "env_http_headers").values())
            billed = f"{key} at {name}" if key else f"{name}, as set up in Codex"
            return Login(billed, routed=True, keys=needed) if not key or environ.get(key) else None
        reply = ask([*self.command, "login", "status"], environ)
        words = reply.stdout + reply.stderr if reply else ""
        if "using ChatGPT" in words:
            return Login("ChatGPT subscription", subscription=True)
        return None if "Not logged in" in words else Login("the key stored by Codex" if "API key" in words else None)

    def sandbox_problem(self, environ: Mapping[str, str]) -> Refused | None:
        """Try its sandbox. Where that cannot start, Codex reads no file, and answers all the same."""
        own = [word for pair in itertools.pairwise(self.settings.args) if pair[0] in _SETTINGS_FLAGS for word in pair]
        confined, free = (
            [*self.command, "sandbox", *own, "-c", f"sandbox_mode={_toml(_SANDBOXES[access])}", "--"]
            for access in (Access.READ, Access.WRITE_UNSANDBOXED)
        )
        return try_sandbox(self.name, confined, free, self.with_own_env(environ))

    def usual_model(self, environ: Mapping[str, str]) -> str | None:
        chosen = user_config(environ, self.settings.args).get("model")
        return chosen or _first_listed(tuple(self.command), tuple(environ.items()))

    def launch(self, request: Request) -> Launch:
        argv = [*self.command, "exec", *self.settings.args, "--json", "-s", _SANDBOXES[request.access]]
        argv += ["--ignore-rules", "--ephemeral", "--skip-git-repo-check", *request.model_flag("-m")]
        for key, value in self._overrides(request).items():
            argv += ["-c", f"{key}={_toml(value)}"]
        env = {"RUST_LOG": "error,codex_core::responses_retry=warn"}  # see `warning`
        if request.access is Access.WRITE:  # its shell may write there, and the system's is shared with everyone
            env["TMPDIR"] = str(request.write("tmp/.keep", "").parent)
        if secret := request.environ.get("CODEX_API_KEY") or request.environ.get("OPENAI_API_KEY"):
            env["CODEX_API_KEY"] = secret  # it ignores the better-known name
        return Launch([*argv, "--output-schema", str(request.schema_file), "-"], env, request.prompt_file)

    def _overrides(self, request: Request) -> dict[str, Any]:
        own_servers = table(user_config(request.environ, self.settings.args), "mcp_servers")
        workdir = request.workdir.resolve()
        places = [workdir, *workdir.parents]  # the project may be a folder within its repository
        overrides = _OVERRIDES | {
            "projects": {str(place): {"trust_level": "untrusted"} for place in places},
            "skills.config": [{"path": str(path), "enabled": False} for path in skills(request.environ, places)],
            "mcp_servers": {name: {"enabled": False} for name in own_servers} | _allowed_servers(request, own_servers),
            "sandbox_workspace_write": {
                "network_access": request.network,
                "writable_roots": [],
                "exclude_slash_tmp": True,
            },
        }
        return overrides | ({"model_reasoning_effort": request.effort} if request.effort else {})

    def events(self, event: Event) -> Iterator[ProviderEvent]:
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                yield Said(text)
            case {"type": "item.started", "item": {"type": "command_execution", "command": str(command)}}:
                command = _SHELL.sub(r"\2", command)
                shown = _FILE_SHOWN.match(command)
                yield ToolUse(command, shown[1] if shown else None)
            case {"type": "item.started", "item": {"type": "mcp_tool_call", "server": server, "tool": tool}}:
                yield ToolUse(f"{server} {tool}")
            case {"type": "item.completed", "item": {"type": "file_change", "changes": changes}}:
                yield ToolUse("Edit " + ", ".join(change["path"] for change in changes))
            case {"type": "turn.completed", "usage": usage}:
                cached, written = usage.get("cached_input_tokens"), usage.get("cache_write_input_tokens")
                yield usage_event(usage["input_tokens"], usage["output_tokens"], cached=cached, written=written)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                yield reported(message)
            case {"type": "error", "message": str(message)} if re.match(r"Reconnecting\W+2/.*status 401", message):
                yield Failure(Cause.SIGN_IN, message.partition("(")[2].removesuffix(")"), stop=True)

    def warning(self, line: str) -> Failure | None:
        """Read from its log how long it waits before it sends a request again; its events do not say."""
        waiting = re.search(r"responses_retry.* delay=([\d.]+)(m?)s .*http_status_code=(429|5\d\d)", line)
        if not waiting:
            return None
        return setback(reported(f"status {waiting[3]}"), float(waiting[1]) / (1000 if waiting[2] else 1))


def user_config(environ: Mapping[str, str], args: Sequence[str]) -> dict[str, Any]:
    """The user's Codex settings, with the profile that `args` name laid over them."""
    home = _home(environ)
    config = merged(read_settings(_SYSTEM / "config.toml"), read_settings(home / "config.toml"))
    if named := re.search(r"(?:^| )(?:-p|--profile)[ =](\S+)", " ".join(args)):
        return merged(config, read_settings(home / f"{named[1]}.config.toml") or table(config, "profiles", named[1]))
    return config


def skills(environ: Mapping[str, str], places: Sequence[Path]) -> list[Path]:
    """Every skill that a `$name` in a prompt could pull in. Codex has no switch for them all."""
    roots = [place / name for place in places for name in (".agents", ".codex")]
    roots += [folder(environ, "", ".agents"), _home(environ), _SYSTEM]
    seen: set[Path] = set()
    found = itertools.chain.from_iterable(_skills_in(root / "skills", _SKILL_DEPTH, seen) for root in roots)
    return sorted(found)


def _skills_in(place: Path, depth: int, seen: set[Path]) -> Iterator[Path]:
    try:
        real = place.resolve()
        entries = list(place.iterdir()) if depth and real not in seen else []
    except (OSError, RuntimeError):  # not a folder, or a loop of links
        return
    seen.add(real)
    for entry in entries:
        yield from [entry] if entry.name == "SKILL.md" else _skills_in(entry, depth - 1, seen)


def _home(environ: Mapping[str, str]) -> Path:
    return folder(environ, "CODEX_HOME", ".codex")


def _allowed_servers(request: Request, taken: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of the allowed MCP servers.

    Tables merge, so a server must not share its name with one of the user's own.
    """
    usable = {"command": "/bin/sh", "required": True, "default_tools_approval_mode": "approve"}
    scripts = request.mcp_launchers().items()
    return {f"okstra_{name}" if name in taken else name: usable | {"args": [script]} for name, script in scripts}


@cache
def _first_listed(command: tuple[str, ...], environ: tuple[tuple[str, str], ...]) -> str | None:
    """The model that its catalogue ranks first, which Codex takes if its settings name none."""
    reply = ask([*command, "debug", "models"], dict(environ))
    models = [table(model) for model in parse_json(reply.stdout if reply else "").get("models") or []]
    listed = [(model.get("priority", 0), model.get("slug")) for model in models if model.get("visibility") == "list"]
    return min(listed)[1] if listed else None


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(part)}" for key, part in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
