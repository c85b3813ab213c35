"""A dispatcher over a real worktree, with workers that are small Python programs."""

import asyncio
import json
import sys
from contextlib import ExitStack

import pytest

from okstra.agents.dispatcher import Dispatcher
from okstra.agents.error_log import error_log
from okstra.crosscheck.answers import Analysis
from okstra.model.calls import Call, Role
from okstra.model.roster import Worker
from okstra.model.settings import ProviderSettings, Settings
from okstra.store.layout import Project
from okstra.store.project import establish
from okstra.workspace.git.snapshots import take_snapshot
from okstra.workspace.worktrees import read_only_worktree

# Every program starts with this. `attempt` counts from 1, and `notes` is a folder that the test can read.
_PRELUDE = """
import json, os, sys, time
notes, me, prompt = sys.argv[1], os.environ["OKSTRA_WORKER"], sys.stdin.read()
with open(f"{notes}/{me}.calls", "a+") as file:
    file.write(json.dumps({"prompt": prompt, "cwd": os.getcwd(), "env": dict(os.environ)}) + "\\n")
    file.seek(0)
    attempt = len(file.readlines())
def answer(title="The total ignores gift cards"): print(json.dumps({"findings": [{"title": title}]}), flush=True)
def tell(name): open(f"{notes}/{name}", "w").close()
def wait_for(name):
    while not os.path.exists(f"{notes}/{name}"): time.sleep(0.01)
"""


class Desk:
    def __init__(self, world, cleanup):
        self.world = world
        self.notes = world.folder / "notes"
        self.notes.mkdir()
        world.commit({"cart.py": "total = 0\n"})
        task = Project(world.root, "shop").task("bugs", "cart")
        establish(task.project)
        self.files = task.run("error-analysis", 1)
        self.snapshot = take_snapshot(task.project, base_ref=None, uncommitted=False)
        self.worktree = cleanup.enter_context(read_only_worktree(task, self.snapshot))
        self.providers = {}
        self.events = []

    def call(self, name, program="answer()", *, model="default", provider=None, **fields):
        """A call to a worker that runs `program`."""
        command = [sys.executable, "-S", "-c", _PRELUDE + program, str(self.notes)]
        own = self.providers[name] = ProviderSettings(**{"command": command, "read_only": True} | (provider or {}))
        worker = Worker(id=name, provider=name, vendor=name, model=model, confined=own.read_only)
        usual = {"worker": worker, "role": Role.ANALYSER, "kind": "analyse", "step": "analyse", "prompt": "Why?"}
        return Call(**usual | {"answer_type": Analysis, "snapshot": self.snapshot.commit} | fields)

    def settings(self, **settings):
        return Settings(providers=self.providers, **settings)

    def new_dispatcher(self, *, deadline=60, capacity=None, events=None, **settings):
        given = (self.files, self.settings(**settings), self.worktree, events or self.events.append)
        self.dispatcher = Dispatcher(*given, deadline=deadline, capacity=capacity)
        return self.dispatcher

    def ask_all(self, *calls, **settings):
        """With a dispatcher of its own, as a new command has."""
        return asyncio.run(self.new_dispatcher(**settings).ask_all(calls))

    def ask(self, call, **settings):
        return self.ask_all(call, **settings)[0]

    def received(self, name):
        """What the worker was started with, each time."""
        path = self.notes / f"{name}.calls"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def errors(self):
        return list(error_log(self.files))

    def stored(self):
        return {path: path.read_bytes() for path in self.files.folder.rglob("*") if path.is_file()}


@pytest.fixture
def desk(inside):
    with ExitStack() as cleanup:
        yield Desk(inside, cleanup)
