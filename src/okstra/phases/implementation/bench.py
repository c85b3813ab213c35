"""Everything that is done to a stage's worktree. Each step is journaled, so a resumed run does none of it twice."""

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

_MEND_THE_MACHINE = (
    "Mend the machine or the settings (setup-command, worktree-sync, command-timeout) and resume, "
    "or change the command with `okstra revise`. The executor's work is kept."
)


@dataclass(frozen=True)
class Bench:
    run: Run
    given: StageInputs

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
        failed = self.given.failed_on_base
        if failed is None:
            failed = [each.result.command for each in await self._run_commands("on the base") if not each.result.passed]
        branch = self._stage.branch
        return Start(branch=branch.name, base=branch.base, commit=branch.tip, failed_on_base=failed)

    async def _commit(self, start: Start, message: str) -> Start:
        return start.but(commit=self._stage.commit_all(message))

    async def _validate(self, start: Start) -> Tried:
        """A commit that the user has added since the run stopped is taken in."""
        self.start_clean()
        commit = self._stage.commit
        checks = [
            check.but(failed_before=check.result.command in start.failed_on_base)
            for check in await self._run_commands("on the stage")
        ]
        if hopeless := next(filter(self._is_beyond_the_executor, checks), None):
            raise Failed(hopeless.ending, _MEND_THE_MACHINE)
        return Tried(commit=commit, checks=checks, files=diff(self.run.files.task.project, start.base, commit))

    def _is_beyond_the_executor(self, check: Check) -> bool:
        """No fix round mends a command that cannot run, never did pass, and names no file of the stage."""
        own = any(file.path in check.result.command for file in self.given.stage.files)
        return check.result.exit_code is None and check.failed_before and not own

    async def _run_commands(self, where: str) -> list[Check]:
        with self._stage.tidied_afterwards():
            return [
                Check(name=each.name, result=await run_planned(self.run, each.command, self._stage, where))
                for each in self.given.stage.validations
            ]
