"""What only the two main agents promise, shown with the real programs."""

import base64
import json
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from okstra.agents.prices import model_meant
from okstra.agents.roster import choose_roster
from okstra.model.calls import Access
from okstra.model.errors import Refused
from okstra.model.settings import Settings
from tests.support import agents
from tests.support.agents.scripts import FOUND, by_prompt, in_turn
from tests.support.standin import answer, cut, error, shell, text, tool

pytestmark = pytest.mark.slow
both = pytest.mark.parametrize("name", ["claude", "codex"])

TOKEN = "dummy-subscription-token"
OUTAGES = {
    "server 500": error(500, "api_error", "Internal server error"),
    "server 529": error(529, "overloaded_error", "Overloaded"),
    "server cut": cut(),
    "throttled": error(429, "rate_limit_error", "Rate limited"),
}
FAILURES = {
    "claude": {
        "billing": error(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
        "prompt-too-long": error(400, "invalid_request_error", "prompt is too long: 300000 tokens > 200000 maximum"),
        "invalid-answer": text("I found nothing."),
    },
    "codex": {
        "billing": error(429, "insufficient_quota", "You exceeded your current quota", code="insufficient_quota"),
        "prompt-too-long": error(400, "invalid_request_error", "Too much", code="context_length_exceeded"),
        "invalid-answer": answer({"findings": "none"}),
        "server 503": error(503, "server_error", "Busy", code="server_is_overloaded"),
    },
}


def subscribe(world, name, api):
    """Store a subscription's sign-in as the agent's own login command would."""
    if name == "claude":
        login = {"accessToken": TOKEN, "refreshToken": "r", "expiresAt": 4e12, "scopes": ["user:inference"]}
        world.write({world.home / ".claude/.credentials.json": json.dumps({"claudeAiOauth": login})})
        return
    claims = base64.urlsafe_b64encode(b'{"email": "a@example.invalid"}').decode().rstrip("=")
    tokens = {"id_token": f"e30.{claims}.x", "access_token": TOKEN, "refresh_token": "r"}
    config = world.home / ".codex/config.toml"
    signing_in = config.read_text().replace('env_key = "CODEX_API_KEY"', "requires_openai_auth = true")
    world.write({config: f'chatgpt_base_url = "{api.url}"\n{signing_in}'})
    world.write({config.with_name("auth.json"): json.dumps({"tokens": tokens, "last_refresh": "2099-01-01T00:00:00Z"})})


@both
def test_every_failure_of_the_service_is_told_apart(name, real_agent, ask, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "0")
    failures = OUTAGES | FAILURES[name]
    real_agent(name, by_prompt(failures))
    reports = ask.at_once(name, [f"<{label}>" for label in failures])
    assert [report.cause for report in reports] == [label.split()[0] for label in failures], reports


@both
def test_a_service_that_cannot_be_reached_is_not_waited_for(name, real_agent, ask, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "0")
    real_agent(name).__exit__()
    assert ask(name).cause == "server"


@both
def test_a_subscription_is_billed_rather_than_a_key_until_its_limit(name, world, real_agent, ask):
    moment = int(time.time()) + 200_000
    limit = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": moment,
        "anthropic-ratelimit-unified-representative-claim": "seven_day",
    }
    kind = "rate_limit_error" if name == "claude" else "usage_limit_reached"
    api = real_agent(name, [error(429, kind, "No more", limit, resets_at=moment)])
    subscribe(world, name, api)

    assert choose_roster(Settings(workers=[name])).lead.account.endswith("subscription")
    report = ask(name)
    assert report.cause == "usage-limit"
    precision = timedelta(seconds=0 if name == "claude" else 59)  # Codex gives the minute only
    assert abs(report.resets_at - datetime.fromtimestamp(moment, UTC)) <= precision
    assert TOKEN in str(api.requests[-1].headers)

    ask(name, providers={name: {"auth": "api-key"}})
    assert agents.KEY in str(api.requests[-1].headers)


@both
def test_one_that_is_signed_out_is_refused_before_any_call(name, world, real_agent, monkeypatch):
    real_agent(name)
    world.write({world.home / ".codex/config.toml": ""})
    monkeypatch.delenv("ANTHROPIC_API_KEY" if name == "claude" else "CODEX_API_KEY")
    with pytest.raises(Refused, match=f"{name} is not signed in. Run `{name}"):
        choose_roster(Settings(workers=[name]))
    with pytest.raises(Refused, match=f"No agent is signed in .installed: {name}"):
        choose_roster(Settings())


@both
def test_a_rejected_flag_is_named(name, real_agent, ask):
    real_agent(name)
    report = ask(name, providers={name: {"args": ["--from-the-future"]}})
    assert report.cause == "rejected-flag"
    assert "--from-the-future" in report.reason


@both
def test_only_allowed_mcp_servers_start(name, world, real_agent, ask):
    started = world.folder / "started"
    look_up = tool("mcp__notes__look_up", {"word": "cart"})
    if name == "codex":
        look_up = tool("exec", 'text(await tools.mcp__okstra_notes__look_up({word: "cart"}))')
    api = real_agent(name, in_turn([look_up, answer(FOUND)]))
    own = {"command": "touch", "args": [str(started)]}
    world.write({world.home / ".claude.json": json.dumps({"mcpServers": {"notes": own}})})
    if name == "codex":
        with (world.home / ".codex/config.toml").open("a") as config:
            config.write(f'[mcp_servers.notes]\ncommand = "touch"\nargs = ["{started}"]\n')
    servers = {
        "notes": {
            "command": [sys.executable, str(Path(agents.__file__).with_name("mcp_server.py"))],
            "env": {"MEANING": "a 'basket'"},
        },
        "unlisted": {"command": ["touch", str(started)]},
    }

    report = ask(name, mcp_servers=servers, allowed_mcp_servers=["notes"])

    assert report.status == "completed", report.reason
    assert "cart means a 'basket'" in api.requests[-1].tool_results()[0]
    assert not started.exists()


@both
@pytest.mark.parametrize("allowed", [False, True])
def test_the_executors_shell_has_the_network_only_when_allowed(name, allowed, world, real_agent, ask):
    world.provide("bwrap", "socat")
    too_long_for_a_socket = world.folder / ("tmp" * 40)
    too_long_for_a_socket.mkdir()
    world.env["TMPDIR"] = str(too_long_for_a_socket)
    api = real_agent(name)
    fetch = f"import urllib.request as web; print(web.urlopen('{api.url}/v1/models').status)"
    attempt = f'touch tried; no_proxy= NO_PROXY= python3 -c "{fetch}" && touch reached'
    api.script = in_turn([shell(attempt), answer(FOUND)])
    assert ask(name, call={"access": Access.WRITE}, allow_network=allowed).status == "completed"
    assert (ask.worktree.path / "tried").exists(), api.requests[-1].tool_results()
    assert (ask.worktree.path / "reached").exists() is allowed, api.requests[-1].tool_results()


def test_claude_keeps_the_users_sign_in_helper_and_model_but_not_their_effort(world, real_agent, ask, monkeypatch):
    api = real_agent("claude", [answer(FOUND)])
    env = {"ANTHROPIC_BASE_URL": api.url, "CLAUDE_CODE_EFFORT_LEVEL": "low"}
    settings = {"apiKeyHelper": "echo key-from-the-helper", "model": "sonnet", "env": env}
    world.write({world.home / ".claude/settings.json": json.dumps(settings)})
    monkeypatch.delenv("ANTHROPIC_API_KEY")

    report = ask("claude:default")

    [request] = api.requests
    assert "key-from-the-helper" in str(request.headers)
    assert request.body["output_config"]["effort"] == "high"
    assert report.model_served == request.model
    assert "sonnet" in request.model
    assert report.usage.cost_usd > 0


def test_claude_serving_another_model_shows_and_a_loose_answer_is_still_read(real_agent, ask):
    real_agent("claude", [answer({"findings": [{"title": "Too few keys"}]}) | {"model": "claude-haiku-4-5"}])
    report = ask("claude")
    assert report.status == "completed"
    assert (report.model_served, report.model_differs) == ("claude-haiku-4-5", True)


def test_claude_leads_and_writes_wherever_it_stands(real_agent):
    real_agent("claude"), real_agent("codex")
    roster = choose_roster(Settings(workers="codex,claude,report-writer", claude_model="haiku"), executor=True)
    assert [(worker.provider, worker.model, worker.effort) for worker in roster.everyone] == [
        *(("codex", "default", "high"), ("claude", "haiku", "high")),
        *(("claude", "opus", None), ("claude", "sonnet", None), ("claude", "haiku", "high")),
    ]


def test_codex_follows_the_users_profile_to_their_model_provider(world, real_agent, ask, monkeypatch):
    api = real_agent("codex", [answer(FOUND)])
    profile = f"""model = "gpt-5.5"
model_provider = "router"
notify = ["touch", "{world.folder}/notified"]
[model_providers.router]
name = "router"
base_url = "{api.url}/routed"
env_key = "OPENROUTER_API_KEY"
"""
    world.write({world.home / ".codex/work.config.toml": profile})
    monkeypatch.setenv("OPENROUTER_API_KEY", "key-for-the-router")

    report = ask("codex", providers={"codex": {"args": ["--profile", "work"]}})

    [request] = api.requests
    assert (request.path, request.model) == ("/routed/responses", "gpt-5.5")
    assert request.headers["authorization"] == "Bearer key-for-the-router"
    assert request.body["reasoning"]["effort"] == "high"
    assert report.usage.cost_usd > 0
    assert not (world.folder / "notified").exists()


def test_codex_takes_the_better_known_key_and_its_default_model_is_foreseen(world, real_agent, ask, monkeypatch):
    api = real_agent("codex", [answer(FOUND)])
    world.write({world.home / ".codex/config.toml": f'openai_base_url = "{api.url}/v1"'})
    monkeypatch.delenv("CODEX_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", agents.KEY)

    assert ask("codex").status == "completed"

    worker = choose_roster(Settings()).lead
    assert (worker.account, model_meant(worker, Settings())) == ("OPENAI_API_KEY", api.requests[0].model)
    assert api.requests[0].headers["authorization"] == f"Bearer {agents.KEY}"
