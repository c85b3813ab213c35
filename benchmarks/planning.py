"""Okstra's own time for a round on a plan of 500 items, and how much of a plan one answer sends to a vote again."""

import asyncio
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from okstra.model.events import Activity, Checkpoint
from okstra.planning.records import PLANNING, Plan
from okstra.planning.revise import revise
from okstra.run.briefs import BriefSource
from okstra.run.request import RunRequest
from okstra.run.session import Session
from okstra.run.start import start
from tests.support.planning import drafts, plan_votes
from tests.support.plans import BRIEF, draft, edited, stage
from tests.support.scripted import CART, Agents
from tests.support.world import World

REQUEST = RunRequest(brief=BriefSource(BRIEF), task_type=PLANNING, task_id="t")
ANSWER = {"answerId": "C-001", "result": "superseded", "retired": "Revert.", "replacement": "Drop."}


@contextmanager
def three_agents() -> Iterator[Agents]:
    """Scripted, in a throw-away repository, with nothing of this machine's environment."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder).resolve())
        world.commit({"cart.py": CART})
        agents = Agents(world)
        for name in ("alpha", "beta", "gamma"):
            agents.add(name)
        os.environ.clear()
        os.environ.update(world.env)
        os.chdir(world.root)
        yield agents
        os.chdir("/")
    os.environ.update(before)


def large_plan() -> None:
    marks = []

    def watch(event):
        begins = isinstance(event, Checkpoint) and event.id == "phase-5.5.9-plan-verify"
        if begins or (isinstance(event, Activity) and event.text.startswith("Plan round")):
            marks.append(time.process_time())

    with three_agents() as agents:
        agents.script("alpha", write=drafts(draft(*(stage(number, steps=21) for number in range(1, 21)))))
        began = time.process_time()
        plan = asyncio.run(start(REQUEST, Session(watcher=watch))).record.deliverable(Plan)
        whole, calls = time.process_time() - began, len(plan_votes(agents))
    print(f"{len(plan.verification.items)} items, 3 analysers, {calls} calls, gate {plan.gate}")
    print(f"  CPU time of okstra itself: {marks[1] - marks[0]:.2f} s for the round, {whole:.2f} s for the whole run")


def one_answer() -> None:
    six = draft(stage(1, steps=3), *(stage(number, 1, steps=3) for number in range(2, 7)))
    changed = edited(edited(six, "stages.3.steps.0.instruction", "Drop it."), "supersessionLedger", [ANSWER])
    with three_agents() as agents:
        agents.script("alpha", write=[drafts(six), drafts(changed)])
        asyncio.run(start(REQUEST, Session()))
        plan = asyncio.run(revise(RunRequest(), "Drop what stage 4 adds.", Session())).record.deliverable(Plan)
    again, items = plan.verification.rounds[0].items, len(plan.verification.items)
    print(f"An answer on one stage of six: {again} of {items} items voted on again ({again / items:.0%})")


if __name__ == "__main__":
    large_plan()
    one_answer()
