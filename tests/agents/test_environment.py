import asyncio

import pytest

from okstra.agents.environment import inside_worker, keys_present, withheld_keys
from okstra.agents.providers.base import Account
from okstra.agents.providers.command import Command
from okstra.agents.redaction import Redactor
from okstra.model.settings import ProviderSettings, Settings

KEY = "sk-dummy-0123456789"


def test_a_worker_gets_only_the_keys_that_are_named_for_it(desk, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GH_TOKEN", "GITLAB_TOKEN"):
        monkeypatch.setenv(name, KEY)
    desk.ask_all(desk.call("a", provider={"pass_env": ["OPENAI_API_KEY"], "env": {"MODE": "x"}}), desk.call("b"))
    a, b = (desk.received(name)[0]["env"] for name in "ab")
    assert [name for name, value in a.items() if value in (KEY, "x")] == ["OPENAI_API_KEY", "MODE"]
    assert KEY not in b.values()


@pytest.mark.parametrize("subscription", [True, False])
def test_a_subscription_keeps_the_vendors_own_key_from_being_billed(inside, monkeypatch, subscription):
    class Vendor(Command):
        keys = ("XAI_API_KEY",)

        def account(self, environ):
            return Account(installed=True, signed_in=True, keys=() if subscription else self.keys)

    monkeypatch.setenv("XAI_API_KEY", KEY)
    assert (
        "XAI_API_KEY" in asyncio.run(withheld_keys(Vendor("v", ProviderSettings()), keys_present(Settings())))
    ) is subscription


def test_nothing_that_a_worker_inherits_points_at_the_checkout(desk, monkeypatch):
    root = desk.world.root
    pointers = {
        "PWD": root,
        "PYTHONPATH": f"{root}/src:/opt/lib",
        "VIRTUAL_ENV": root / ".venv",
        "GIT_DIR": root / ".git",
    }
    for name, value in pointers.items():
        monkeypatch.setenv(name, str(value))
    desk.ask(desk.call("a"))
    env = desk.received("a")[0]["env"]
    assert [name for name, value in env.items() if str(root) in value] == []
    assert (env["PWD"], env["PYTHONPATH"]) == (str(desk.worktree.path), f"{desk.worktree.path}/src:/opt/lib")


def test_okstra_can_tell_that_it_is_inside_a_worker(desk, monkeypatch):
    desk.ask(desk.call("a"))
    assert not inside_worker()
    for name, value in desk.received("a")[0]["env"].items():
        monkeypatch.setenv(name, value)
    assert inside_worker()


def test_a_key_reaches_no_stored_file_event_or_answer(desk, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    program = "key = os.environ['OPENAI_API_KEY']; answer(key) if attempt > 1 else sys.exit(f'Boom {key}')"
    outcome = desk.ask(desk.call("a", program, provider={"pass_env": ["OPENAI_API_KEY"]}, prompt=f"Why is {KEY} bad?"))
    assert outcome.answer.findings[0].title == "[redacted]"
    assert [path.name for path, content in desk.stored().items() if KEY.encode() in content] == []
    assert KEY not in str(desk.events) + desk.received("a")[0]["prompt"]


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("DB_PASSWORD", 'a"b\\c-ü-0123456789abcdef', None),
        ("DB_URL", "postgres://me@corp:0123456789abcdef@host/db", "0123456789abcdef"),
        ("DB_URL", "postgres://host/db?user=me&password=0123456789abcdef&ssl=1", "0123456789abcdef"),
    ],
)
def test_a_secret_is_found_however_it_is_spelled(desk, monkeypatch, name, value, secret):
    monkeypatch.setenv(name, value)
    program = f"answer({secret!r} or os.environ[{name!r}])"
    outcome = desk.ask(desk.call("a", program, provider={"pass_env": [name]}))
    assert outcome.answer.findings[0].title == "[redacted]"
    assert [path.name for path, content in desk.stored().items() if b"0123456789abcdef" in content] == []


def test_words_and_paths_are_not_taken_for_keys(inside, monkeypatch):
    values = {
        "OPENAI_API_KEY": "ollama",
        "DB_PASSWORD": "postgres",
        "SOME_CREDENTIALS": str(inside.home),
        "GH_TOKEN": KEY,
    }
    values |= {"DATABASE_URL": "postgres://shop:sixteen-letters!@db/shop", "CACHE_URL": "redis://:redis@cache:6379"}
    values["SONAR_PROJECT_KEY"] = "the-name-of-the-project"
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    settings = Settings(providers={"a": ProviderSettings(command=["a"], env={"XAI_API_KEY": "xai-dummy"})})
    assert Redactor(settings).secrets == [KEY, "sixteen-letters!", "xai-dummy", "//:redis"]
