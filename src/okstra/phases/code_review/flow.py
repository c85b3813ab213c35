"""A review from its first call to its verdict."""

from collections.abc import Sequence
from dataclasses import replace

from okstra.agents.together import together
from okstra.lead.analyse import analyse
from okstra.lead.briefing import Briefing
from okstra.lead.claims import settled_claim
from okstra.lead.converge import converge
from okstra.lead.group import group
from okstra.lead.prepare import comparing
from okstra.lead.run import Run
from okstra.lead.write import ask_writer
from okstra.model.base import Model
from okstra.model.evidence import Files
from okstra.model.findings import CrossVerification, Finding
from okstra.model.phase import Conclusion
from okstra.model.review import Tracked
from okstra.phases.code_review.conclusion import conclusion
from okstra.phases.code_review.model import CodeReview, ReviewInputs, Summary
from okstra.phases.code_review.outside import Outside, outside_findings
from okstra.rules.review.anchors import Change
from okstra.rules.review.identity import Memory
from okstra.rules.review.scope import parts_of
from okstra.store.reviews import next_review_file
from okstra.workspace.repository import find_repository


async def review(run: Run) -> Conclusion:
    given = run.inputs.phase_inputs(ReviewInputs)
    with comparing(run, given.target.base_commit, run.commit) as (judging, base):
        memory = Memory(given.earlier.findings, given.dismissals, _change(judging, given, base))
        if not given.changes:
            deliverable = await _deliverable(run, given, memory.track([], {}))
            return conclusion(deliverable, None, Outside(), "", run.settings.fail_on)
        prompts = analysis_prompts(run.briefing)
        own, outside = await together(analyse(judging, prompts), outside_findings(judging, given))
        analyses = replace(own, sources=[*own.sources, *outside.sources])
        unsettled, candidates = memory.to_judge(analyses.sources)
        grouped = await group(judging, analyses, unsettled, candidates)
        verification = await converge(judging, analyses, grouped)
        history = memory.track(verification.in_view, grouped.repeats)
    verification = _with_identities(verification, history)
    summary = await _summary(run, verification) if run.roster.writer else ""
    return conclusion(await _deliverable(run, given, history), verification, outside, summary, run.settings.fail_on)


def analysis_prompts(briefing: Briefing) -> list[str]:
    parts = parts_of(briefing.inputs.phase_inputs(ReviewInputs).changes)
    return [briefing.prompt("analyse", diff=part, part=n, parts=len(parts)) for n, part in enumerate(parts, 1)]


def _change(run: Run, given: ReviewInputs, base: Files) -> Change:
    """The two sides, with the renames of the diff and, for remembered files that are missing, those of the history."""
    renamed = {change.old_path: change.path for change in given.changes if change.old_path}
    paths = {anchor.path for known in (*given.earlier.findings, *given.dismissals) for anchor in known.anchors}
    while lost := {path for path in paths if path not in renamed and path not in run.code.paths()}:
        repository = find_repository(run.files.task.project.root)
        found = repository.renames(given.target.head_commit, lost) if repository else {}
        renamed |= {path: found[path] for path in lost if path in found}
        paths = {found[path] for path in lost if path in found}
    added = [change.path for change in given.changes if change.status == "added"]
    return Change(run.code, base, renamed, added)


def _with_identities(verification: CrossVerification, history: Sequence[Tracked]) -> CrossVerification:
    """What the user has dismissed goes to the end of the list."""
    tracked = {each.finding_id: each for each in history}

    def named(findings: Sequence[Finding]) -> list[Finding]:
        known = ((each, tracked[each.finding_id]) for each in findings)
        found = (finding.but(identity=its.identity, dismissed=its.dismissed) for finding, its in known)
        return sorted(found, key=lambda finding: finding.dismissed is not None)

    return verification.but(findings=named(verification.findings), disputed_gaps=named(verification.disputed_gaps))


async def _summary(run: Run, verification: CrossVerification) -> str:
    run.progress.checkpoint("phase-6-synthesis")
    claims = [settled_claim(run.briefing, finding) for finding in verification.findings if not finding.dismissed]
    return (await ask_writer(run, "write", run.briefing.prompt("write", claims=claims), Summary, lambda _: [])).summary


class _Place(Model):
    path: str
    number: int


async def _deliverable(run: Run, given: ReviewInputs, history: list[Tracked]) -> CodeReview:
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
