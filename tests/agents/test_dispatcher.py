import asyncio
import json
import shutil

import pytest

from okstra.agents.dispatcher import Replay
from okstra.agents.journal import now
from okstra.crosscheck.evidence import Citation
from okstra.model.base import replace
from okstra.model.calls import Cause
from okstra.model.code import CommandResult
from okstra.model.errors import Failed
from tests.support.processes import BREEDER, eventually, survivors


def test_calls_run_at_once_and_come_back_in_the_order_asked(desk):
    slow = desk.call("slow", "wait_for('done'); answer('A')")
    quick = desk.call("quick", "answer('B'); tell('done')")
    outcomes = desk.ask_all(slow, quick)
    assert [outcome.answer.findings[0].title for outcome in outcomes] == ["A", "B"]
    assert [(report.worker, report.status) for report in desk.dispatcher.reports()] == [
        ("slow", "completed"),
        ("quick", "completed"),
    ]
    assert desk.dispatcher.outcomes() == outcomes


def test_the_prompt_the_raw_output_and_the_readable_result_are_kept(desk):
    desk.ask(desk.call("a", "print('Thinking'); answer('<b>Wrong</b>\\n# total')"))
    assert desk.files.file("prompts", "a-analyse", ".md").read_text() == desk.received("a")[0]["prompt"] == "Why?"
    assert desk.files.file("logs", "a-analyse-a1", ".log").read_text().startswith("Thinking\n{")
    result = desk.files.file("worker-results", "a-analyse", ".md").read_text()
    assert "    findings:\n      - title:\n          <b>Wrong</b>\n          # total\n" in result
    assert desk.files.file("worker-results", "a-analyse-audit", ".md").exists()
    assert list((desk.world.okstra_home / "scratch").iterdir()) == []


def test_a_program_gets_the_schema_and_the_items_as_files(desk):
    program = "answer(open(os.environ['OKSTRA_ITEMS']).read() + open(os.environ['OKSTRA_SCHEMA']).read()[:9])"
    outcome = desk.ask(desk.call("a", program, items=[Citation(path="cart.py")]))
    items, end = json.JSONDecoder().raw_decode(title := outcome.answer.findings[0].title)
    assert (items["items"][0]["path"], title[end]) == ("cart.py", "{")


def test_watchers_hear_of_each_state(desk):
    desk.ask(desk.call("a", "answer() if attempt > 1 else sys.exit(1)"))
    states = dict.fromkeys(event.state for event in desk.events if event.type == "call")
    assert list(states) == ["queued", "running", "retrying", "completed"]
    activities = [event.kind for event in desk.events if event.type == "activity"]
    assert activities == ["worker-dispatched", "worker-dispatched", "worker-completed"]


def test_a_completed_call_is_not_paid_for_again_whatever_the_deadline_and_caps(desk):
    call = desk.call("a")
    first = desk.ask(call)
    again = desk.ask(call, deadline=5, max_calls=1)
    assert (again.answer, again.report) == (first.answer, replace(first.report, reused=True))
    assert len(desk.received("a")) == 1


@pytest.mark.parametrize("change", ["prompt", "snapshot", "step", "model", "effort"])
def test_a_call_whose_input_changed_is_made_afresh_and_the_old_one_stays_on_record(desk, change):
    call = desk.call("a")
    desk.ask(call)
    on_worker = change in ("model", "effort")
    desk.ask(replace(call, **({"worker": replace(call.worker, **{change: "x"})} if on_worker else {change: "x"})))
    assert len(desk.received("a")) == 2
    assert [report.superseded for report in desk.dispatcher.reports()] == [False, True]
    assert len(list(desk.files.folder.glob("logs/a-*.log"))) == 2


def test_a_failed_call_is_tried_again_on_resuming(desk):
    call = desk.call("a", "answer() if attempt > 2 else sys.exit(1)")
    assert desk.ask(call).answer is None
    report = desk.ask(call).report
    assert (report.status, report.attempts, report.reused) == ("completed", 3, False)


def test_an_answer_whose_journal_line_was_torn_is_salvaged(desk):
    call = desk.call("a")
    first = desk.ask(call)
    journal = desk.files.state("journal", ".jsonl")
    journal.write_bytes(journal.read_bytes()[:-40])
    assert desk.ask(call).answer == desk.ask(call).answer == first.answer
    assert len(desk.received("a")) == 1


def test_an_attempt_that_was_written_down_but_never_started_counts_for_nothing(desk):
    call = desk.call("a")
    desk.ask(call)
    journal = desk.files.state("journal", ".jsonl")
    journal.write_text(journal.read_text().splitlines(keepends=True)[0])
    shutil.rmtree(desk.files.folder / "logs")
    report = desk.ask(call, max_calls=1).report
    assert (report.status, report.attempts) == ("completed", 1)


def test_cancelling_ends_the_worker_and_keeps_what_was_answered(desk):
    hanging = f"if attempt > 1: answer(); sys.exit()\nsys.argv[1] += '/pids'\n{BREEDER}\ntime.sleep(99)"
    calls = [desk.call("done"), desk.call("hanging", hanging)]

    async def interrupt():
        dispatcher = desk.new_dispatcher()
        asking = asyncio.create_task(dispatcher.ask_all(calls))
        await asyncio.to_thread(eventually, lambda: (desk.notes / "pids").exists() and dispatcher.outcomes())
        asking.cancel()
        await asyncio.wait([asking])
        return dispatcher.reports()

    assert [report.cause for report in asyncio.run(interrupt())] == [None, Cause.INTERRUPTED]
    assert survivors(desk.notes / "pids") == []
    reports = [outcome.report for outcome in desk.ask_all(*calls)]
    assert [(report.status, report.attempts) for report in reports] == [("completed", 1), ("completed", 2)]


def test_a_journal_that_cannot_be_written_fails_in_words_and_starts_nobody(desk):
    calls = [desk.call("a"), desk.call("b")]
    dispatcher = desk.new_dispatcher()
    desk.files.state("journal", ".jsonl").mkdir(parents=True)
    with pytest.raises(Failed, match=r"Cannot write .*journal"):
        asyncio.run(dispatcher.ask_all(calls))
    assert desk.received("a") == desk.received("b") == []


def test_a_step_that_is_no_call_is_done_once_too(desk):
    done = []

    async def work():
        done.append(1)
        return CommandResult(command="make", exit_code=None, problem="It did not start.")

    results = [asyncio.run(desk.new_dispatcher().once(["repro", "make"], CommandResult, work)) for _ in range(2)]
    assert (results[0], done) == (results[1], [1])
    assert [(error.kind, error.command) for error in desk.errors()] == [("tool-failure", "make")]


def test_a_replay_gives_the_recorded_outcomes_and_starts_and_writes_nothing(desk):
    calls = [desk.call("good"), desk.call("bad", "sys.exit(3)")]
    good, bad = desk.ask_all(*calls)
    before = desk.stored()
    replayed = asyncio.run(Replay(desk.files).ask_all([*calls, desk.call("never")]))
    assert (replayed[0].answer, replace(replayed[0].report, reused=False)) == (good.answer, good.report)
    assert (replayed[1].answer, replayed[1].report) == (None, bad.report)
    assert replayed[2].report.status == "not-run"
    assert (desk.stored(), desk.received("never")) == (before, [])
    with pytest.raises(Failed, match="no result"):
        asyncio.run(Replay(desk.files).once(["repro"], CommandResult, None))


def test_a_replay_can_leave_out_what_came_later(desk):
    call = desk.call("a", "answer() if attempt > 2 else sys.exit(1)")
    first, then = desk.ask(call), now()
    desk.ask(call)
    assert asyncio.run(Replay(desk.files, until=then).ask(call)).report == first.report
