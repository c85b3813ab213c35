"""One adapter an agent program: argv in, events out. This module finds them by name."""

import re
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name

from okstra.agents.providers.base import Provider
from okstra.model.errors import Refused
from okstra.model.secrets import may_be_secret
from okstra.model.settings import ProviderSettings, Settings

ENTRY_POINT = "okstra.providers"

# Written as outside packages write their entry points. The default roster takes them in this order.
BUILT_IN = {
    "claude": "okstra.agents.providers.claude:Claude",
    "codex": "okstra.agents.providers.codex:Codex",
    "gemini": "okstra.agents.providers.gemini:Gemini",
    "grok": "okstra.agents.providers.grok:Grok",
    "kimi": "okstra.agents.providers.kimi:Kimi",
    "opencode": "okstra.agents.providers.opencode:OpenCode",
    "antigravity": "okstra.agents.providers.antigravity:Antigravity",
}

# Vendors that have no adapter of their own, but that routing agents and commands reach.
_OTHER_KEYS = (
    *("AZURE_OPENAI_API_KEY", "CEREBRAS_API_KEY", "COHERE_API_KEY", "DASHSCOPE_API_KEY", "DEEPSEEK_API_KEY"),
    *("FIREWORKS_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY", "MOONSHOT_API_KEY", "OPENROUTER_API_KEY"),
    *("PERPLEXITY_API_KEY", "TOGETHER_API_KEY"),
    *("TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA"),  # no vendor's, but they would let an agent queue calls
)
# Agents of several vendors sign in to Google's cloud with it, so naming it for one must not take it from the others.
_SHARED_SIGN_INS = {"GOOGLE_APPLICATION_CREDENTIALS"}


def provider_names(settings: Settings) -> list[str]:
    """Every provider's name: built in, then defined in the settings, then from other packages."""
    return list(dict.fromkeys([*BUILT_IN, *settings.providers, *_plugged_in()]))


def is_provider(name: str, settings: Settings) -> bool:
    return name in BUILT_IN or name in settings.providers or name in _plugged_in()


def load_provider(name: str, settings: Settings) -> Provider:
    """A new adapter for the provider of that name."""
    if not is_provider(name, settings):
        raise _unknown(name, settings)
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise Refused(f"`{name}` cannot be a provider's name.", "Use letters, digits, dots and dashes only.")
    own = settings.providers.get(name, ProviderSettings())
    return _adapter(name, _reference(name, own))(name, own)


def all_keys(settings: Settings) -> set[str]:
    """The environment variables that hold some vendor's credentials."""
    keys = set(_OTHER_KEYS)
    for name in provider_names(settings):
        with suppress(Refused):  # a broken provider matters only to runs that use it
            keys.update(load_provider(name, settings).keys)
    named = (key for own in settings.providers.values() for key in own.pass_env)
    return keys | (set(filter(may_be_secret, named)) - _SHARED_SIGN_INS)


def _reference(name: str, own: ProviderSettings) -> str:
    if own.acp and own.command:
        raise Refused(f"[providers.{name}] has both `command` and `acp`.", "Keep one of them in the global settings.")
    if own.acp:
        return f"{__name__}.acp:Acp"
    if reference := BUILT_IN.get(name) or _plugged_in().get(name):
        return reference
    if own.command or own.runner:
        return f"{__name__}.command:Command"
    raise Refused(f"[providers.{name}] says nothing to run.", "Give it a `command` or an `acp` in the global settings.")


def _adapter(name: str, reference: str) -> type[Provider]:
    fix = "Upgrade or remove the package that supplies it."
    try:
        adapter = resolve_name(reference)
    except Exception as error:  # other people's code, which may raise anything
        raise Refused(f"The provider {name} ({reference}) cannot be loaded: {error}.", fix) from error
    if not (isinstance(adapter, type) and issubclass(adapter, Provider)):
        raise Refused(f"The provider {name} ({reference}) is not a subclass of Provider.", fix)
    return adapter


@cache
def _plugged_in() -> dict[str, str]:
    return dict(sorted((point.name, point.value) for point in entry_points(group=ENTRY_POINT)))


def _unknown(name: str, settings: Settings) -> Refused:
    known = provider_names(settings)
    guess = "".join(f"Did you mean {close}? " for close in get_close_matches(name.lower(), known, 1))
    return Refused(
        f"Unknown worker `{name}`.",
        f"{guess}Choose from {', '.join(known)}, or define [providers.{name}] in the global settings.",
    )
