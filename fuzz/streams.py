"""No line of an agent's output makes an adapter raise, or gives an event whose text is not text."""

import atheris
from harness import fuzz

with atheris.instrument_imports(include=["okstra"]):
    from okstra.agents.providers import BUILT_IN, load_provider
    from okstra.agents.providers.base import Failure, Said, Served, Spent, ToolUse
    from okstra.model.settings import Settings

    PROVIDERS = [load_provider(name, Settings()) for name in BUILT_IN]

USAGE = '{"input_tokens":1,"output_tokens":2,"total_tokens":3,"cached":0,"models":{"m":{"total_tokens":3}}}'
SEEDS = [
    '{"type":"assistant","message":{"model":"m","content":[{"type":"tool_use","name":"Read","input":{"path":"a"}}]}}',
    '{"type":"assistant","api_error_params":{"rate_limit_info":{"resetsAt":1798203580}}}',
    f'{{"type":"result","status":"success","result":"ok","total_cost_usd":0.1,"usage":{USAGE},"stats":{USAGE}}}',
    '{"type":"result","is_error":true,"api_error_status":429,"result":"usage limit, resets 3pm (Europe/Oslo)"}',
    '{"type":"result","status":"error","error":{"message":"quota: resets at 2027-01-05T09:00Z"}}',
    '{"type":"item.started","item":{"type":"command_execution","command":"/bin/bash -lc \'cat a\'"}}',
    '{"type":"item.completed","item":{"type":"file_change","changes":[{"path":"a"}]}}',
    f'{{"type":"turn.completed","usage":{USAGE}}}',
    '{"type":"turn.failed","error":{"message":"usage limit. Try again at Jan 5th, 2027 9:00 AM"}}',
    '{"type":"step_finish","part":{"tokens":{"input":1,"output":1,"reasoning":0,"cache":{"read":0,"write":0}}}}',
    '{"type":"error","error":{"data":{"message":"retry after 2 hours","statusCode":429}}}',
    '{"role":"assistant","content":"x","tool_calls":[{"function":{"name":"Read","arguments":"{}"}}]}',
    "responses_retry delay=3600s http_status_code=429 ProviderModelNotFoundError: m",
]
WORDS = ["null", "true", "[]", "{}", '""', "-1", "1e999", "NaN", "9" * 30, "\\ud800", "\\u0000", "../"]


def target(line: str) -> None:
    for provider in PROVIDERS:
        for event in [*provider.read(line), provider.warning(line), provider.explain(1, line)]:
            match event:
                case Said(text) | Served(text) | ToolUse(text) | Failure(_, text):
                    assert isinstance(text, str)
                case Spent(usage):
                    assert all(0 <= figure < float("inf") for _, figure in usage if figure is not None)


fuzz(target, SEEDS, WORDS)
