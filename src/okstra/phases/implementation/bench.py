"""Everything that is done to a stage's worktree. Each step is journaled, so a resumed run does none of it twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from okstra.lead.run import Run
from okstra.lead.sandboxing import run_planned
from okstra.model.checks import Check
from okstra.model.errors import Failed
from okstra.model.events import Notice
from okstra.phases.implementation.model import StageInputs, Start, Tried
from okstra.workspace.diff import diff
from okstra.workspace.stage_worktree import StageWorktree
from okstra.workspace.worktrees import Worktree

_MEND_THE_MACHINE = (
    "Mend the machine or the settings (setup-command, worktree-sync, command-timeout) and resume, "
    "or change the command with `okstra revise`. The executor's work is kept."
)


@dataclass
class Bench:
    run: Run
    given: StageInputs
    _failed_on_base: list[str] | None = None

    async def start(self) -> Start:
        return await self.run.agents.once(["start"], Start, self._start)

    async def try_out(self, call_digest: str, start: Start, message: str) -> Tried:
        """Commit what that call of the executor left, then run the stage's commands on it."""
        await self.run.agents.once(["commit", call_digest], Start, partial(self._commit, start, message))
        return await self.run.agents.once(["validation", call_digest], Tried, partial(self._validate, start))

    def start_clean(self) -> None:
        if kept := self._stage.start_clean():
            self.run.progress(Notice(text=f"Unfinished work in the stage's worktree is kept as {kept}."))

    @property
    def _stage(self) -> StageWorktree:
        assert isinstance(self.run.worktree, StageWorktree)
        return self.run.worktree

    async def _start(self) -> Start:
        self.start_clean()
        branch, failed = self._stage.branch, await self._old_failures()
        return Start(branch=branch.name, base=branch.base, commit=branch.tip, failed_on_base=failed)

    async def _commit(self, start: Start, message: str) -> Start:
        return start.but(commit=self._stage.commit_all(message))

    async def _validate(self, start: Start) -> Tried:
        """A commit that the user has added since the run stopped is taken in."""
        self.start_clean()
        commit = self._stage.commit
        with self._stage.tidied_afterwards():
            checks = await self._run_commands(self._stage, "on the stage")
        old = start.failed_on_base if all(each.result.passed for each in checks) else await self._old_failures()
        checks = [each.but(failed_before=each.result.command in old) for each in checks]
        if hopeless := next(filter(self._is_beyond_the_executor, checks), None):
            raise Failed(hopeless.ending, _MEND_THE_MACHINE)
        return Tried(commit=commit, checks=checks, files=diff(self.run.files.task.project, start.base, commit))

    def _is_beyond_the_executor(self, check: Check) -> bool:
        """No fix round mends a command that cannot run, never did pass, and names no file of the stage."""
        own = any(file.path in check.result.command for file in self.given.stage.files)
        return check.result.exit_code is None and check.failed_before and not own

    async def _old_failures(self) -> list[str]:
        """Found out once a sitting, since the user may have mended the machine or the settings between two."""
        if self._failed_on_base is None:
            with self._at_the_base() as worktree:
                checks = await self._run_commands(worktree, "on the base")
            self._failed_on_base = [each.result.command for each in checks if not each.result.passed]
        return self._failed_on_base

    @contextmanager
    def _at_the_base(self) -> Iterator[Worktree]:
        branch = self._stage.branch
        if branch.tip == branch.base:
            with self._stage.tidied_afterwards():
                yield self._stage
        else:
            with self._stage.private_copy(branch.base) as copy:
                yield copy

    async def _run_commands(self, worktree: Worktree, where: str) -> list[Check]:
        return [
            Check(name=each.name, result=await run_planned(self.run, each.command, worktree, where))
            for each in self.given.stage.validations
        ]
