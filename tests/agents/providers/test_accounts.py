"""Who would be billed, for the agents whose sign-in is read from their files."""

import json
import os

import pytest

from okstra.agents.providers import load_provider
from okstra.model.settings import Settings

GOOGLE_LOGIN = {".gemini/settings.json": '{"security": {"auth": {"selectedType": "oauth-personal"}}} // mine'}
GOOGLE_LICENCE = GOOGLE_LOGIN | {".gemini/.env": "GOOGLE_CLOUD_PROJECT=shop"}
KEY_IN_KEYCHAIN = {".gemini/settings.json": '{"security": {"auth": {"selectedType": "gemini-api-key"}}}'}
GROK_LOGIN = {".grok/auth.json": json.dumps({"scope": {"auth_mode": "oidc"}})}
KIMI_SETTINGS = 'default_model = "k"\n[models.k]\nprovider = "p"\nmodel = "kimi-k3"\n[providers.p]\n'
OPENCODE = ".config/opencode/opencode.jsonc"


def provider(world, name, files, **own):
    world.write({world.home / path: content for path, content in files.items()})
    return load_provider(name, Settings(providers={name: {"command": ["cat"], **own}}))


@pytest.mark.parametrize(
    ("name", "files", "key", "auth", "billed", "gets_key"),
    [
        ("gemini", {}, None, None, None, False),
        ("gemini", {}, "GEMINI_API_KEY", None, "GEMINI_API_KEY", True),
        ("gemini", {}, "GEMINI_API_KEY", "subscription", None, False),
        ("gemini", GOOGLE_LOGIN, None, None, "Google account", False),
        ("gemini", GOOGLE_LOGIN, "GEMINI_API_KEY", None, "GEMINI_API_KEY", True),
        ("gemini", GOOGLE_LOGIN, "GEMINI_API_KEY", "subscription", "Google account", False),
        ("gemini", GOOGLE_LICENCE, "GEMINI_API_KEY", None, "Google account", False),
        ("gemini", GOOGLE_LICENCE, "GEMINI_API_KEY", "api-key", "GEMINI_API_KEY", True),
        ("gemini", KEY_IN_KEYCHAIN, None, None, "the key stored for Gemini CLI", False),
        ("gemini", GOOGLE_LOGIN, "GEMINI_API_KEY", "api-key", "GEMINI_API_KEY", True),
        ("gemini", GOOGLE_LOGIN, None, "api-key", None, False),
        (
            "gemini",
            {".gemini/.env": 'export GEMINI_API_KEY="k"\r\n'},
            None,
            None,
            "the key stored for Gemini CLI",
            False,
        ),
        ("grok", GROK_LOGIN, "XAI_API_KEY", None, "Grok subscription", False),
        ("grok", {".grok/auth.json": "{broken"}, None, None, None, False),
        ("kimi", {}, None, None, None, False),
        ("kimi", {".kimi-code/config.toml": KIMI_SETTINGS + "oauth = {}"}, None, None, None, False),
        (
            "kimi",
            {".kimi-code/config.toml": KIMI_SETTINGS + "api_key_env = 'MOONSHOT_API_KEY'"},
            "MOONSHOT_API_KEY",
            None,
            "p, as set up in Kimi",
            True,
        ),
        ("opencode", {}, "GROQ_API_KEY", None, None, False),
        (
            "opencode",
            {OPENCODE: '{"model": "groq/llama",}'},
            "GROQ_API_KEY",
            None,
            "GROQ_API_KEY, as set up in OpenCode",
            True,
        ),
        (
            "opencode",
            {OPENCODE: '{"provider": {"local": {}}}'},
            "GROQ_API_KEY",
            None,
            "local, as set up in OpenCode",
            False,
        ),
    ],
)
def test_the_account(inside, name, files, key, auth, billed, gets_key):
    account = provider(inside, name, files, auth=auth).account({**os.environ, **({key: "secret"} if key else {})})
    assert (account.signed_in, account.billed, key in account.keys) == (bool(billed), billed, gets_key)


@pytest.mark.parametrize(
    ("model", "vendor"),
    [("default", "alibaba"), ("openrouter/anthropic/claude-opus-5", "anthropic"), ("local/m1", "local")],
)
def test_opencode_counts_as_the_maker_of_its_model(inside, model, vendor):
    assert provider(inside, "opencode", {OPENCODE: '{"model": "ollama/qwen3:8b"}'}).vendor(model) == vendor


def test_the_default_model_is_looked_for_where_the_providers_own_env_says(inside):
    files = {"work/config.toml": KIMI_SETTINGS}
    kimi = provider(inside, "kimi", files, env={"KIMI_CODE_HOME": str(inside.home / "work")})
    assert [kimi.resolve(model, os.environ) for model in ("default", "k", "other")] == ["kimi-k3", "kimi-k3", "other"]
