"""Everything that is done to a stage's worktree. Each step is journaled, so a resumed run does none of it twice."""

from dataclasses import dataclass
from functools import partial

from okstra.crosscheck.analyse import analyse
from okstra.crosscheck.commands import goes_unconfined, run_planned
from okstra.crosscheck.context import Run, ask, comparing
from okstra.crosscheck.converge import converge
from okstra.crosscheck.findings import CrossVerification
from okstra.delivery.implementation.records import (
    ExecutorAnswer,
    Implementation,
    Round,
    StageInputs,
    Start,
    Tried,
    blocking,
    found_by_okstra,
    grave,
    still_wrong,
)
from okstra.delivery.rules import Check, Flag, FlagKind, flags_of
from okstra.model.base import replace
from okstra.model.calls import Access, Role
from okstra.model.diff import excerpt_of, omissions, parts_of, unseen_in_words
from okstra.model.errors import Failed
from okstra.model.events import Activity, Notice
from okstra.model.questions import Disposition, Option, Question, QuestionClass
from okstra.run.outcome import cross_checked
from okstra.store.catalog import short_name
from okstra.text import first_few, one_line
from okstra.workspace.git.diff import diff
from okstra.workspace.stages.branches import exit_tag
from okstra.workspace.stages.worktree import StageWorktree

_MEND_THE_MACHINE = (
    "Mend the machine or the settings (setup-command, worktree-sync, command-timeout) and resume, "
    "or change the command with `okstra revise`. The executor's work is kept."
)
FIX_ROUNDS = 2


@dataclass
class StageSteps:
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
        return replace(start, commit=commit)

    async def _validate(self, start: Start) -> Tried:
        """A commit that the user has added since the run stopped is taken in."""
        commit = self._stage.commit
        checks = await self._run_commands(commit, "on the stage")
        old = start.failed_on_base if all(each.result.passed for each in checks) else await self._old_failures()
        checks = [replace(each, failed_before=each.result.command in old) for each in checks]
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


@dataclass(frozen=True)
class StageAttempt:
    round: Round
    tried: Tried
    verification: CrossVerification | None
    """None where okstra's own checks failed, since verifiers would then be paid to say what is known."""


async def implement(bench: StageSteps) -> tuple[Implementation, CrossVerification | None]:
    run = bench.run
    start = await bench.start()
    attempts = [await _attempt(bench, start, 0, None)]
    while attempts[-1].round.blockers and len(attempts) <= FIX_ROUNDS and not _stuck(attempts):
        why = f"Back to the executor (fix round {len(attempts)}): {one_line(attempts[-1].round.blockers[0], 300)}"
        run.progress(Activity(kind="self-fix", text=why))
        run.progress(Notice(text=why))
        attempts.append(await _attempt(bench, start, len(attempts), attempts[-1]))
    return _result(run, bench.given, start, attempts), attempts[-1].verification


async def _attempt(bench: StageSteps, start: Start, number: int, last: StageAttempt | None) -> StageAttempt:
    work, call_digest = await _execute(bench, last.round.commit if last else start.commit, number, last)
    tried = await bench.try_out(call_digest, start, _commit_message(bench, number))
    flags = flags_of(bench.given.stage, tried.files)
    flags += [Flag(kind=FlagKind.NESTED_REPOSITORY, path=path, planned=False) for path in tried.repositories]
    blockers = found_by_okstra(tried, flags)
    if last and last.round.commit == tried.commit:
        verification = last.verification
    else:
        verification = None if blockers else await _verify(bench.run, number, start, tried, flags)
    blockers += [f"{each.finding_id}: {each.title}" for each in blocking(verification)]
    made = Round(summary=work.summary, commit=tried.commit, checks=tried.checks, flags=flags, blockers=blockers)
    return StageAttempt(made, tried, verification)


def _commit_message(bench: StageSteps, number: int) -> str:
    stage = bench.given.stage
    subject = one_line(f"Mend: {stage.title}" if number else stage.title, 72)
    return f"{subject}\n\nStage {stage.number} of {bench.run.files.task.id}."


async def _verify(run: Run, number: int, start: Start, tried: Tried, flags: list[Flag]) -> CrossVerification:
    run = replace(run, step_suffix=f"-fix{number}" if number else "")
    run = run.knowing(diff=excerpt_of(tried.files), files=tried.files, checks=tried.checks, flags=flags)
    with run.worktree.for_readers(tried.commit) as worktree:
        run = replace(run, worktree=worktree, agents=run.agents.within(worktree))
        with comparing(run, start.base, tried.commit) as (judging, _):
            prompts = [run.briefing.prompt("analyse", diff=part) for part in parts_of(tried.files)]
            return await converge(judging, await analyse(judging, prompts))


async def _execute(
    bench: StageSteps, commit: str, number: int, last: StageAttempt | None
) -> tuple[ExecutorAnswer, str]:
    run, executor = bench.run, bench.run.roster.executor
    assert executor
    blockers = still_wrong(last.round, last.verification) if last else bench.given.earlier_blockers
    prompt = run.briefing.prompt("implement", blockers=blockers)
    call = run.call(
        executor, "implement", prompt, ExecutorAnswer, role=Role.IMPLEMENTER, step=f"fix{number}" if number else ""
    )
    access = Access.WRITE_UNSANDBOXED if goes_unconfined(run.settings) else Access.WRITE
    run.progress.checkpoint("phase-4-dispatch", worker=executor.id, model=executor.model)
    outcome = await run.agents.ask(replace(call, snapshot=commit, access=access, before_attempt=bench.start_clean))
    if outcome.answer is None:
        raise Failed(
            "The executor did not finish. What it had written is kept.", "If the plan is at fault: okstra revise"
        )
    return outcome.answer, outcome.report.digest


def _stuck(attempts: list[StageAttempt]) -> bool:
    """A fix round that changed nothing would only be repeated."""
    return len(attempts) > 1 and attempts[-1].round.commit == attempts[-2].round.commit


def _result(run: Run, given: StageInputs, start: Start, attempts: list[StageAttempt]) -> Implementation:
    last = _blocked_by_unseen_code(attempts[-1])
    verified = _finished(run, last.verification)
    accepted_by = _users_word(run, given, last) if last.round.blockers and last.tried.files else None
    settled = bool(accepted_by) or (verified and not last.round.blockers)
    return Implementation(
        stage=given.stage.number,
        title=given.stage.title,
        key=given.key,
        branch=start.branch,
        base_commit=start.base,
        commit=last.round.commit,
        tag=exit_tag(run.files.task, given.stage.number) if settled else None,
        accepted_by=accepted_by,
        failed_on_base=start.failed_on_base,
        files=[replace(change, patch="") for change in last.tried.files],
        rounds=[attempt.round for attempt in (*attempts[:-1], last)],
    )


def _blocked_by_unseen_code(attempt: StageAttempt) -> StageAttempt:
    """No fix round is spent on it: only the user can vouch for a file that no agent can read."""
    unseen = unseen_in_words(omissions(attempt.tried.files))
    return replace(attempt, round=replace(attempt.round, blockers=[*attempt.round.blockers, *unseen]))


def _finished(run: Run, verification: CrossVerification | None) -> bool:
    """A grave finding that nobody judged because a ballot failed might have sent the stage back."""
    lost_a_ballot = any(outcome.call.kind == "vote" and not outcome.answer for outcome in run.agents.outcomes())
    unjudged = lost_a_ballot and any(finding.unverified for finding in grave(verification))
    return verification is not None and cross_checked(verification) and not unjudged


def _users_word(run: Run, given: StageInputs, last: StageAttempt) -> str | None:
    """Verifiers can be wrong and old failures unrelated, so the user can overrule. Until they do, it stays blocked."""
    number, name = given.stage.number, short_name(run.files.task)
    question = Question(
        key=f"settle:{number}:{last.round.commit}",
        kind="blocked-stage",
        statement=f"Stage {number} is still blocked. Settle it all the same?",
        detail="\n".join(last.round.blockers),
        options=[
            Option(
                id="accept",
                label="Settle it as it is",
                effect=f"`okstra next {name}` then settles it with no new call. Final verification still runs.",
                disposition=Disposition.ACCEPT_RISK,
            ),
        ],
        origin=run.profile.name,
        stages=[number],
        question_class=QuestionClass.CORRECTNESS_CRITICAL,
        blocks_approval=False,
        assumption=f"It stays blocked, and `okstra next {name}` tries again.",
    )
    (asked,) = ask(run, [question])
    return asked.id if asked.answer and asked.answer.disposition is Disposition.ACCEPT_RISK else None
