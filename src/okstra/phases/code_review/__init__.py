"""The cross-check on a diff. `okstra review` starts it, and needs no task."""

from collections.abc import Sequence
from dataclasses import replace

from okstra.lead.analyse import Analyses, checked_sources, dispatch
from okstra.lead.briefing import Briefing
from okstra.lead.claims import settled_claim
from okstra.lead.converge import converge
from okstra.lead.phase import Intake, Phase
from okstra.lead.prepare import comparing
from okstra.lead.run import Run
from okstra.lead.write import ask_writer
from okstra.model.answers import Analysis
from okstra.model.base import Model
from okstra.model.blocks import Block
from okstra.model.errors import Refused
from okstra.model.findings import CrossVerification
from okstra.model.phase import Conclusion, Profile
from okstra.model.record import Record
from okstra.model.review import Tracked
from okstra.model.roster import Roster
from okstra.phases.code_review.closing import close_review
from okstra.phases.code_review.conclusion import conclusion
from okstra.phases.code_review.model import CodeReview, ReviewInputs, Summary
from okstra.phases.code_review.section import section
from okstra.rules.review.identity import described, track
from okstra.rules.review.scope import parts_of
from okstra.store.layout import RunFiles
from okstra.store.reviews import next_review_file

_OUTSIDE = "outside-tool"


class CodeReviewPhase(Phase):
    profile = Profile(
        name="code-review",
        purpose="review a change",
        deadline_minutes=30,
        adversarial=True,
        sets_up=False,
        of_tasks=False,
    )
    deliverable_type = CodeReview
    inputs_type = ReviewInputs

    def admit(self, intake: Intake) -> None:
        raise Refused("A review is not a phase of a task.", "Start it with `okstra review`.")

    def most_calls(self, briefing: Briefing, roster: Roster) -> int:
        return super().most_calls(briefing, roster) + len(roster.analysers) * (len(_prompts(briefing)) - 1)

    def first_prompt(self, briefing: Briefing) -> str:
        return _prompts(briefing)[0]

    async def conduct(self, run: Run) -> Conclusion:
        given = run.inputs.phase_inputs(ReviewInputs)
        with comparing(run, given.target.base_commit, run.commit) as (judging, base):
            verification = await converge(judging, await _analyse(judging, given))
            raised = {each.finding_id: described(each, run.code, base) for each in verification.findings}
        renamed = {change.old_path: change.path for change in given.changes if change.old_path}
        history = track(raised, given.earlier.findings, given.dismissals, run.code, renamed)
        verification = _with_identities(verification, history)
        summary = await _summary(run, verification) if run.roster.writer else ""
        return conclusion(await _review(run, given, history), verification, summary, run.settings.fail_on)

    def section(self, record: Record) -> Sequence[Block]:
        review = record.deliverable(CodeReview)
        return section(review) if review else []

    def close(self, files: RunFiles, record: Record) -> None:
        if review := record.deliverable(CodeReview):
            close_review(files, record, review)


def _prompts(briefing: Briefing) -> list[str]:
    parts = parts_of(briefing.inputs.phase_inputs(ReviewInputs).changes)
    return [briefing.prompt("analyse", diff=part, part=n, parts=len(parts)) for n, part in enumerate(parts, 1)]


async def _analyse(run: Run, given: ReviewInputs) -> Analyses:
    run.progress.checkpoint("phase-2-prompts")
    calls = [
        run.call(worker, "analyse", prompt, Analysis, step="analyse" if number == 1 else f"analyse-part{number}")
        for number, prompt in enumerate(_prompts(run.briefing), 1)
        for worker in run.roster.analysers
    ]
    analyses = await dispatch(run, calls)
    return replace(analyses, sources=[*analyses.sources, *checked_sources(run, _OUTSIDE, given.outside_findings)])


def _with_identities(verification: CrossVerification, history: Sequence[Tracked]) -> CrossVerification:
    """What the user has dismissed goes to the end of the list."""
    tracked = {each.finding_id: each for each in history}
    findings = [
        each.but(identity=tracked[each.finding_id].identity, dismissed=tracked[each.finding_id].dismissed)
        for each in verification.findings
    ]
    return verification.but(findings=sorted(findings, key=lambda finding: finding.dismissed is not None))


async def _summary(run: Run, verification: CrossVerification) -> str:
    run.progress.checkpoint("phase-6-synthesis")
    claims = [settled_claim(run.briefing, finding) for finding in verification.findings if not finding.dismissed]
    return (await ask_writer(run, "write", run.briefing.prompt("write", claims=claims), Summary, lambda _: [])).summary


class _Place(Model):
    path: str
    number: int


async def _review(run: Run, given: ReviewInputs, history: list[Tracked]) -> CodeReview:
    async def free_place() -> _Place:
        path, number = next_review_file(run.files.task.project, given.target)
        return _Place(path=run.files.task.project.relative(path), number=number)

    place = await run.agents.once(["review-file", str(run.files.seq)], _Place, free_place)
    return CodeReview(
        target=given.target,
        round=max(place.number, given.earlier.round + 1),
        review_path=place.path,
        files=[change.but(patch="") for change in given.changes],
        not_reviewed=given.not_reviewed,
        history=history,
        comment=given.comment,
    )


PHASE = CodeReviewPhase()
