"""One stage: the executor works, okstra validates, others verify, and what is wrong goes back at most twice."""

from dataclasses import dataclass, replace

from okstra.lead.analyse import analyse
from okstra.lead.ask import ask
from okstra.lead.converge import converge
from okstra.lead.prepare import comparing
from okstra.lead.run import Run
from okstra.lead.sandboxing import goes_unconfined
from okstra.model.calls import Access, Role
from okstra.model.checks import Flag, FlagKind
from okstra.model.errors import Failed
from okstra.model.events import Activity, Notice
from okstra.model.findings import CrossVerification
from okstra.model.questions import Disposition, Option, Question, QuestionClass
from okstra.phases.implementation.bench import Bench
from okstra.phases.implementation.blockers import blocking, found_by_okstra, grave, still_wrong
from okstra.phases.implementation.model import Implementation, Round, StageInputs, Start, Tried, Work
from okstra.rules.outcome import cross_checked
from okstra.rules.review.scope import excerpt_of, omissions, parts_of, unseen_in_words
from okstra.rules.stage_flags import flags_of
from okstra.rules.text import one_line
from okstra.store.catalog import short_name
from okstra.workspace.branches import exit_tag

FIX_ROUNDS = 2


@dataclass(frozen=True)
class Attempt:
    round: Round
    tried: Tried
    verification: CrossVerification | None
    """None where okstra's own checks failed, since verifiers would then be paid to say what is known."""


async def implement(bench: Bench) -> tuple[Implementation, CrossVerification | None]:
    run = bench.run
    start = await bench.start()
    attempts = [await _attempt(bench, start, 0, None)]
    while attempts[-1].round.blockers and len(attempts) <= FIX_ROUNDS and not _stuck(attempts):
        why = f"Back to the executor (fix round {len(attempts)}): {one_line(attempts[-1].round.blockers[0], 300)}"
        run.progress(Activity(kind="self-fix", text=why))
        run.progress(Notice(text=why))
        attempts.append(await _attempt(bench, start, len(attempts), attempts[-1]))
    return _result(run, bench.given, start, attempts), attempts[-1].verification


async def _attempt(bench: Bench, start: Start, number: int, last: Attempt | None) -> Attempt:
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
    return Attempt(made, tried, verification)


def _commit_message(bench: Bench, number: int) -> str:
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


async def _execute(bench: Bench, commit: str, number: int, last: Attempt | None) -> tuple[Work, str]:
    run, executor = bench.run, bench.run.roster.executor
    assert executor
    blockers = still_wrong(last.round, last.verification) if last else bench.given.earlier_blockers
    prompt = run.briefing.prompt("implement", blockers=blockers)
    call = run.call(executor, "implement", prompt, Work, role=Role.IMPLEMENTER, step=f"fix{number}" if number else "")
    access = Access.WRITE_UNSANDBOXED if goes_unconfined(run.settings) else Access.WRITE
    run.progress.checkpoint("phase-4-dispatch", worker=executor.id, model=executor.model)
    outcome = await run.agents.ask(replace(call, snapshot=commit, access=access, before_attempt=bench.start_clean))
    if outcome.answer is None:
        raise Failed(
            "The executor did not finish. What it had written is kept.", "If the plan is at fault: okstra revise"
        )
    return outcome.answer, outcome.report.digest


def _stuck(attempts: list[Attempt]) -> bool:
    """A fix round that changed nothing would only be repeated."""
    return len(attempts) > 1 and attempts[-1].round.commit == attempts[-2].round.commit


def _result(run: Run, given: StageInputs, start: Start, attempts: list[Attempt]) -> Implementation:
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
        files=[change.but(patch="") for change in last.tried.files],
        rounds=[attempt.round for attempt in (*attempts[:-1], last)],
    )


def _blocked_by_unseen_code(attempt: Attempt) -> Attempt:
    """No fix round is spent on it: only the user can vouch for a file that no agent can read."""
    unseen = unseen_in_words(omissions(attempt.tried.files))
    return replace(attempt, round=attempt.round.but(blockers=[*attempt.round.blockers, *unseen]))


def _finished(run: Run, verification: CrossVerification | None) -> bool:
    """A grave finding that nobody judged because a ballot failed might have sent the stage back."""
    lost_a_ballot = any(outcome.call.kind == "vote" and not outcome.answer for outcome in run.agents.outcomes())
    unjudged = lost_a_ballot and any(finding.unverified for finding in grave(verification))
    return verification is not None and cross_checked(verification) and not unjudged


def _users_word(run: Run, given: StageInputs, last: Attempt) -> str | None:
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
