"""Gemini CLI. No approval mode of its own is read-only, so a policy denies every tool but a few.

It runs with the folder untrusted: `--skip-trust` would let the repository's `.env` redirect requests, key and all.
"""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from okstra.agents.providers.base import Failure, Launch, Login, ProviderEvent, Request, Said, Served
from okstra.agents.providers.failures import recognise, reported
from okstra.agents.providers.streams import Event, JsonLines, spent, tool_use
from okstra.agents.providers.user_files import folder, merged, only, read_settings, table
from okstra.model.calls import Access, Cause

_READING = ["read_file", "list_directory", "glob", "grep_search"]
_WRITING = [*_READING, "write_file", "replace"]
_POLICY = """\
[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = {tools}
decision = "allow"
priority = 950
"""
_SETTINGS = {
    "advanced": {"ignoreLocalEnv": True},
    "general": {"enableAutoUpdate": False},
    # With the check off it agrees to run headless, and GEMINI_CLI_TRUST_WORKSPACE still keeps the folder untrusted.
    "security": {"folderTrust": {"enabled": False}},
}
_CREDENTIALS = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id")
_ESCAPED = "(For transport, a backslash was put before every at sign below. It is not part of the text.)\n\n"
_SIGN_IN_EXIT = 41
_STATUSES = {status % 256: status for status in (401, 402, 404, 429, 500, 502, 503, 504)}  # by exit code


class Gemini(JsonLines):
    program = "gemini"
    default_vendor = "google"
    keys = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    tested_version = "0.72.0"
    install_hint = "Install it with `npm install -g @google/gemini-cli`."
    sign_in_hint = "Set GEMINI_API_KEY, or run `gemini` once and sign in."
    confines_reading = True
    confines_edits = True

    def login(self, environ: Mapping[str, str]) -> Login | None:
        method = table(_user_settings(environ), "security", "auth").get("selectedType")
        environ = _dotenv(environ) | dict(environ)
        if method in ("vertex-ai", "compute-default-credentials") or environ.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
            return Login("your Google Cloud project", routed=True, keys=self.keys)
        if method == "oauth-personal":
            return Login("Google account", subscription=True)
        stored = "GEMINI_API_KEY" in environ or (method and (_home(environ) / "gemini-credentials.json").exists())
        return Login("the key stored for Gemini CLI") if stored else None

    def usual_model(self, environ: Mapping[str, str]) -> str | None:
        return environ.get("GEMINI_MODEL") or table(_user_settings(environ), "model").get("name")

    def launch(self, request: Request) -> Launch:
        tools = _READING if request.access is Access.READ else _WRITING
        policy = request.write("policy.toml", _POLICY.format(tools=json.dumps(tools)))
        settings = json.dumps(self._settings(request.environ))
        request.private_home(".gemini/settings.json", settings, real=_home(request.environ), shared=_CREDENTIALS)
        argv = [*self.command, *self.settings.args, "-o", "stream-json", *request.model_flag("-m")]
        env = {name: value for name, value in _dotenv(request.environ).items() if name not in request.environ} | {
            "GEMINI_CLI_HOME": str(request.scratch),
            "GEMINI_CLI_TRUST_WORKSPACE": "false",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "TMPDIR": str(request.scratch),  # after an error it leaves the whole conversation there
        }
        return Launch([*argv, "--policy", str(policy)], env, _without_mentions(request))

    def _settings(self, environ: Mapping[str, str]) -> dict[str, Any]:
        user = _user_settings(environ)
        auth = table(user, "security", "auth")
        if environ.get("GEMINI_API_KEY") and auth.get("selectedType") in (None, "oauth-personal"):
            auth = {"selectedType": "gemini-api-key"}  # a key is here only if it is the one to be billed
        kept = only(user, "model", "modelConfigs", "privacy", "telemetry") | {"security": {"auth": auth}}
        attempts = table(user, "general").get("maxAttempts", 3)  # by itself it goes on for four minutes
        return merged(kept | {"general": {"maxAttempts": attempts}}, _SETTINGS)

    def events(self, event: Event) -> Iterator[ProviderEvent]:
        match event:
            case {"type": "message", "role": "assistant", "content": str(text)}:
                yield Said(text, continues=True)
            case {"type": "tool_use", "tool_name": str(name), "parameters": dict(arguments)}:
                yield tool_use(name, arguments)
            case {"type": "result", "status": status}:
                if status != "success":  # its exit code tells errors apart best, but it may be 0
                    yield Said("") if "error" in event else Failure(Cause.NO_RESULT, "the model's reply was empty")
                yield from _usage(event["stats"])

    def explain(self, exit_code: int, stderr: str) -> Failure | None:
        if exit_code == _SIGN_IN_EXIT:
            return Failure(Cause.SIGN_IN, stderr)
        error = re.search(r"Error when talking to Gemini API.*?\.json (.*)", stderr)
        return reported(error[1], _STATUSES.get(exit_code)) if error else recognise(stderr)


def _usage(stats: Event) -> Iterator[ProviderEvent]:
    """Reasoning shows only in the total. A small model may have routed the request, so the busiest one answered."""
    yield spent(stats["input_tokens"], stats["total_tokens"] - stats["input_tokens"], cached=stats["cached"])
    yield Served(max(stats["models"], key=lambda model: stats["models"][model]["total_tokens"]))


def _without_mentions(request: Request) -> Path:
    """Any `@word` would pull in the first file with that word in its name."""
    prompt = request.prompt
    if "@" not in prompt:
        return request.prompt_without_command()
    return request.write("prompt.md", _ESCAPED + prompt.replace("@", "\\@"))


def _home(environ: Mapping[str, str]) -> Path:
    return folder(environ, "GEMINI_CLI_HOME", "") / ".gemini"


def _user_settings(environ: Mapping[str, str]) -> dict[str, Any]:
    return read_settings(_home(environ) / "settings.json")


def _dotenv(environ: Mapping[str, str]) -> dict[str, str]:
    """Google's variables from the user's own `.env`, which it does not read while a folder is untrusted."""
    found = next((path for path in (_home(environ) / ".env", _home(environ).parent / ".env") if path.is_file()), None)
    text = found.read_text(encoding="utf-8-sig", errors="replace") if found else ""
    return dict(re.findall(r"""^\s*(?:export )?((?:GEMINI|GOOGLE)_\w+) *= *["']?([^\s"']+)""", text, re.MULTILINE))
