from dataclasses import dataclass
from types import ModuleType

from tests.support.standin import anthropic, chat, gemini, responses

_APIS = {
    "/messages": anthropic,
    "/responses": responses,
    "/chat/completions": chat,
    ":streamGenerateContent": gemini,
    ":generateContent": gemini,
}


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: dict

    @property
    def api(self) -> ModuleType | None:
        """None for anything but a model request."""
        route = self.path.split("?")[0]
        return next((api for end, api in _APIS.items() if self.method == "POST" and route.endswith(end)), None)

    @property
    def model(self):
        return self.body.get("model") or self.path.split("/models/")[-1].split(":")[0]

    @property
    def streams(self):
        return bool(self.body.get("stream")) or ":streamGenerateContent" in self.path

    def text(self):
        """Every string that the model is given: instructions, prompt, tools and their results."""
        return "\n".join(_strings(self.body))

    def tool_names(self):
        return self.api.tool_names(self.body)

    def tool_results(self):
        """What the program reported back for each tool call so far, oldest first."""
        return ["\n".join(_strings(result)) for result in self.api.tool_results(self.body)]

    def schema(self):
        """The JSON Schema that the program asked the answer to follow, if it sent one."""
        return self.api.schema(self.body)


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
