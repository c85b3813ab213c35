"""Admitting a run leaves the project, its repository and the home exactly as they were."""

import asyncio
import json
import threading
from contextlib import contextmanager

import pytest

from okstra.model.manifest import RunOptions
from okstra.model.questions import Question
from okstra.review.request import ReviewRequest
from okstra.run.briefs import BriefSource
from okstra.run.request import RunRequest
from okstra.run.start import admit
from okstra.store.catalog import find_task
from okstra.store.project import project_at
from okstra.store.questions import QuestionLedger
from okstra.workspace.threads import entered_in_thread
from tests.support.building import IMPLEMENT, approve_plan, go_on


class NotToBeAsked:
    def ask(self, question):
        pytest.fail(f"The user was asked: {question}")

    confirm = ask


def on_disk(world):
    paths = [*world.root.rglob("*"), *world.home.rglob("*")]
    return {path: path.read_bytes() if path.is_file() else None for path in paths}


def admitted(world, request):
    before = on_disk(world)
    new_run = admit(request, NotToBeAsked())
    assert on_disk(world) == before
    return new_run


@pytest.mark.parametrize("task_type", ["error-analysis", "project-analysis"])
def test_admitting_a_task_writes_nothing_and_asks_nobody(inside, pair, task_type):
    inside.write({"new.py": "x = 1\n"})
    brief, options = BriefSource("The total is wrong", typed=True), RunOptions(paths=["new.py"])
    request = RunRequest(brief=brief, task_type=task_type, options=options, flags={"workers": ["alpha", "beta"]})

    assert admitted(inside, request).snapshot.uncommitted == ["new.py"]


def test_admitting_a_review_writes_nothing(inside, pair):
    inside.write({"new.py": "x = 1\n"})

    new_run = admitted(inside, ReviewRequest(flags={"workers": ["alpha", "beta"]}))

    assert [change.path for change in new_run.given.changes] == ["new.py"]


@pytest.mark.slow
def test_admitting_a_stage_a_verification_and_a_hand_off_writes_nothing(world, team):
    approve_plan(world, team, approve=False)
    ledger = QuestionLedger(find_task(project_at(None), "t"))
    [question] = ledger.enter([Question(kind="decision", statement="Which?", origin="F-001")])
    file = world.folder / "answers.json"
    file.write_text(json.dumps({"answers": [{"id": question.id, "text": "That one"}]}))
    with_answer = admitted(world, RunRequest(task_key="t", task_type="error-analysis", responses=[file]))
    assert not any("without your answer" in notice for notice in with_answer.notices)
    ledger.withdraw("")

    stage = RunRequest(task_key="t", task_type="implementation", options=RunOptions(approve=True))
    assert admitted(world, stage).options.stage == 1
    world.okstra(*IMPLEMENT, "--approve")
    assert admitted(world, RunRequest(task_key="t", task_type="final-verification")).given.branch == "feature/t"
    go_on(world)
    assert admitted(world, RunRequest(task_key="t", task_type="release-handoff")).given.branch == "feature/t"


def test_what_a_thread_was_still_entering_when_the_run_was_cancelled_is_left_again():
    entering, may_go_on, steps = threading.Event(), threading.Event(), []

    @contextmanager
    def slow():
        entering.set()
        may_go_on.wait()
        try:
            yield
        finally:
            steps.append("left")

    async def use():
        async with entered_in_thread(slow()):
            steps.append("used")

    async def cancel_meanwhile():
        task = asyncio.create_task(use())
        await asyncio.to_thread(entering.wait)
        task.cancel()
        await asyncio.sleep(0)
        may_go_on.set()
        await asyncio.wait([task])
        return task.cancelled(), list(steps)

    assert asyncio.run(cancel_meanwhile()) == (True, ["left"])
