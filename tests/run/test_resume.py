import asyncio
import signal
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from threading import Timer

import pytest

from okstra.crosscheck.briefing import Briefing
from okstra.run import resume
from okstra.run.session import Session
from okstra.store.catalog import find_task
from okstra.store.locks import locked
from okstra.store.project import project_at
from tests.support.planning import drafts, plan_it
from tests.support.processes import eventually
from tests.support.scripted import ANALYSE, CART, CRASH, FAILURE, finds, record_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]

REFUSAL = {"exit": 1, "stderr": "The prompt was rejected by the content policy."}
HANGS_ONCE = [finds() | {"sleep": 120}, finds("Weight is None")]


def made(agents, since=0):
    return sorted((call.worker, call.call) for call in agents.calls()[since:])


def alpha_has_answered(world):
    return any("worker=alpha status=completed" in log.read_text() for log in world.root.rglob("events-*"))


def test_an_inconclusive_run_goes_on_under_the_next_number_with_the_code_it_began_with(world, pair):
    pair.script("beta", analyse=[CRASH, CRASH, finds("Weight is None") | {"shell": f"cp cart.py {world.folder}/seen"}])
    world.okstra(*ANALYSE, "--quick", code=5)
    world.commit({"cart.py": "changed since\n"})

    record = record_of(world.json("resume"))

    assert made(pair, since=3) == [("beta", "analyse"), ("lead", "group")]
    assert (record["header"]["seq"], record["outcome"]) == (2, "completed")
    assert (world.folder / "seen").read_text() == CART


def test_a_run_that_a_later_phase_has_gone_past_is_not_resumed(world, pair):
    pair.script("alpha", write=[CRASH, CRASH, drafts()])
    world.okstra(*ANALYSE, "--task-id", "t", code=1)
    planned = plan_it(world, "--no-plan-verification")
    paid = pair.calls()

    assert world.json("resume")["record"] == planned["record"]
    assert (pair.calls(), world.json("status")["next"]) == (paid, "okstra approve t")


def test_a_finished_run_resumes_to_its_result_for_free_as_soon_as_its_command_lets_go(world, pair):
    first, paid = world.json("run", FAILURE), made(pair)
    tidying_up = ExitStack()
    tidying_up.enter_context(locked(find_task(project_at(None), None).lock()))
    Timer(0.5, tidying_up.close).start()

    assert world.json("resume") == first
    assert made(pair) == paid


def test_a_cap_pauses_with_what_was_found_and_counts_across_resumes(world, pair):
    assert "Weight is None (alpha, beta)" in world.okstra(*ANALYSE, "--max-calls", 2, code=3).stdout
    world.okstra("resume", code=3)
    assert len(pair.calls()) == 2
    assert "would go on with the unfinished run 1" in world.okstra(*ANALYSE, "--dry-run").stdout

    record = record_of(world.json("resume", "--max-calls", 4))

    assert len(pair.calls()) == 4
    assert [decision["text"] for decision in record["userDecisions"]] == ["Set max-calls to 4."]


@pytest.mark.parametrize(
    ("flags", "decision", "answered"),
    [
        (["--without", "gamma"], "Went on without gamma.", 2),
        (["--replace", "gamma=spare"], "Replaced gamma with spare.", 3),
    ],
)
def test_a_worker_at_its_usage_limit_can_be_dropped_or_replaced(world, pair, flags, decision, answered):
    pair.add("gamma", analyse={"exit": 1, "stderr": "You've hit your usage limit"})
    pair.add("spare")
    world.okstra("run", FAILURE, "--quick", code=3)

    record = record_of(world.json("resume", *flags))

    assert [each["text"] for each in record["userDecisions"]] == [decision]
    assert len(record["crossVerification"]["statements"]) == answered
    assert len(pair.calls("analyse", "alpha")) == len(pair.calls("analyse", "gamma")) == 1


def test_ctrl_c_exits_130_and_keeps_what_was_paid_for(world, pair):
    pair.script("beta", analyse=HANGS_ONCE)
    with world.start(*ANALYSE) as process:
        eventually(lambda: pair.calls(worker="beta") and alpha_has_answered(world))
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate()

    assert (process.returncode, "okstra resume" in out) == (130, True)
    world.okstra("resume")
    assert len(pair.calls("analyse", "alpha")) == 1


def test_a_detached_run_is_driven_by_one_command_only_and_can_be_cancelled(world, pair):
    pair.script("beta", analyse=HANGS_ONCE)

    assert world.json(*ANALYSE, "--detach")["outcome"] == world.json("status")["outcome"] == "running"
    eventually(lambda: pair.calls(worker="beta"))
    for rival in (["resume"], [*ANALYSE]):
        assert "already running" in world.okstra(*rival, code=2).stderr
    world.okstra("cancel")

    assert world.json("status")["outcome"] == "interrupted"
    assert "not running" in world.okstra("cancel", code=2).stderr
    world.okstra("resume", "--detach")
    eventually(lambda: world.json("status")["outcome"] == "completed")
    assert "Nothing is left to resume" in world.okstra("resume").stdout


def test_a_run_whose_files_came_through_git_can_be_read_but_not_resumed(world, pair):
    pair.script("beta", analyse=CRASH)
    world.okstra("run", FAILURE, "--quick", code=5)
    world.git("add", "-f", ".okstra")

    assert "tracked in git" in world.okstra("resume", code=2).stderr
    assert "Weight is None" in world.okstra("report", "--format", "md").stdout


def test_a_refused_call_is_not_sent_again_and_the_next_step_replaces_its_worker(world, pair):
    pair.script("beta", analyse=[REFUSAL, finds("Weight is None")])
    step = "okstra resume t --replace beta=PROVIDER:MODEL"
    assert world.json("run", FAILURE, "--task-id", "t", "--quick", code=5)["next"] == step
    assert world.json("resume", code=5)["next"] == world.json("status")["next"] == step
    assert len(pair.calls("analyse", "beta")) == 1

    world.okstra("resume", "--replace", "beta=beta:other")

    assert len(pair.calls("analyse", "beta")) == 2


def test_a_run_that_fails_on_a_refusal_names_the_worker_to_replace(world, pair):
    pair.script("alpha", write=REFUSAL)
    step = "okstra resume t --replace report-writer=PROVIDER:MODEL"
    shown = world.okstra("run", FAILURE, "--task-id", "t", code=1)
    assert step in shown.stdout
    assert world.json("resume", code=1)["next"] == world.json("status")["next"] == step
    assert len(pair.calls("write")) == 1

    world.okstra("resume", "--without", "report-writer")


def test_wait_sleeps_until_the_limit_resets_and_then_goes_on(world, pair, monkeypatch):
    monkeypatch.setattr(resume, "_MARGIN_SECONDS", -3600)
    limit = {"exit": 1, "stderr": "You've hit your usage limit. Try again in 1 hour."}
    pair.script("beta", analyse=[limit, limit, finds("Weight is None")])
    assert world.json("run", FAILURE, "--quick", code=3)["next"].endswith(" --wait")
    assert " --wait" in world.okstra("status").stdout

    said = world.okstra("resume", "--wait").stdout

    assert (said.count("when the limit resets"), "paid, again" in said) == (2, False)
    assert [len(pair.calls("analyse", name)) for name in ("alpha", "beta")] == [1, 3]


def test_a_wait_does_not_end_before_the_reset(monkeypatch):
    monkeypatch.setattr(resume, "_MARGIN_SECONDS", 0.05)
    reset = datetime.now(UTC) + timedelta(seconds=0.05)

    asyncio.run(resume.sleep_until(reset, Session()))

    assert datetime.now(UTC) >= reset


def test_an_answer_that_an_upgrade_has_made_useless_is_named_before_it_is_paid_for_again(world, pair, monkeypatch):
    world.okstra(*ANALYSE, "--max-calls", 2, code=3)
    worded = Briefing.prompt
    monkeypatch.setattr(Briefing, "prompt", lambda *args, **context: worded(*args, **context) + "Please.")
    monkeypatch.setattr("okstra.run.announce.__version__", "99")

    before_any_answer, _, _ = world.okstra("resume", "--max-calls", 9).stdout.partition("phase-5-collect")

    assert before_any_answer.count("(analyse) is asked, and paid, again: the question has changed since okstra") == 2
