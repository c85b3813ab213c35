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
from okstra.agents.providers.probes import folder, merged, only, read_settings, table
from okstra.agents.providers.streams import Event, JsonLines, tool_use, usage_event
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
_API_ERROR = re.compile(r"^\[API Error: (.*)\].*", re.DOTALL)  # its own advice follows
_ACCOUNT, _KEY = "oauth-personal", "gemini-api-key"
_SIGN_IN_EXIT = 41
_STATUSES = {status % 256: status for status in (401, 402, 403, 404, 429, 500, 502, 503, 504, 529)}  # by exit code


class Gemini(JsonLines):
    program = "gemini"
    default_vendor = "google"
    keys = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    tested_version = "0.72.0"
    install_hint = "Install it with `npm install -g @google/gemini-cli`."
    sign_in_hint = (
        'Set GEMINI_API_KEY, and `auth = "api-key"` under [providers.gemini].'
        " Or, with a Code Assist licence, set GOOGLE_CLOUD_PROJECT and sign in with `gemini`."
    )
    streams = False  # it does not print its thoughts
    confines_reading = True
    confines_edits = True
    _last_error = ""

    def login(self, environ: Mapping[str, str]) -> Login | None:
        method = table(_user_settings(environ), "security", "auth").get("selectedType")
        environ = _dotenv(environ) | dict(environ)
        if method in ("vertex-ai", "compute-default-credentials") or environ.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
            return Login("your Google Cloud project", routed=True, keys=self.keys)
        if method == _ACCOUNT and not self._takes_key(environ):
            return Login("Google account", subscription=True)
        # A key that was typed into it lies in the system's keychain, where only a call can tell.
        return Login("the key stored for Gemini CLI") if method == _KEY or environ.get("GEMINI_API_KEY") else None

    def _takes_key(self, environ: Mapping[str, str]) -> bool:
        """Whether a key beats the Google account. Google has cut personal accounts off; a licence has a project."""
        if self.settings.auth == "subscription" or not environ.get("GEMINI_API_KEY"):
            return False
        return self.settings.auth == "api-key" or not _has_project(environ)

    def lack(self, environ: Mapping[str, str]) -> str | None:
        environ = self.with_own_env(environ)
        login = self.login(environ)
        is_personal = login and login.subscription and not _has_project(_dotenv(environ) | environ)
        return "Google is reported to turn personal accounts away: set GEMINI_API_KEY." if is_personal else None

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
        method, environ = auth.get("selectedType"), _dotenv(environ) | dict(environ)
        if (method is None and environ.get("GEMINI_API_KEY")) or (method == _ACCOUNT and self._takes_key(environ)):
            auth = {"selectedType": _KEY}
        kept = only(user, "model", "modelConfigs", "privacy", "telemetry") | {"security": {"auth": auth}}
        attempts = table(user, "general").get("maxAttempts", 3)  # by itself it goes on, unseen, for four minutes
        return merged(kept | {"general": {"maxAttempts": attempts}}, _SETTINGS)

    def events(self, event: Event) -> Iterator[ProviderEvent]:
        match event:
            case {"type": "message", "role": "assistant", "content": str(text)}:
                yield Said(text, continues=True)
            case {"type": "tool_use", "tool_name": str(name), "parameters": dict(arguments)}:
                yield tool_use(name, arguments)
            case {"type": "error", "severity": "error", "message": str(message)}:
                self._last_error = message
            case {"type": "result", "status": status}:
                if status != "success":
                    yield self._failure(event)
                yield from _usage(event["stats"])

    def _failure(self, result: Event) -> ProviderEvent:
        """The failure in a result.

        After an error of the API, its exit code says what the words do not. After any other, that is 0.
        """
        if message := table(result, "error").get("message"):
            known = reported(_API_ERROR.sub(r"\1", message))
            return Said("") if known.cause is Cause.CRASH else known
        return recognise(self._last_error) or Failure(Cause.NO_RESULT, "the model's reply was empty")

    def explain(self, exit_code: int, stderr: str) -> Failure | None:
        if exit_code == _SIGN_IN_EXIT:
            return Failure(Cause.SIGN_IN, stderr)
        error = re.search(r"Error when talking to Gemini API.*?\.json (.*)", stderr)
        return reported(error[1], _STATUSES.get(exit_code)) if error else recognise(stderr)


def _usage(stats: Event) -> Iterator[ProviderEvent]:
    """The tokens used and the model served.

    Reasoning shows only in the total. A small model may have routed the request, so the busiest one answered.
    """
    yield usage_event(stats["input_tokens"], stats["total_tokens"] - stats["input_tokens"], cached=stats["cached"])
    yield Served(max(stats["models"], key=lambda model: stats["models"][model]["total_tokens"]))


def _without_mentions(request: Request) -> Path:
    """The prompt's file with each `@` escaped, or `@word` would pull in a file with that word in its name."""
    prompt = request.prompt
    if "@" not in prompt:
        return request.prompt_without_command()
    return request.write("prompt.md", _ESCAPED + prompt.replace("@", "\\@"))


def _has_project(environ: Mapping[str, str]) -> bool:
    return bool(environ.get("GOOGLE_CLOUD_PROJECT") or environ.get("GOOGLE_CLOUD_PROJECT_ID"))


def _home(environ: Mapping[str, str]) -> Path:
    return folder(environ, "GEMINI_CLI_HOME", "") / ".gemini"


def _user_settings(environ: Mapping[str, str]) -> dict[str, Any]:
    return read_settings(_home(environ) / "settings.json")


def _dotenv(environ: Mapping[str, str]) -> dict[str, str]:
    """Google's variables from the user's own `.env`, which it does not read while a folder is untrusted."""
    found = next((path for path in (_home(environ) / ".env", _home(environ).parent / ".env") if path.is_file()), None)
    text = found.read_text(encoding="utf-8-sig", errors="replace") if found else ""
    return dict(re.findall(r"""^\s*(?:export )?((?:GEMINI|GOOGLE)_\w+) *= *["']?([^\s"']+)""", text, re.MULTILINE))
