import itertools
import json
import math
import random

import pytest

from okstra.agents.providers import BUILT_IN, load_provider
from okstra.agents.providers.base import Said
from okstra.agents.runners.transcript import Transcript
from okstra.model.settings import Settings

SETTINGS = Settings(providers={"acp": {"acp": ["agent"]}})
KEYS = (
    "type event role message content text item command usage input_tokens output_tokens part tokens stats models "
    "status error result is_error errors api_error_status tool read model name input tool_calls structured_output code"
)
WORDS = (
    "assistant result text error item.started item.completed turn.completed turn.failed tool_use step_finish message"
)
ODD = [None, True, False, 0, -1, 429, 10**30, 0.5, math.nan, math.inf, "", "é", *WORDS.split()]


def odd_value(chance, depth):
    keys = chance.sample(KEYS.split(), chance.randrange(9) if depth else 0)
    inner = {key: odd_value(chance, depth - 1) for key in keys}
    return chance.choice([chance.choice(ODD), inner, inner, list(inner.values())[:2]])


def odd_lines():
    chance = random.Random(0)
    yield from ("[" * 100_000, "null", '{"type": "result"', "", "Plain wörds\0")
    for kind in WORDS.split() * 30:
        fields = {key: odd_value(chance, 2) for key in chance.sample(KEYS.split(), 12)}
        yield json.dumps(fields | {"type": kind, "event": kind})


def test_no_line_breaks_an_adapter_or_what_adds_its_events_up():
    providers = [load_provider(name, SETTINGS) for name in [*BUILT_IN, "acp"]]
    for line, provider in itertools.product(odd_lines(), providers):
        transcript = Transcript("/project")
        for event in provider.read(line):
            transcript.add(event)
        assert provider.warning(line) is None
        assert isinstance(transcript.answer.text(), str)


@pytest.mark.parametrize(("tokens", "cost"), [("-1", "1"), ("1", "-1"), ("1", "NaN"), ("1", "1e999")])
def test_impossible_usage_is_unknown_and_the_answer_is_kept(tokens, cost):
    usage = f'"total_cost_usd": {cost}, "usage": {{"input_tokens": {tokens}, "output_tokens": 1}}'
    assert load_provider("claude", Settings()).read(f'{{"type": "result", "result": "ok", {usage}}}') == [Said("ok")]


def test_what_gemini_said_before_an_error_is_no_answer_whatever_its_exit_code():
    said = {"type": "message", "role": "assistant", "content": '{"findings": []}'}
    provider, transcript = load_provider("gemini", Settings()), Transcript("/project")
    for line in (said, {"type": "result", "status": "error", "error": {"message": "Too many turns"}}):
        for event in provider.read(json.dumps(line)):
            transcript.add(event)
    assert transcript.answer.text() == ""
