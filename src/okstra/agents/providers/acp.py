"""Any agent that speaks the Agent Client Protocol, through a bridge that turns the dialogue into events.

It is unconfined although the bridge refuses every change: agents make some without asking.
"""

import json
import sys
from collections.abc import Iterator

from okstra.agents.providers.base import DEFAULT_MODEL, Launch, ProviderEvent, Request, Said, Served, ToolUse
from okstra.agents.providers.failures import failure, reported
from okstra.agents.providers.streams import Event, JsonLines, usage_event
from okstra.model.calls import Access, Cause
from okstra.model.settings import ProviderSettings
from okstra.store.installation import require_extra

_SIGN_IN_CODES = (-32000, 401)


class Acp(JsonLines):
    install_hint = "Correct its `acp` in the global settings."
    streams = False  # an agent need not pass on its thoughts

    def __init__(self, name: str, settings: ProviderSettings) -> None:
        require_extra("acp", f"The provider {name}")
        super().__init__(name, settings)

    def launch(self, request: Request) -> Launch:
        order = {
            "agent": [*self.command, *self.settings.args],
            "model": None if request.model == DEFAULT_MODEL else request.model,
            "may_edit": request.access is not Access.READ,
        }
        # -P keeps the repository's own modules off the bridge's import path.
        argv = [sys.executable, "-P", "-m", f"{__package__}.acp_bridge", json.dumps(order)]
        return Launch(argv, stdin=request.prompt_without_command())

    def events(self, event: Event) -> Iterator[ProviderEvent]:
        match event:
            case {"text": str(text)}:
                yield Said(text, continues=True)
            case {"tool": str(title), "read": (str() | None) as path}:
                yield ToolUse(title, path)
            case {"model": str(model)}:
                yield Served(model)
            case {"usage": {"input_tokens": sent, "total_tokens": total, "output_tokens": output} as usage}:
                received = output + (usage["thought_tokens"] or 0)
                cached, written = usage["cached_read_tokens"], usage["cached_write_tokens"]
                # Agents differ on whether the input counts cached tokens, and the total reasoning.
                yield usage_event(max(sent, total - received), received, cached=cached, written=written)
            case {"stopped": str(reason)}:
                yield reported(f"It stopped early ({reason}).", codes=[reason])
            case {"error": str(message), "code": code}:
                yield failure(Cause.SIGN_IN, message) if code in _SIGN_IN_CODES else reported(message, code)
