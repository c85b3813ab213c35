"""Any text is an answer that can be stored, or is turned down in words; a cut-off answer always is."""

import json

import atheris
from harness import fuzz

with atheris.instrument_imports(include=["okstra"]):
    from okstra.agents.answers import InvalidAnswer, NoAnswer, read_answer
    from okstra.crosscheck.answers import Analysis, Ballot, Grouping

SEEDS = [
    '```json\n{"findings": [{"title": "t", "severity": "high", "evidence": ["a.py:1", {"file": "a", "line": "1-2",'
    ' "external": null}], "proof": {"files": [], "command": "sh a"}}], "unknowns": "u", "blocked": false}\n```',
    'Mine: {"votes": [{"id": 1, "verdict": "Agree", "basis": null}, 3]} Done.',
    '{"result": {"groups": [["i1", "i2"]]}}',
]
WORDS = [
    "\\ud800",
    "\\u0000",
    "\x1b[0m",
    "```",
    "/*",
    "*/",
    "“",
    "”",
    "true",
    "null",
    "1e999",
    "{}",
    "[]",
    '"[',
    '"blocked":',
]


def target(text: str) -> None:
    for answer_type in (Analysis, Ballot, Grouping):
        try:
            answer = read_answer(text, answer_type).answer
        except (InvalidAnswer, NoAnswer) as error:
            str(error).encode()
        else:
            assert answer_type.model_validate_json(answer.model_dump_json()) == answer

    whole = json.dumps({"findings": [{"title": "t", "detail": text}]})
    assert len(read_answer(whole, Analysis).answer.findings[0].detail) == len(text)
    try:
        read_answer('{"findings": []}\n' + whole[: -1 - sum(text.encode()) % (len(whole) - 1)], Analysis)
    except InvalidAnswer:
        return
    raise AssertionError("A cut-off answer was accepted.")


fuzz(target, SEEDS, WORDS)
