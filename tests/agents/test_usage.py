import pytest

from okstra.agents.prices import has_price, list_price
from okstra.agents.reports import is_another_model
from okstra.model.calls import CallReport, Usage, total_usage
from okstra.model.roster import Worker
from okstra.model.settings import ProviderSettings, Settings


def report(worker, attempts=1, **usage):
    fixed = {"call": "analyse", "step": "analyse", "role": "analyser", "provider": "p", "status": "error", "model": "m"}
    return CallReport(worker=worker, attempts=attempts, usage=Usage(**usage), **fixed)


def test_a_total_is_unknown_unless_every_call_that_was_made_has_the_figure():
    total = total_usage([report("a", total_tokens=5, cost_usd=0.1), report("b", total_tokens=2), report("c", 0)])
    assert total.grand == Usage(total_tokens=7)
    assert total.known == Usage(total_tokens=7, cost_usd=0.1)
    assert total.by_worker == {"a": Usage(total_tokens=5, cost_usd=0.1), "b": Usage(total_tokens=2)}


def test_no_calls_cost_an_unknown_amount_not_zero():
    assert total_usage([]).grand == Usage()


def test_cached_tokens_are_priced_once_and_a_long_session_is_not_one_long_request():
    usage = Usage(
        input_tokens=3_000_000, cached_tokens=1_000_000, cache_write_tokens=1_000_000, output_tokens=1_000_000
    )
    assert list_price(usage, "anthropic/claude-sonnet-4-5") == pytest.approx(3 + 0.3 + 3.75 + 15)


def test_an_unknown_model_or_count_has_no_price():
    assert list_price(Usage(input_tokens=1, output_tokens=1), "homespun") is None
    assert list_price(Usage(total_tokens=1), "gpt-5") is None


@pytest.mark.parametrize(("model", "known"), [("gpt-5", True), ("gemini-3.1-pro", True), ("default", False)])
def test_which_workers_can_be_held_to_a_cost_cap(model, known):
    settings = Settings(providers={"bot": ProviderSettings(command=["bot"])})
    assert has_price(Worker(id="bot", provider="bot", vendor="bot", model=model), settings) is known


@pytest.mark.parametrize(
    ("asked", "served", "differs"),
    [
        ("opus", "claude-opus-5-6", False),
        ("opus[1m]", "claude-opus-5-6[1m]", False),
        ("default", "anything", False),
        ("gpt-5", None, False),
        ("gpt-5", "gpt-5-2025-08-07", False),
        ("claude-haiku-4-5", "us.anthropic.claude-haiku-4-5-20251001-v1:0", False),
        ("openai/gpt-5", "gpt-5", False),
        ("gemini-3.1-pro", "gemini-3.1-pro-preview-customtools", False),
        ("opus", "claude-sonnet-5", True),
        ("gpt-5", "gpt-5-mini", True),
        ("claude-opus-5", "claude-opus-5-6", True),
        ("gemini-3.5-flash", "gemini-3.8-flash", True),
    ],
)
def test_an_alias_or_a_dated_release_is_not_another_model(asked, served, differs):
    assert is_another_model(asked, served) is differs
