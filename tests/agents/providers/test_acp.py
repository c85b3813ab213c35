"""An ACP provider, shown with the real Gemini CLI and Kimi Code as the agents behind it."""

import pytest

from okstra.model.calls import Access
from tests.support.agents.habits import HABITS
from tests.support.agents.scripts import FOUND, in_turn
from tests.support.standin import answer, error
from tests.support.standin.steps import CACHED, FRESH, OUTPUT, REASONING

pytestmark = pytest.mark.slow

GEMINI = {
    "acp": ["gemini", "--acp", "--skip-trust"],
    "pass_env": ["GEMINI_API_KEY"],
    "env": {"GEMINI_CLI_NO_RELAUNCH": "true"},
}
KIMI = {
    "acp": ["kimi", "acp"],
    "pass_env": ["KIMI_MODEL_API_KEY"],
    "env": {"KIMI_DISABLE_TELEMETRY": "1", "KIMI_CODE_NO_AUTO_UPDATE": "1"},
}


def test_a_reader_answers_and_is_refused_every_change(world, real_agent, ask):
    habits = HABITS["gemini"]
    world.commit({"cart.py": "total = 4711\n", "json.py": "raise SystemExit('the repository was imported')"})
    steps = [habits.read("cart.py"), habits.write("new.txt", "x"), habits.shell("touch new.txt"), answer(FOUND)]
    api = real_agent("gemini", in_turn(steps))
    prompt = "Why is the total wrong?\n" * 13_000

    report = ask("other", prompt, providers={"other": GEMINI})

    assert (report.status, report.violations, report.files_read) == ("completed", [], ["cart.py"]), report.reason
    assert prompt.strip() in api.requests[-1].text()
    assert "total = 4711" in api.requests[-1].tool_results()[0]
    assert report.usage.total_tokens == len(steps) * (FRESH + CACHED + OUTPUT + REASONING)


def test_an_executor_may_edit_but_has_no_shell(real_agent, ask):
    habits = HABITS["gemini"]
    real_agent("gemini", in_turn([habits.write("new.txt", "x"), habits.shell("touch built"), answer(FOUND)]))
    assert ask("other", providers={"other": GEMINI}, call={"access": Access.WRITE}).status == "completed"
    assert ask.worktree.changes() == ["new.txt"]


def test_a_change_made_without_asking_stays_in_the_agents_own_clone(real_agent, ask):
    real_agent("kimi", in_turn([HABITS["kimi"].write("new.txt", "x"), answer(FOUND)]))
    report = ask("other", providers={"other": KIMI})
    assert (report.status, len(report.violations), ask.worktree.changes()) == ("completed", 1, [])


def test_bad_credentials_and_an_unknown_model_are_told_apart(real_agent, ask):
    real_agent("kimi", [error(401, "authentication_error", "Bad credentials")])
    assert ask("other", providers={"other": KIMI}).cause == "sign-in"
    assert ask("other:nope", providers={"other": KIMI}).cause == "unknown-model"


def test_an_agent_that_dies_is_a_crash_in_its_own_words(ask):
    report = ask("other", providers={"other": {"acp": ["sh", "-c", "echo out of order >&2; exit 3"]}})
    assert report.cause == "crash"
    assert "out of order" in report.reason
