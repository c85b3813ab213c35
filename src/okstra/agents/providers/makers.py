"""Who made a model, for agents that serve several vendors': Claude by another road is no second opinion on Claude."""

import re

_SIGNS = {
    "anthropic": "claude",
    "openai": "gpt|codex",
    "google": "gemini|gemma",
    "xai": "grok",
    "moonshot": "kimi",
    "deepseek": "deepseek",
    "alibaba": "qwen",
}


def maker(model: str) -> str | None:
    return next((vendor for vendor, sign in _SIGNS.items() if re.search(sign, model, re.IGNORECASE)), None)
