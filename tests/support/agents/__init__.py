"""The real agent programs, each pointed at a scripted stand-in for its vendor's API.

    def test_something(world, real_agent):
        api = real_agent("claude", [read("cart.py"), answer({"findings": []})])
        world.okstra("run", "why?", "--workers", "claude")

Only the project's own pinned copies are used, with the world's empty home and a dummy key.
"""

import json
import subprocess
from functools import cache

import pytest

from tests.support.world import CHECKOUT, outside_program

INSTALLED = CHECKOUT / ".tools/agents"
KEY = "dummy-key-for-the-stand-in"
MODELS = ("grok-4.6", "m1")


def _claude(url):
    return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": url}, {}


def _codex(url):
    config = f"""model_provider = "standin"

[model_providers.standin]
name = "standin"
base_url = "{url}/v1"
env_key = "CODEX_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
    return {"CODEX_API_KEY": KEY}, {".codex/config.toml": config}


def _gemini(url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-pro"},
        "general": {"maxAttempts": 1},
        "privacy": {"usageStatisticsEnabled": False},
    }
    return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}, {".gemini/settings.json": json.dumps(settings)}


def _grok(url):
    return {"XAI_API_KEY": KEY, "GROK_MODELS_BASE_URL": f"{url}/v1", "GROK_XAI_API_BASE_URL": f"{url}/v1"}, {}


def _kimi(url):
    model = {"KIMI_MODEL_NAME": "m1", "KIMI_MODEL_API_KEY": KEY, "KIMI_MODEL_BASE_URL": f"{url}/v1"}
    return model | {"KIMI_LOOP_MAX_ATTEMPTS_PER_STEP": "2"}, {}


def _opencode(url):
    """The set-up that docs/agents.md gives for a local model."""
    local = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"m1": {}}}
    config = {"model": "local/m1", "enabled_providers": ["local"], "provider": {"local": local}}
    plugin = {"dependencies": {"@opencode-ai/plugin": "*"}}
    files = {
        "opencode.json": json.dumps(config),
        # Unless its plug-in library seems to be there, it asks npm for it at every start.
        "package.json": json.dumps(plugin),
        "package-lock.json": json.dumps({"packages": {"": plugin}}),
        "node_modules/.keep": "",
    }
    return {"OPENCODE_DISABLE_MODELS_FETCH": "1"}, {f".config/opencode/{name}": text for name, text in files.items()}


# By agent: how a user would point it at another server, its npm package's oldest Node, and what else it runs.
_AGENTS = {
    "claude": (_claude, 0, ()),
    "codex": (_codex, 16, ()),
    "gemini": (_gemini, 20, ()),
    "grok": (_grok, 0, ()),
    "kimi": (_kimi, 22, ("rg",)),
    "opencode": (_opencode, 0, ("rg",)),
}


def install(world, name, url):
    """Put the agent on the world's PATH, signed in to the API at `url`, or skip the test."""
    if not (INSTALLED / "installed").exists():
        pytest.skip("the agent programs are not installed; `make test` installs them where there is npm")
    configure, node, programs = _AGENTS[name]
    if node and _node_version() < node:
        pytest.skip(f"{name} needs Node {node}")
    world.provide(*programs, *(["node"] if node else []))
    (world.bin / name).symlink_to(INSTALLED / "node_modules/.bin" / name)
    env, files = configure(url)
    world.env |= env | {"NODE_COMPILE_CACHE": str(INSTALLED / "compiled")}  # spares each launch much of its start-up
    world.write({world.home / path: content for path, content in files.items()})


@cache
def _node_version():
    return int(subprocess.check_output([outside_program("node"), "--version"], env={})[1:].split(b".")[0])
