"""No false alarm, however a run came about."""

import shutil

import pytest

from tests.support.files import everything_in
from tests.support.planning import FIRST_STEP, MENDING, drafts, judges, objection, plan_it
from tests.support.plans import draft, taking_in
from tests.support.scripted import ANALYSE, CART, CRASH, FAILURE, THE_SUM, finding, finds, record_of, writes

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]


def results(world, *args, code=0, **options):
    audit = world.json("run-audit", *args, code=code, **options)
    assert [fault["text"] for run in audit["runs"] for fault in run["faults"]] == []
    assert audit["result"] == {0: "passed", 5: "unchecked"}[code]
    return [run["result"] for run in audit["runs"]]


def test_it_calls_nobody_runs_nothing_and_changes_nothing(world, pair):
    ran = world.folder / "ran"
    world.configure(f'setup-command = "touch {ran}"')
    world.okstra("run", FAILURE, "--repro", f"touch {ran}; echo $$")
    ran.unlink()
    before, calls = everything_in(world.root), len(pair.calls())

    assert results(world) == ["passed"]
    assert (everything_in(world.root), len(pair.calls()), ran.exists()) == (before, calls, False)


def test_runs_that_failed_paused_and_went_on(world, pair):
    pair.add("gamma", analyse=[CRASH, CRASH, finds("Rounding is lost")])
    pair.script("beta", analyse=[CRASH, CRASH, finds("Weight is None")])
    world.okstra(*ANALYSE, "--task-id", "went-on", "--quick", code=5)
    world.okstra("resume", "--max-calls", 6, code=3)
    assert results(world) == ["passed", "no-record"]

    world.okstra("resume", "--max-calls", 30, "--without", "gamma")

    assert results(world) == ["passed", "passed"]


def test_a_question_that_was_answered_after_the_record(world, pair):
    asks = writes(questions=[{"statement": "Do cards have a weight?", "findingId": "F-001"}])
    pair.script("alpha", write=[asks, writes()])
    world.okstra("run", FAILURE, "--task-id", "t", code=3)
    world.okstra("answer", "t", "C-001", "They have none.")
    assert results(world) == ["passed"]

    world.okstra("resume")

    assert results(world) == ["passed", "passed"]


def test_reviews_of_work_that_has_changed_since(world, pair):
    pair.script("alpha", write={"answer": {"summary": "In short."}})
    for number in (1, 2):
        world.write({"cart.py": f"{CART}# change {number}\n"})
        world.okstra("review")
    world.commit({"cart.py": "gone\n"})

    assert results(world, "reviews") == ["passed", "passed"]


def test_a_project_moved_to_another_home_with_a_namesake_and_citations_by_full_path(world, pair):
    place = THE_SUM | {"path": f"{world.okstra_home}/worktrees/shop/general/t/cart.py"}
    pair.script("beta", analyse=finds(finding("Rounding is lost", evidence=[place])))
    record = record_of(world.json("run", FAILURE, "--task-id", "t"))
    assert {each["evidence"][0]["status"] for each in record["crossVerification"]["findings"]} == {"verified"}
    world.okstra("run", FAILURE, "--task-id", "t", "--task-group", "other", "--quick")
    moved = shutil.move(world.root, world.folder / "moved")

    assert results(world, cwd=moved, env={"OKSTRA_HOME": str(world.folder / "elsewhere")}) == ["passed", "passed"]


def test_a_key_in_the_brief(world, pair):
    env = {"SOME_API_KEY": "a-key-of-no-known-shape"}
    world.okstra("run", f"{FAILURE} with {env['SOME_API_KEY']}", "--task-id", "t", env=env)

    assert results(world, env=env) == ["passed"]


def test_a_plan_that_was_rewritten_asked_about_approved_and_revised(world, pair):
    pair.script("alpha", write=[drafts(), drafts(when=MENDING)], settle={"answer": {"rulings": []}})
    for name in ("alpha", "beta"):
        pair.script(name, vote=judges({FIRST_STEP: objection()}))
    (question,) = record_of(plan_it(world, code=3))["clarificationItems"]
    accept = next(option["id"] for option in question["options"] if option["disposition"] == "accept-risk")
    world.okstra("answer", "t", question["id"], accept)
    world.okstra("approve", "t", "--yes")
    assert results(world) == ["passed"]

    pair.script("alpha", write=drafts(taking_in(draft(), "C-001", "C-002")))
    world.okstra("revise", "t", "Make it shorter.")

    assert results(world) == ["passed", "passed"]


def test_what_cannot_be_rebuilt_is_neither_passed_nor_failed(world, pair):
    world.write({"cart.py": f"{CART}# not committed\n"})
    world.okstra("run", FAILURE, "--quick")
    world.git("add", "-f", ".okstra")
    assert results(world, code=5) == ["unchecked"]

    world.git("reset")
    shutil.rmtree(world.root / ".okstra/objects")

    assert "not on this machine" in world.okstra("run-audit", code=5).stdout
