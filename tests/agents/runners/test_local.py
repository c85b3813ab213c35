"""What the runner makes of a provider that streams events."""

import json

import pytest

from okstra.agents import providers
from okstra.agents.providers import base
from okstra.agents.providers.command import Command
from okstra.model.calls import Cause, Usage

ANSWER = {"findings": [{"title": "Real"}]}


class Streaming(Command):
    """Each line names an event and gives its arguments."""

    streams = True
    plain_text = False
    takes_schema = False
    prompt_limit = 10_000

    def read(self, line):
        name, *given = json.loads(line)
        if name == "Spent":
            return [base.Spent(Usage(**given[0]))]
        return [base.Failure(Cause(given[0]), "Said so", stop=True) if name == "Stop" else getattr(base, name)(*given)]


@pytest.fixture(autouse=True)
def streaming(monkeypatch):
    monkeypatch.setattr(providers, "_adapter", lambda *_: Streaming)


def emitting(*events):
    return "".join(f"print({json.dumps(event)!r}, flush=True)\n" for event in events)


def test_what_was_said_before_a_tool_use_is_not_the_answer(desk):
    outcome = desk.ask(desk.call("a", emitting(["Said", '{"findings": []}'], ["ToolUse", "ls"])))
    assert outcome.report.cause is Cause.NO_RESULT


def test_structured_output_beats_text_and_the_audit_lists_what_was_read(desk):
    path = str(desk.worktree.path / "cart.py")
    events = [["ToolUse", f"Read {path}", path], ["Structured", ANSWER], ["Said", '{"findings": []}']]
    outcome = desk.ask(desk.call("a", emitting(*events)))
    assert (outcome.answer.findings[0].title, outcome.report.files_read) == ("Real", ["cart.py"])
    assert "- Read cart.py" in desk.files.file("worker-results", "a-analyse-audit", ".md").read_text()
    assert "Read cart.py" in [event.activity for event in desk.events if event.type == "call"]


def test_only_a_line_feed_ends_an_event(desk):
    program = (
        "os.write(1, json.dumps(['Structured', {'findings': [{'title': 'a\\u2028b'}]}], ensure_ascii=False).encode())"
    )
    assert desk.ask(desk.call("a", program)).answer.findings[0].title == "a\u2028b"


def test_a_provider_that_takes_no_schema_gets_it_after_the_prompt_which_is_saved_without(desk):
    desk.ask(desk.call("a", emitting(["Structured", ANSWER])))
    assert json.loads(desk.received("a")[0]["prompt"].splitlines()[-1])["type"] == "object"
    assert desk.files.file("prompts", "a-analyse", ".md").read_text() == "Why?"


def test_every_attempts_usage_counts_at_the_price_of_the_model_served(desk):
    spent = ["Spent", {"input_tokens": 1_000_000, "output_tokens": 0}]
    program = emitting(["Served", "claude-haiku-4-5"], spent) + "if attempt > 1: " + emitting(["Structured", ANSWER])
    report = desk.ask(desk.call("a", program, model="opus")).report
    assert report.usage == Usage(input_tokens=2_000_000, output_tokens=0, cost_usd=2)
    assert (report.model, report.model_served, report.model_differs) == ("opus", "claude-haiku-4-5", True)


def test_a_program_that_would_retry_for_ever_is_stopped(desk):
    report = desk.ask(desk.call("a", emitting(["Stop", "sign-in"]) + "time.sleep(99)")).report
    assert (report.cause, report.attempts) == (Cause.SIGN_IN, 1)


def test_silence_is_a_stall_and_is_retried_once(desk):
    report = desk.ask(desk.call("a", "time.sleep(99)"), stall_timeout=0.2).report
    assert (report.status, report.cause, report.attempts) == ("timeout", Cause.STALLED, 2)
    assert "stalled" in [event.state for event in desk.events if event.type == "call"]


def test_a_prompt_over_the_limit_is_never_cut(desk):
    report = desk.ask(desk.call("a", prompt="x" * 10_001)).report
    assert (report.cause, desk.received("a")) == (Cause.PROMPT_TOO_LONG, [])
    assert "10,000" in report.reason


def test_a_prompt_over_the_limit_goes_as_a_file_to_a_program_that_can_read_one(desk, monkeypatch):
    monkeypatch.setattr(Streaming, "reads_outside", True)
    program = "whole = open(prompt.split('the file ')[1].split(' (')[0]).read()\n"
    program += "print(json.dumps(['Structured', {'findings': [{'title': len(whole.split()[0])}]}]))"
    assert desk.ask(desk.call("a", program, prompt="x" * 10_001)).answer.findings[0].title == "10001"


def test_a_call_whose_watchdog_dies_says_so(desk):
    report = desk.ask(desk.call("a", "import os; os.kill(os.getppid(), 9)")).report
    assert report.cause is Cause.CRASH
    assert "watchdog failed" in report.reason
    assert "ended by signal 9" in report.reason
