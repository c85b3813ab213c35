import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okstra.agents.answers import InvalidAnswer, NoAnswer, OversizedAnswer, read_answer
from okstra.agents.schema import strict_schema
from okstra.crosscheck.answers import Analysis, Ballot, Grouping
from okstra.model.base import Answer

VALUE = {
    "findings": [
        {"title": "Total is wrong", "detail": 'It returns {"findings": []} } early', "severity": "high"},
        {"title": "No lock", "evidence": [{"path": "a.py", "line": 3, "quote": "x = {'findings': []}"}]},
    ],
    "blocked": None,
}
EXPECTED = Analysis.model_validate(VALUE)
ANSWER = json.dumps(VALUE)
PRETTY = json.dumps(VALUE, indent=2)
EXAMPLE = 'Answer like this:\n```json\n{"findings": [{"title": "An example"}]}\n```\n'

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
)


@pytest.mark.parametrize(
    "text",
    [
        ANSWER,
        VALUE,
        f"```json\n{PRETTY}\n```",
        f"\ufeff{PRETTY}".replace("\n", "\r\n"),
        f"See [1] first. I looked at it: {ANSWER} Hope that's {{useful}}.",
        f"Looking.{ANSWER}",
        f"{EXAMPLE}Mine is {ANSWER}.",
        f"{strict_schema(Analysis)}\n{ANSWER}",
        f"{ANSWER}\n{strict_schema(Analysis)}",
        f'The form is {{"findings": [...]}}, so {ANSWER}',
        f"\x1b[32m{ANSWER[:12]}\x1b[0m{ANSWER[12:]}\x1b[0m",
        f'if (x) {{ y: "a" + b, so {ANSWER}',
        f'+ settings = {{"a": [\n+ more code\n{ANSWER}',
        f'```json\n{{"findings": [{{"title": "x"}},\n```\nOnce more:\n```json\n{ANSWER}\n```',
        f'<think>Perhaps {{"findings": []}}</think>{ANSWER}',
        f'{ANSWER}\n{{"tokens": 12}}',
        f'{ANSWER}\nNote that `{{"a": 1, ...}}`, `{{"b": [1]}}` and `f() {{}}` are fine.',
    ],
)
def test_the_answer_is_found_among_whatever_surrounds_it(text):
    reading = read_answer(text, Analysis)
    assert (reading.answer, reading.repaired) == (EXPECTED, False)


@pytest.mark.parametrize("before", ["", EXAMPLE, EXAMPLE + "Mine is "])
@pytest.mark.parametrize(
    "text",
    [
        '{"findings": [{"title": "t",},],}',
        "{'findings': [{'title': 't'}], 'blocked': None}",
        '{findings: [{title: "t"}]}',
        "{“findings”: [{“title”: “t”}]}",
        '{"findings": [{"title": "one\n```json\n{"findings": []}\n```\n',
        '{"note": oops, "result": {"findings": []}',
        """{'result': {"findings": []}""",
    ],
)
def test_what_is_not_json_is_invalid_and_nothing_in_or_before_it_counts(before, text):
    with pytest.raises(InvalidAnswer):
        read_answer(before + text, Analysis)


def test_a_wrapped_answer_is_unwrapped_and_that_is_recorded():
    reading = read_answer('{"result": {"findings": [{"title": "t"}]}}', Analysis)
    assert ([finding.title for finding in reading.answer.findings], reading.repaired) == (["t"], True)


@pytest.mark.parametrize("before", ["", EXAMPLE, EXAMPLE + "```json\n"])
@pytest.mark.parametrize("whole", [ANSWER, PRETTY, repr(VALUE), json.dumps({"note": "x", "result": VALUE})])
def test_an_answer_cut_at_any_character_is_invalid(before, whole):
    for length in range(1, len(whole)):
        with pytest.raises(InvalidAnswer, match="cut off"):
            read_answer(before + whole[:length], Analysis)


@pytest.mark.parametrize("after", ["\n```\n", "\n[output truncated]\n", "\nError: stream closed"])
def test_an_answer_cut_before_other_output_is_invalid(after):
    for length in range(PRETTY.index('"') + 1, len(PRETTY)):
        with pytest.raises(InvalidAnswer):
            read_answer(EXAMPLE + PRETTY[:length] + after, Analysis)


@pytest.mark.parametrize(
    ("final", "fault"),
    [
        ('{"findings": [{"detail": "d"}]}', "findings.0.title: Field required"),
        ('{"findings": null}', "findings: Field required"),
        ("{}", "findings: Field required"),
        ('{"issues": [{"name": "n"}]}', "with the keys findings, examined"),
        ('{"title": "t"}', "with the keys"),
        ('{"error": "overloaded"}', "with the keys"),
        ('[{"title": "t"}]', "with the keys"),
        ('{"findings": [{"title": oops}]}', "not valid at: oops"),
        ('{"note": oops, "findings": []}', "not valid at: oops"),
        ('{"findings": [{"title": "it gives {"findings": []} when', "cut off"),
        ("```json\n", "cut off"),
        ('{"findings": [{"title": "a"}]}, {"title": "b"}]}', "goes on after"),
        ('Had all been well I would send `{"findings": []}` instead.', "more than one answer"),
    ],
)
def test_an_invalid_final_answer_does_not_lose_to_an_example(final, fault):
    with pytest.raises(InvalidAnswer, match=fault):
        read_answer(EXAMPLE + final, Analysis)


@pytest.mark.parametrize("text", ["", "All fine.", "See [1] and {this}, or f() {}", strict_schema(Analysis), None])
def test_text_without_json_is_no_answer(text):
    with pytest.raises(NoAnswer):
        read_answer(text, Analysis)


def test_an_echoed_prompt_is_not_the_answer():
    prompt = EXAMPLE + 'The code: x = {"findings": [\n'
    with pytest.raises(NoAnswer):
        read_answer(prompt, Analysis, prompt=prompt)
    assert read_answer(prompt + ANSWER, Analysis, prompt=prompt).answer == EXPECTED


def test_an_object_about_something_else_is_not_an_answer_that_needs_no_key():
    class Remarks(Answer):
        remarks: list[str] = []

    assert read_answer("{}", Remarks).answer == Remarks()
    with pytest.raises(InvalidAnswer):
        read_answer('{"status": "failed"}', Remarks)


def test_bare_groups_do_not_lose_to_an_example():
    with pytest.raises(InvalidAnswer):
        read_answer('{"groups": [["i1", "i2"]]}\n[["i3", "i4"]]', Grouping)


def test_an_unreadable_vote_loses_only_itself():
    votes = [{"id": "F-1", "verdict": "disag"}, "agree", {"id": "F-3", "verdict": "Agree"}]
    assert [vote.id for vote in read_answer({"votes": votes}, Ballot).answer.votes] == ["F-3"]
    with pytest.raises(InvalidAnswer, match="verdict"):
        read_answer({"votes": votes[:2]}, Ballot)


def test_the_faults_fit_in_a_prompt():
    with pytest.raises(InvalidAnswer) as raised:
        read_answer({"findings": [{}] * 25}, Analysis)
    assert raised.value.faults[19:] == ["findings.19.title: Field required", "… and 5 more faults"]


@pytest.mark.parametrize("text", ['{"a":' * 100_000 + '{"findings": []}', '{"findings":' + "[" * 1_000_000])
def test_deep_nesting_names_its_limit(text):
    with pytest.raises(OversizedAnswer, match="64 levels"):
        read_answer(text, Analysis)


def test_a_million_braces_hide_no_answer():
    assert read_answer("{" * 1_000_000 + "\n" + ANSWER, Analysis).answer == EXPECTED


@given(st.dictionaries(st.text(), json_values), st.sampled_from([None, 2]), st.booleans())
def test_valid_json_is_read_exactly(value, indent, ascii_only):
    sent = {"findings": [], "more": value}
    assert read_answer(json.dumps(sent, indent=indent, ensure_ascii=ascii_only), Analysis).given == sent


@given(st.lists(st.text(min_size=1).map("t{}".format), min_size=1), st.data())
def test_no_beginning_of_any_answer_is_an_answer(titles, data):
    whole = json.dumps({"findings": [{"title": title} for title in titles]})
    with pytest.raises(InvalidAnswer):
        read_answer(EXAMPLE + whole[: data.draw(st.integers(1, len(whole) - 1))], Analysis)
