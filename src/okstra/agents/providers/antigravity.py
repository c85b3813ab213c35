"""Antigravity's `agy`, written from its changelog and public notes: it was never run.

No flag of its own is dependably read-only, so it is unconfined, and so never in the default roster.
"""

import json
from collections.abc import Iterator, Mapping

from okstra.agents.providers.base import Failure, Launch, Login, ProviderEvent, Request, Said, Structured
from okstra.agents.providers.failures import recognise, reported
from okstra.agents.providers.probes import ask, maker, table
from okstra.agents.providers.streams import Event, JsonLines, tool_use, usage_event
from okstra.model.calls import Access, Cause

_HEADLESS = ("--input-format", "stream-json", "--output-format", "stream-json", "--disable-slash-commands", "--sandbox")
_NO_UPDATE = {"AGY_CLI_DISABLE_AUTO_UPDATE": "1"}


class Antigravity(JsonLines):
    program = "agy"
    keys = ("GEMINI_API_KEY",)
    install_hint = "Install it with Google's installer for the Antigravity CLI."
    sign_in_hint = "Run `agy` once and sign in."
    streams = False  # it is not known to print its thoughts
    takes_schema = True

    def vendor(self, model: str) -> str:
        return self.settings.vendor or maker(model) or "google"

    def login(self, environ: Mapping[str, str]) -> Login | None:
        reply = ask([*self.command, "models"], {**environ, **_NO_UPDATE})
        return None if reply and reply.returncode else Login("Google account", subscription=True)

    def launch(self, request: Request) -> Launch:
        argv = [*self.command, *self.settings.args, *_HEADLESS, *request.model_flag("--model")]
        argv += ["--json-schema", str(request.schema_file)]
        argv += ["--print-timeout", "86400s"]  # older versions give up after five minutes; okstra has its own deadline
        argv += [] if request.access is Access.READ else ["--dangerously-skip-permissions"]
        message = json.dumps({"event": "user", "message": {"content": request.prompt}})
        return Launch(argv, _NO_UPDATE, request.write("input.jsonl", message + "\n"))

    def events(self, event: Event) -> Iterator[ProviderEvent]:
        body = table(event, event["event"]) or event
        match event["event"], body:
            case "step_update", {"tool_info": {"name": str(name)} as tool}:
                yield tool_use(name, table(tool, "parameters"))
            case "result", _:
                yield _ending(body)
                usage = body["usage"]
                sent = usage["input_tokens"]
                yield usage_event(sent, usage["total_tokens"] - sent, cached=usage.get("cache_read_tokens"))

    def explain(self, exit_code: int, stderr: str) -> Failure | None:
        _, marked, error = stderr.rpartition("AGY_ERROR:")
        return reported(error) if marked else recognise(stderr)


def _ending(result: Event) -> ProviderEvent:
    if result.get("status") != "SUCCESS":
        return reported(str(result.get("error") or result.get("status")))
    if result.get("structured_output") is not None:
        return Structured(result["structured_output"])
    if result.get("denied_actions") and not result.get("response"):
        return Failure(Cause.NO_RESULT, "it was denied a tool, and gave up")
    return Said(str(result.get("response") or ""))
