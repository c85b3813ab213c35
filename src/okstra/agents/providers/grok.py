"""Grok Build. One misspelt name in `--tools` silently brings every tool back, so deny rules stand behind the list."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import tomlkit

from okstra.agents.providers.base import Failure, Launch, Login, ProviderEvent, Request
from okstra.agents.providers.failures import reported
from okstra.agents.providers.probes import folder, only, read_settings, table
from okstra.agents.providers.streams import Event, JsonLines, message_events
from okstra.model.calls import Access, Cause
from okstra.text import printable

_HEADLESS = (
    *("--output-format", "streaming-messages-json", "--include-partial-messages", "--permission-mode", "dontAsk"),
    "--verbatim",  # or a long prompt is cut
    *("--no-subagents", "--disable-web-search", "--no-auto-update", "--deny", "Bash", "--deny", "MCPTool"),
)
_READING = "read_file,grep,list_dir"
_SETTINGS_KEPT = ("auth", "endpoints", "grok_com_config", "model", "model_providers", "models", "telemetry")
_SWITCHES = {
    **{f"GROK_{host}_{kind}_ENABLED": "0" for host in ("CLAUDE", "CURSOR") for kind in ("HOOKS", "MCPS", "RULES")},
    "GROK_FOLDER_TRUST": "1",
    "GROK_MEMORY": "0",
    "RUST_LOG": "warn",  # see `warning`
    "GROK_TURN_SUMMARY": "0",  # a second, unreported call with the whole conversation
}
_MENTION = re.compile(r"@(?=(\S{1,300}))")
_MOST_SETBACKS = 3
_WORD_JOINER = "\u2060"


class Grok(JsonLines):
    program = "grok"
    default_vendor = "xai"
    keys = ("XAI_API_KEY", "GROK_CODE_XAI_API_KEY")
    tested_version = "1.0.41"
    install_hint = "Install it with `npm install -g @xai-official/grok`."
    sign_in_hint = "Run `grok login`, or set XAI_API_KEY."
    streams = False  # its models need not show their reasoning
    confines_reading = True
    confines_edits = True
    takes_schema = True
    takes_effort = True
    _setbacks = 0

    def login(self, environ: Mapping[str, str]) -> Login | None:
        modes = {table(entry).get("auth_mode") for entry in read_settings(_credentials(environ)).values()}
        if modes - {"api_key"}:
            return Login("Grok subscription", subscription=True)
        return Login("the key stored by Grok") if modes else None

    def usual_model(self, environ: Mapping[str, str]) -> str | None:
        return table(read_settings(_home(environ) / "config.toml"), "models").get("default")

    def launch(self, request: Request) -> Launch:
        real = _home(request.environ)
        settings = tomlkit.dumps(only(read_settings(real / "config.toml"), *_SETTINGS_KEPT))
        shared = ("managed_config.toml", "requirements.toml", "bin")
        env = _SWITCHES | {
            "GROK_HOME": str(request.private_home("grok/config.toml", settings, real=real, shared=shared))
        }
        if not any(map(request.environ.get, self.keys)):  # a stored session would beat the key that is to be billed
            env["GROK_AUTH_PATH"] = str(_credentials(request.environ))
        argv = [*self.command, *self.settings.args, *_HEADLESS, *_permissions(request), *request.model_flag("-m")]
        argv += ["--reasoning-effort", request.effort] if request.effort else []
        argv += ["--json-schema", request.schema_file.read_text(encoding="utf-8")]
        return Launch([*argv, "--prompt-file", str(_without_mentions(request))], env)

    def events(self, event: Event) -> Iterator[ProviderEvent]:
        if event["type"] == "assistant":
            self._setbacks = 0
        yield from message_events(event)
        if event["type"] == "result" and event["stop_reason"] == "cancelled":
            yield Failure(Cause.NO_RESULT, "it tried something that it may not do, and gave up")

    def warning(self, line: str) -> Failure | None:
        """Stop it after a few failed requests.

        It retries server errors and empty replies in silence for many minutes, and no setting bounds that.
        """
        setback = re.search(r"API error status=5\d\d.*?(?= body_preview|$)|empty response from model", printable(line))
        self._setbacks += bool(setback)
        return replace(reported(setback[0]), stop=True) if setback and self._setbacks >= _MOST_SETBACKS else None


def _permissions(request: Request) -> list[str]:
    if request.access is Access.READ:
        return ["--tools", _READING, "--deny", "Edit"]
    return ["--tools", f"{_READING},search_replace,write", "--allow", "Edit(./**)"]


def _without_mentions(request: Request) -> Path:
    """The prompt's file with its mentions defused.

    It pulls in the file of any `@path`, and knows no escape. An invisible joiner makes that path another one.
    """

    def defused(mention: re.Match[str]) -> str:
        word = mention[1].lstrip("!\"'")
        starts = (word[: end.start()] for end in re.finditer(r"(?<=.)(?:\W|$)", word))
        names_a_path = word.startswith("~") or any(os.path.lexists(request.workdir / start) for start in starts)
        return "@" + _WORD_JOINER * names_a_path

    prompt = request.prompt_without_command().read_bytes().decode()
    return request.write("prompt.md", _MENTION.sub(defused, prompt))


def _home(environ: Mapping[str, str]) -> Path:
    return folder(environ, "GROK_HOME", ".grok")


def _credentials(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("GROK_AUTH_PATH") or _home(environ) / "auth.json")
