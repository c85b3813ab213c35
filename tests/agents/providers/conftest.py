import asyncio
from contextlib import ExitStack, suppress

import pytest

from okstra.agents.dispatcher import Dispatcher, Replay
from okstra.agents.roster import choose_roster
from okstra.crosscheck.answers import Analysis
from okstra.model.calls import Call, Role
from okstra.model.errors import Paused
from okstra.model.settings import Settings
from okstra.store.layout import Project
from okstra.store.project import establish
from okstra.workspace.git.snapshots import take_snapshot
from okstra.workspace.worktrees import read_only_worktree


class Asker:
    """Asks a provider through the roster and the dispatcher, in a worktree of the world's last commit.

    A cap holds every retry back: a launch is costly, and `test_retries.py` shows which causes get one.
    """

    def __init__(self, world, cleanup):
        self._world = world
        self._cleanup = cleanup
        self._task = Project(world.root, "shop").task("bugs", "cart")
        establish(self._task.project)
        self._worktree = None
        self._runs = 0

    @property
    def worktree(self):
        if not self._worktree:
            if not (self._world.root / ".git").exists():
                self._world.commit({"cart.py": "total = 4711\n"})
            snapshot = take_snapshot(self._task.project, base_ref=None, uncommitted=False)
            self._worktree = self._cleanup.enter_context(read_only_worktree(self._task, snapshot))
        return self._worktree

    def __call__(self, worker, prompt="Why?", **options):
        return self.at_once(worker, [prompt], **options)[0]

    def at_once(self, worker, prompts, *, deadline=200, call=None, **settings):
        """One report a prompt. The answers are left in `answers`."""
        settings = Settings(workers=[worker] * len(prompts), max_calls=len(prompts), **settings)
        usual = {"role": Role.ANALYSER, "kind": "analyse", "step": "analyse", "answer_type": Analysis}
        calls = [
            Call(worker=one, prompt=prompt, snapshot=self.worktree.commit, **usual | (call or {}))
            for one, prompt in zip(choose_roster(settings).analysers, prompts, strict=True)
        ]
        self._runs += 1
        files = self._task.run("error-analysis", self._runs)
        dispatcher = Dispatcher(files, settings, self.worktree, lambda event: None, deadline=deadline)
        with suppress(Paused):
            asyncio.run(dispatcher.ask_all(calls))
        self.answers = [outcome.answer for outcome in dispatcher.outcomes() if outcome.answer]
        attempted = {report.worker: report for report in Replay(files).reports()}
        return [attempted[call.worker.id] for call in calls]


@pytest.fixture
def ask(inside):
    with ExitStack() as cleanup:
        yield Asker(inside, cleanup)
