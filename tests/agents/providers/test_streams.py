import pytest

from okstra.agents.providers import load_provider
from okstra.agents.providers.base import Said
from okstra.model.settings import Settings


@pytest.mark.parametrize(("tokens", "cost"), [("-1", "1"), ("1", "-1"), ("1", "NaN"), ("1", "1e999")])
def test_impossible_usage_is_unknown_and_the_answer_is_kept(tokens, cost):
    usage = f'"total_cost_usd": {cost}, "usage": {{"input_tokens": {tokens}, "output_tokens": 1}}'
    assert load_provider("claude", Settings()).read(f'{{"type": "result", "result": "ok", {usage}}}') == [Said("ok")]
