import asyncio
import json

import pytest

from okstra.agents.runners import local
from okstra.model.calls import Access, Cause

pytestmark = pytest.mark.slow


def printing(value):
    return f"print({(value if isinstance(value, str) else json.dumps(value))!r})"


@pytest.mark.parametrize("first", ["sys.exit(1)", "os.kill(os.getpid(), 9)", "pass", "answer('Half'); sys.exit(1)"])
def test_after_a_crash_or_silence_the_same_prompt_goes_once_more(desk, first):
    outcome = desk.ask(desk.call("a", f"if attempt == 1:\n {first}\nelse:\n answer('Whole')"))
    assert (outcome.answer.findings[0].title, outcome.report.attempts) == ("Whole", 2)
    assert [given["prompt"] for given in desk.received("a")] == ["Why?", "Why?"]


def test_an_invalid_answer_goes_back_with_its_faults(desk):
    outcome = desk.ask(desk.call("a", f"answer() if attempt > 1 else {printing({'findings': [{}]})}"))
    retry = desk.received("a")[1]["prompt"]
    assert outcome.report.status == "completed"
    assert retry.startswith("Why?\n") and "- findings.0.title: Field required" in retry
    assert desk.files.file("prompts", "a-analyse", ".md").read_text() == "Why?"
    assert desk.files.file("prompts", "a-analyse-retry", ".md").read_text() == retry
    assert [error.kind for error in desk.errors()] == ["contract-violation"]


def test_the_callers_own_check_sends_an_answer_back_too(desk):
    outcome = desk.ask(desk.call("a", check=lambda _: ["F-1 names no stage."]))
    assert (outcome.answer, outcome.report.cause) == (None, Cause.INVALID_ANSWER)
    assert "- F-1 names no stage." in desk.received("a")[1]["prompt"]


def test_all_causes_share_the_one_retry(desk):
    outcome = desk.ask(desk.call("a", "print('{\"findings\": [{\"ti') if attempt == 1 else sys.exit('Boom')"))
    assert (outcome.report.status, outcome.report.attempts) == ("error", 2)
    assert outcome.report.reason == "It exited with code 1: Boom."
    error = desk.errors()[-1]
    assert (error.kind, error.worker, error.exit_code, error.stderr) == ("cli-failure", "a", 1, "Boom")
    assert "python" in error.command and error.duration_ms > 0


@pytest.mark.parametrize(
    ("stderr", "cause", "advice"),
    [
        ("Error: not logged in", Cause.SIGN_IN, "Sign in to a."),
        ("Your credit balance is too low", Cause.BILLING, "Check the credit"),
        ("Error: model not found", Cause.UNKNOWN_MODEL, "--workers a:MODEL"),
        ("error: unknown option '--new'", Cause.REJECTED_FLAG, "okstra doctor"),
    ],
)
def test_what_asking_again_cannot_mend_is_not_asked_again(desk, stderr, cause, advice):
    report = desk.ask(desk.call("a", f"sys.exit({stderr!r})")).report
    assert (report.status, report.cause, report.attempts) == ("error", cause, 1)
    assert stderr in report.reason and advice in report.reason


@pytest.mark.parametrize(
    ("said", "cause"), [("Not logged in", Cause.SIGN_IN), ('{"findings": [{"title": "Not logged in', Cause.CRASH)]
)
def test_a_program_may_say_why_it_failed_in_place_of_its_answer(desk, said, cause):
    assert desk.ask(desk.call("a", f"{printing(said)}; sys.exit(1)")).report.cause is cause


def test_a_program_that_is_not_there_is_named(desk):
    report = desk.ask(desk.call("a", provider={"command": ["no-such-agent"]})).report
    assert (report.cause, report.attempts) == (Cause.NOT_INSTALLED, 1)
    assert "no-such-agent" in report.reason


def test_a_deadline_is_not_retried_and_an_answer_printed_before_it_does_not_count(desk):
    outcome = desk.ask(desk.call("a", "answer(); time.sleep(99)"), deadline=0.3)
    assert (outcome.answer, outcome.report.status, outcome.report.attempts) == (None, "timeout", 1)
    assert "0.3 s" in outcome.report.reason and "--timeout" in outcome.report.reason


@pytest.mark.parametrize(
    "said",
    [
        {"findings": [], "blocked": "The folder is empty"},
        {"blocked": "The folder is empty"},
        {"findings": [], "blocked": None, "error": {"message": "The model gave no reply"}},
        {"findings": [], "status": "Failed"},
        {"findings": [], "isError": True},
        {"findings": [], "success": False},
        {"findings": [], "blocked": "N/A", "errors": ["The model timed out"]},
    ],
)
def test_a_worker_that_could_not_read_the_code_has_not_answered(desk, said):
    outcome = desk.ask(desk.call("a", printing(said)))
    assert (outcome.answer, outcome.report.status, outcome.report.cause) == (None, "error", Cause.BLOCKED)


@pytest.mark.parametrize(
    "said",
    [
        {"findings": [], "status": "ok", "is_error": False, "success": True},
        '{"findings": []}\nThe handler rightly answers {"error": "not found"}.',
        {"findings": [], "blocked": "", "error": None, "unknowns": ["I did not review the changes to the docs."]},
        {"findings": [], "unknowns": ["I could not read the code of the payment service."]},
        {"findings": [], "unknowns": ["With mode 0600 other users cannot read the files."]},
    ],
)
def test_a_worker_that_did_read_it_has(desk, said):
    assert desk.ask(desk.call("a", printing(said))).report.status == "completed"


def test_an_echoed_prompt_is_no_answer(desk):
    prompt = 'If you cannot read the code, say so. Example:\n{"findings": [{"title": "Example"}]}'
    echoes = desk.call("a", "print(prompt)", prompt=prompt)
    answers = desk.call("b", f"print(prompt); {printing({'findings': []})}", prompt=prompt)
    assert [outcome.report.cause for outcome in desk.ask_all(echoes, answers)] == [Cause.INVALID_ANSWER, None]


def test_an_executor_starts_each_attempt_from_a_reset_and_its_changes_stay(desk):
    edit = desk.worktree.path / "new.py"
    program = "open('new.py', 'a').write(str(attempt)); answer() if attempt > 1 else sys.exit(1)"
    call = desk.call("a", program, access=Access.WRITE, before_attempt=lambda: edit.unlink(missing_ok=True))
    outcome = asyncio.run(desk.new_dispatcher().within(desk.worktree).ask(call))
    assert (edit.read_text(), outcome.report.violations) == ("2", [])


@pytest.mark.parametrize(("count", "cause"), [(2_000, None), (2_001, Cause.OVER_LIMIT), (500_000, Cause.OVER_LIMIT)])
def test_the_limit_on_findings(desk, count, cause):
    report = desk.ask(
        desk.call("a", f"print('{{\"findings\": [' + ', '.join(['{{\"title\": \"x\"}}'] * {count}) + ']}}')")
    ).report
    assert (report.cause, report.attempts) == (cause, 1)
    assert cause is None or "2,000 findings" in report.reason


@pytest.mark.parametrize("layout", ["None", "0"])
def test_the_limit_on_an_answer(desk, layout):
    program = f"print(json.dumps({{'findings': [{{'title': 'x' * 100_000}}] * 161}}, indent={layout}))"
    report = desk.ask(desk.call("a", program)).report
    assert (report.cause, report.attempts) == (Cause.OVER_LIMIT, 1)
    assert "16 MB" in report.reason


@pytest.mark.parametrize(("noise", "size"), [("noise", 1), ('{"a": 1}', 1), ("noise", 500_000)])
def test_a_flood_before_an_answer_is_not_part_of_it(desk, noise, size):
    call = desk.call("a", f"print('{noise}\\n' * 3_000_000); answer('x' * {size})")
    assert [len(desk.ask(call).answer.findings[0].title) for _ in range(2)] == [size, size]
    assert desk.files.state("journal", ".jsonl").stat().st_size < 1_000_000


def test_the_limit_on_output(desk, monkeypatch):
    monkeypatch.setattr(local, "OUTPUT_BYTES", 100_000)
    report = desk.ask(desk.call("a", "while True: print('noise')")).report
    assert (report.cause, report.attempts) == (Cause.OVER_LIMIT, 1)
    assert "256 MB" in report.reason
