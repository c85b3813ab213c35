"""Implementing a stage: the executor writes, okstra commits and runs the commands, and the verifiers judge."""

from dataclasses import dataclass
from functools import partial

from okstra.agents.redaction import Redactor
from okstra.crosscheck.commands import goes_unconfined, run_planned
from okstra.crosscheck.context import Run, ask
from okstra.crosscheck.findings import CrossVerification
from okstra.delivery.earlier_checks import run_earlier_checks, say_how_commands_run
from okstra.delivery.records import (
    ExecutorAnswer,
    Implementation,
    ItemVerdict,
    Round,
    StageInputs,
    Start,
    Tried,
    blocking,
    failed_checks,
    found_by_okstra,
    grave,
    still_wrong,
)
from okstra.delivery.rules import Check, Flag, FlagKind, flags_of
from okstra.delivery.verifying import cross_check
from okstra.model.base import replace
from okstra.model.calls import Access, Role
from okstra.model.diff import excerpt_of, omissions, unseen_in_words
from okstra.model.errors import Failed
from okstra.model.events import Activity, Notice
from okstra.model.patch import for_the_record
from okstra.model.questions import Disposition, Option, Question, QuestionClass
from okstra.model.words import Severity
from okstra.run.inputs import briefed_on
from okstra.run.outcome import cross_checked
from okstra.store.catalog import short_name
from okstra.text import first_few, one_line, printable
from okstra.workspace.git.diff import diff
from okstra.workspace.stages.branches import exit_tag
from okstra.workspace.stages.worktree import StageWorktree
from okstra.workspace.threads import entered_in_thread, in_thread

_FIX_THE_MACHINE = (
    "Mend the machine or the settings (setup-command, worktree-sync, command-timeout) and resume, "
    "or change the command with `okstra revise`. The executor's work is kept."
)
FIX_ROUNDS = 2
_LONGEST_MESSAGE = 4_000
_LONGEST_SUBJECT = 72  # a longer one is cut, and stands whole in the body


@dataclass
class StageSteps:
    """Everything that is done to a stage's worktree. Each step is journaled, so a resumed run does none twice."""

    run: Run
    given: StageInputs
    _failed_on_base: list[str] | None = None
    _announced: int = 0

    async def start(self) -> Start:
        return await self.run.agents.once(["start"], Start, self._start)

    async def commit_and_validate(self, call_digest: str, start: Start, message: str) -> Tried:
        """Commit what that call of the executor left, then run the stage's commands on it."""
        await self.run.agents.once(["commit", call_digest], Start, partial(self._commit, start, message))
        return await self.validate(call_digest, start)

    async def validate(self, occasion: str, start: Start) -> Tried:
        return await self.run.agents.once(["validation", occasion], Tried, partial(self._validate, start))

    def start_clean(self) -> None:
        self._stage.start_clean()
        self._announce_kept_work()

    def whereabouts(self) -> list[str]:
        """Where the user finds all that was in the worktree and is not in the stage's commit."""
        stage, notes = self._stage, [_kept_as(ref) for ref in dict.fromkeys(self._stage.kept)]
        if unsaved := stage.unsaved():
            notes.append(f"Not part of the stage, and left as it is in {stage.path}: {first_few(unsaved)}.")
        return notes

    def _announce_kept_work(self) -> None:
        """Name newly kept work at once, since the run may stop before it has a report."""
        for ref in self._stage.kept[self._announced :]:
            self.run.progress(Notice(text=_kept_as(ref)))
        self._announced = len(self._stage.kept)

    @property
    def _stage(self) -> StageWorktree:
        assert isinstance(self.run.worktree, StageWorktree)
        return self.run.worktree

    async def _start(self) -> Start:
        self._announce_kept_work()
        branch = await in_thread(lambda: self._stage.branch)
        failed = await self._old_failures(branch.base)
        return Start(branch=branch.name, base=branch.base, commit=branch.tip, failed_on_base=failed)

    async def _commit(self, start: Start, message: str) -> Start:
        commit = await in_thread(self._stage.commit_all, message)
        self._announce_kept_work()
        return replace(start, commit=commit)

    async def _validate(self, start: Start) -> Tried:
        """Run the commands and take the diff, with any commit that the user has added since the run stopped."""
        commit = await in_thread(lambda: self._stage.commit)
        checks = await self._run_commands(commit, "on the stage")
        old = (
            start.failed_on_base if all(each.result.passed for each in checks) else await self._old_failures(start.base)
        )
        checks = [replace(each, failed_before=each.result.command in old) for each in checks]
        if hopeless := next(filter(self._is_beyond_the_executor, checks), None):
            raise Failed(hopeless.ending, _FIX_THE_MACHINE)
        planned = {each.result.command for each in checks}
        repro = self.given.repro if self.given.repro and self.given.repro.command not in planned else None
        checks += await run_earlier_checks(self.run, self.given.proofs, repro, base=start.base, commit=commit)
        files = await in_thread(
            diff, self.run.files.task.project, start.base, commit, exclude=self.run.settings.exclude
        )
        return Tried(commit=commit, checks=checks, files=files, repositories=await in_thread(self._stage.repositories))

    def _is_beyond_the_executor(self, check: Check) -> bool:
        """Whether the command cannot run, never did pass, and names no file of the stage: no fix round mends that."""
        own = any(file.path in check.result.command for file in self.given.stage.files)
        return check.result.exit_code is None and check.failed_before and not own

    async def _old_failures(self, base: str) -> list[str]:
        """The commands that fail on the base. Each process finds out anew: the machine may have been mended."""
        if self._failed_on_base is None:
            checks = await self._run_commands(base, "on the base")
            self._failed_on_base = [each.result.command for each in checks if not each.result.passed]
        return self._failed_on_base

    async def _run_commands(self, commit: str, where: str) -> list[Check]:
        """Run the stage's commands in a copy, so that what they leave is not mistaken for the user's own work."""
        async with entered_in_thread(self._stage.private_copy(commit)) as copy:
            return [
                Check(name=each.name, result=await run_planned(self.run, each.command, copy, where))
                for each in self.given.stage.validations
            ]


@dataclass(frozen=True)
class StageAttempt:
    round: Round
    tried: Tried
    verification: CrossVerification | None
    """None where okstra's own checks failed, since verifiers would then be paid to say what is known."""
    brief_items: list[ItemVerdict]


async def implement(steps: StageSteps) -> tuple[Implementation, CrossVerification | None]:
    """Make a first attempt and up to `FIX_ROUNDS` more. Returns the result and its last verification."""
    run = steps.run
    await say_how_commands_run(run)
    start = await steps.start()
    attempts = [await _already_done(steps, start) or await _attempt(steps, start, 0, None)]
    while attempts[-1].round.blockers and len(attempts) <= FIX_ROUNDS and not _made_no_progress(attempts):
        why = f"Back to the executor (fix round {len(attempts)}): {one_line(attempts[-1].round.blockers[0], 300)}"
        run.progress(Activity(kind="self-fix", text=why))
        run.progress(Notice(text=why))
        attempts.append(await _attempt(steps, start, len(attempts), attempts[-1]))
    return _result(run, steps.given, start, attempts), attempts[-1].verification


def _kept_as(ref: str) -> str:
    return f"The stage's worktree held earlier work, which was set aside. To see it: git show {ref}"


async def _already_done(steps: StageSteps, start: Start) -> StageAttempt | None:
    """Take merged work for the first attempt: an executor would find nothing to do, so only the commands are run.

    Final verification then makes a cross-check of its own.
    """
    merged = steps.given.merged
    if merged is None or (tried := await steps.validate("merged", start)).files:
        return None
    steps.run.progress(Notice(text="These steps are on the task's branch already, so only the commands were run."))
    blockers = failed_checks(tried)
    made = Round(summary="", commit=tried.commit, checks=tried.checks, flags=merged.flags, blockers=blockers)
    carried = replace(merged.verification, carried=[each.finding_id for each in merged.verification.findings])
    return StageAttempt(made, tried, None if blockers else carried, [])


async def _attempt(steps: StageSteps, start: Start, number: int, last: StageAttempt | None) -> StageAttempt:
    work, call_digest = await _execute(steps, last.round.commit if last else start.commit, number, last)
    tried = await steps.commit_and_validate(call_digest, start, _commit_message(steps, work, last))
    flags = flags_of(steps.given.stage, tried.files)
    flags += [Flag(kind=FlagKind.NESTED_REPOSITORY, path=path, planned=False) for path in tried.repositories]
    blockers = found_by_okstra(tried, flags)
    if last and last.round.commit == tried.commit:
        verification, items = last.verification, last.brief_items
    else:
        verification, items = (None, []) if blockers else await _verify(steps, number, start, tried, flags)
    blockers += [f"{each.finding_id}: {each.title}" for each in blocking(verification)]
    made = Round(summary=work.summary, commit=tried.commit, checks=tried.checks, flags=flags, blockers=blockers)
    return StageAttempt(made, tried, verification, items)


def _commit_message(steps: StageSteps, work: ExecutorAnswer, last: StageAttempt | None) -> str:
    """The executor's message; failing that, the stage's title with its goal, or with what was mended."""
    stage = steps.given.stage
    planned = [f"Mend: {stage.title}", *last.round.blockers] if last else [stage.title, stage.goal]
    message = printable(Redactor(steps.run.settings)(work.commit_message.strip() or "\n".join(planned)))
    subject, _, body = message[:_LONGEST_MESSAGE].partition("\n")
    paragraphs = [one_line(subject, _LONGEST_SUBJECT), subject * (len(subject) > _LONGEST_SUBJECT), body.strip()]
    return "\n\n".join(filter(None, paragraphs))


async def _verify(
    steps: StageSteps, number: int, start: Start, tried: Tried, flags: list[Flag]
) -> tuple[CrossVerification, list[ItemVerdict]]:
    run, is_whole = replace(steps.run, step_suffix=f"-fix{number}" if number else ""), steps.given.is_whole
    if is_whole:  # final verification may go by these votes, and there a medium finding changes the verdict
        profile = replace(run.profile, gates=(Severity.HIGH, Severity.MEDIUM))
        run = replace(run, briefing=replace(run.briefing, profile=profile))
    run = await briefed_on(run, start.base, tried.files)
    run = run.knowing(diff=excerpt_of(tried.files), files=tried.files, checks=tried.checks, flags=flags)
    async with entered_in_thread(run.worktree.for_readers(tried.commit)) as worktree:
        run = replace(run, worktree=worktree, agents=run.agents.within(worktree))
        return await cross_check(run, start.base, tried.commit, tried.files, is_whole=is_whole)


async def _execute(
    steps: StageSteps, commit: str, number: int, last: StageAttempt | None
) -> tuple[ExecutorAnswer, str]:
    run, executor = steps.run, steps.run.roster.executor
    assert executor
    blockers = still_wrong(last.round, last.verification) if last else steps.given.earlier_blockers
    prompt = run.briefing.prompt("implement", blockers=blockers)
    call = run.call(
        executor, "implement", prompt, ExecutorAnswer, role=Role.IMPLEMENTER, step=f"fix{number}" if number else ""
    )
    access = Access.WRITE_UNSANDBOXED if goes_unconfined(run.settings) else Access.WRITE
    run.progress.checkpoint("phase-4-dispatch", worker=executor.id, model=executor.model)
    outcome = await run.agents.ask(replace(call, snapshot=commit, access=access, before_attempt=steps.start_clean))
    if outcome.answer is None:
        raise Failed(
            "The executor did not finish. What it had written is kept.", "If the plan is at fault: okstra revise"
        )
    return outcome.answer, outcome.report.digest


def _made_no_progress(attempts: list[StageAttempt]) -> bool:
    """Whether the last fix round changed nothing, so that another would only repeat it."""
    return len(attempts) > 1 and attempts[-1].round.commit == attempts[-2].round.commit


def _result(run: Run, given: StageInputs, start: Start, attempts: list[StageAttempt]) -> Implementation:
    last = _blocked_by_unseen_code(attempts[-1])
    verified = _verification_finished(run, last.verification)
    accepted_by = _ask_to_overrule(run, given, last) if last.round.blockers and last.tried.files else None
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
        files=for_the_record(last.tried.files),
        rounds=[attempt.round for attempt in (*attempts[:-1], last)],
        brief_items=last.brief_items,
    )


def _blocked_by_unseen_code(attempt: StageAttempt) -> StageAttempt:
    """Add a blocker for files that no agent can read. No fix round is spent on it: only the user can vouch for them."""
    unseen = unseen_in_words(omissions(attempt.tried.files))
    return replace(attempt, round=replace(attempt.round, blockers=[*attempt.round.blockers, *unseen]))


def _verification_finished(run: Run, verification: CrossVerification | None) -> bool:
    """Whether verification finished. It did not if a failed ballot left a grave finding unjudged."""
    lost_a_ballot = any(outcome.call.kind == "vote" and not outcome.answer for outcome in run.agents.outcomes())
    unjudged = lost_a_ballot and any(finding.unverified for finding in grave(verification))
    return verification is not None and cross_checked(verification) and not unjudged


def _ask_to_overrule(run: Run, given: StageInputs, last: StageAttempt) -> str | None:
    """Ask whether to settle a blocked stage all the same, and return the id of an answer that says so.

    Verifiers can be wrong and old failures unrelated. Until the user overrules them, the stage stays blocked.
    """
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
