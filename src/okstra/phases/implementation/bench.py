"""Everything that is done to a stage's worktree. Each step is journaled, so a resumed run does none of it twice."""

from dataclasses import dataclass
from functools import partial

from okstra.lead.run import Run
from okstra.lead.sandboxing import run_planned
from okstra.model.checks import Check
from okstra.model.errors import Failed
from okstra.model.events import Notice
from okstra.phases.implementation.model import StageInputs, Start, Tried
from okstra.rules.text import first_few
from okstra.workspace.diff import diff
from okstra.workspace.stage_worktree import StageWorktree

_MEND_THE_MACHINE = (
    "Mend the machine or the settings (setup-command, worktree-sync, command-timeout) and resume, "
    "or change the command with `okstra revise`. The executor's work is kept."
)


@dataclass
class Bench:
    run: Run
    given: StageInputs
    _failed_on_base: list[str] | None = None
    _told: int = 0

    async def start(self) -> Start:
        return await self.run.agents.once(["start"], Start, self._start)

    async def try_out(self, call_digest: str, start: Start, message: str) -> Tried:
        """Commit what that call of the executor left, then run the stage's commands on it."""
        await self.run.agents.once(["commit", call_digest], Start, partial(self._commit, start, message))
        return await self.run.agents.once(["validation", call_digest], Tried, partial(self._validate, start))

    def start_clean(self) -> None:
        self._stage.start_clean()
        self._tell_what_is_kept()

    def whereabouts(self) -> list[str]:
        """Where the user finds all that was in the worktree and is not in the stage's commit."""
        stage, said = self._stage, [_kept_as(ref) for ref in dict.fromkeys(self._stage.kept)]
        if unsaved := stage.unsaved():
            said.append(f"Not part of the stage, and left as it is in {stage.path}: {first_few(unsaved)}.")
        return said

    def _tell_what_is_kept(self) -> None:
        """At once, since the run may stop before it has a report."""
        for ref in self._stage.kept[self._told :]:
            self.run.progress(Notice(text=_kept_as(ref)))
        self._told = len(self._stage.kept)

    @property
    def _stage(self) -> StageWorktree:
        assert isinstance(self.run.worktree, StageWorktree)
        return self.run.worktree

    async def _start(self) -> Start:
        self._tell_what_is_kept()
        branch, failed = self._stage.branch, await self._old_failures()
        return Start(branch=branch.name, base=branch.base, commit=branch.tip, failed_on_base=failed)

    async def _commit(self, start: Start, message: str) -> Start:
        commit = self._stage.commit_all(message)
        self._tell_what_is_kept()
        return start.but(commit=commit)

    async def _validate(self, start: Start) -> Tried:
        """A commit that the user has added since the run stopped is taken in."""
        commit = self._stage.commit
        checks = await self._run_commands(commit, "on the stage")
        old = start.failed_on_base if all(each.result.passed for each in checks) else await self._old_failures()
        checks = [each.but(failed_before=each.result.command in old) for each in checks]
        if hopeless := next(filter(self._is_beyond_the_executor, checks), None):
            raise Failed(hopeless.ending, _MEND_THE_MACHINE)
        files = diff(self.run.files.task.project, start.base, commit, exclude=self.run.settings.exclude)
        return Tried(commit=commit, checks=checks, files=files, repositories=self._stage.repositories())

    def _is_beyond_the_executor(self, check: Check) -> bool:
        """No fix round mends a command that cannot run, never did pass, and names no file of the stage."""
        own = any(file.path in check.result.command for file in self.given.stage.files)
        return check.result.exit_code is None and check.failed_before and not own

    async def _old_failures(self) -> list[str]:
        """Found out once a sitting, since the user may have mended the machine or the settings between two."""
        if self._failed_on_base is None:
            checks = await self._run_commands(self._stage.branch.base, "on the base")
            self._failed_on_base = [each.result.command for each in checks if not each.result.passed]
        return self._failed_on_base

    async def _run_commands(self, commit: str, where: str) -> list[Check]:
        """In a copy, so that what they leave need not be told from what the user writes meanwhile."""
        with self._stage.private_copy(commit) as copy:
            return [
                Check(name=each.name, result=await run_planned(self.run, each.command, copy, where))
                for each in self.given.stage.validations
            ]


def _kept_as(ref: str) -> str:
    return f"Unfinished work was taken out of the stage's worktree. To see it: git show {ref}"
