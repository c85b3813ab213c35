"""The flow of a review: the cross-check on a diff, held against what earlier reviews found."""

import asyncio
from collections.abc import Sequence

from okstra.agents.dispatcher import together
from okstra.agents.redaction import Redactor
from okstra.agents.roster import choose_roster
from okstra.crosscheck.analyse import analyse
from okstra.crosscheck.briefing import Briefing, classified_claim
from okstra.crosscheck.context import Run, comparing
from okstra.crosscheck.converge import converge
from okstra.crosscheck.findings import CrossVerification, Finding
from okstra.crosscheck.group import group
from okstra.crosscheck.write import ask_writer
from okstra.model.base import Model, replace
from okstra.model.code import Files, Snapshot
from okstra.model.diff import FileChange, parts_of
from okstra.model.errors import Failed, Refused
from okstra.model.manifest import Profile, RunManifest
from okstra.model.patch import for_the_record
from okstra.model.roster import Roster
from okstra.model.words import Severity
from okstra.report.blocks import Block
from okstra.report.markdown import render_markdown
from okstra.report.record import Record
from okstra.review.comment import OPENING, comment_for
from okstra.review.outside import Outside, extraction_calls, outside_findings
from okstra.review.records import CodeReview, ReviewInputs, Summary, Tracked
from okstra.review.rules.anchors import ChangedCode
from okstra.review.rules.identity import Memory
from okstra.review.section import section
from okstra.review.settings import review_settings
from okstra.review.target import next_review_file
from okstra.review.verdict import conclusion
from okstra.run.outcome import Conclusion
from okstra.run.phase import NewRun, Phase
from okstra.run.threads import entered_in_thread
from okstra.store.files import write_file
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_inputs, read_manifest
from okstra.store.settings import Layered
from okstra.workspace.forges.github import GitHub
from okstra.workspace.git.repository import find_repository


class CodeReviewPhase(Phase):
    profile = Profile(
        name="code-review",
        purpose="review a change",
        deadline_minutes=30,
        adversarial=True,
        gates=(Severity.MEDIUM,),
        sets_up=False,
        of_tasks=False,
        suggests_fixes=True,
        rule_files=(*Profile.rule_files, "REVIEW.md"),
        proves_unasked=True,
    )
    deliverable_type = CodeReview
    inputs_type = ReviewInputs

    def roster(self, new_run: NewRun) -> Roster:
        """Choose the workers. Code words the verdict, so there is a writer only if the user names one."""
        named = bool(new_run.settings.workers or new_run.settings.report_writer_model)
        return choose_roster(new_run.settings, writer=named and not new_run.options.quick)

    def admit(self, new_run: NewRun) -> Model:
        if new_run.given is None:
            raise Refused("A review is not a phase of a task.", "Start it with `okstra review`.")
        return new_run.given

    def snapshot(self, new_run: NewRun, *, preview: bool) -> Snapshot:
        """Pin the very code that the diff was taken from. The same content always makes the same commit."""
        if not preview and super().snapshot(new_run, preview=False).commit != new_run.snapshot.commit:
            raise Refused("Your files changed while the review was starting.", "Start it again.")
        return new_run.snapshot

    def changes(self, new_run: NewRun) -> Sequence[FileChange]:
        assert isinstance(new_run.given, ReviewInputs)
        return new_run.given.changes

    def most_calls(self, briefing: Briefing, roster: Roster) -> int:
        given, analysers = briefing.inputs.phase_inputs(ReviewInputs), len(roster.analysers)
        remembers = any(known.anchors for known in (*given.earlier.findings, *given.dismissals))
        compares_alone = analysers == 1 and remembers and briefing.settings.grouping == "model"
        parts = len(_analysis_prompts(briefing))
        more = analysers * (parts - 1) + compares_alone + extraction_calls(given)
        return super().most_calls(briefing, roster) + more if parts else 0

    def first_prompt(self, briefing: Briefing) -> str:
        return next(iter(_analysis_prompts(briefing)), "")

    def current_settings(self, task: TaskFiles, manifest: RunManifest) -> Layered:
        return review_settings(task.project, read_inputs(task, manifest).phase_inputs(ReviewInputs).target)

    async def execute(self, run: Run) -> Conclusion:
        return await _review(run)

    def section(self, record: Record) -> Sequence[Block]:
        review = record.deliverable(CodeReview)
        return section(record, review) if review else []

    def close(self, files: RunFiles, record: Record) -> None:
        if review := record.deliverable(CodeReview):
            _save_and_post(files, record, review)


PHASE = CodeReviewPhase()


async def _review(run: Run) -> Conclusion:
    """Analyse the diff, cross-check the findings, track them against the history, and give the verdict."""
    given = run.inputs.phase_inputs(ReviewInputs)
    async with entered_in_thread(comparing(run, given.target.base_commit, run.commit)) as (judging, base):
        memory = await asyncio.to_thread(_memory, judging, given, base)
        if not given.changes:
            deliverable = await _deliverable(run, given, await asyncio.to_thread(memory.track, [], {}))
            return conclusion(deliverable, None, Outside(), "", run.settings.fail_on)
        prompts = _analysis_prompts(run.briefing)
        own, outside = await together(analyse(judging, prompts), outside_findings(judging, given))
        analyses = replace(own, sources=[*own.sources, *outside.sources])
        undecided, candidates = await asyncio.to_thread(memory.to_judge, analyses.sources)
        grouped = await group(judging, analyses, undecided, candidates)
        verification = await converge(judging, analyses, grouped)
        history = await asyncio.to_thread(memory.track, verification.in_view, grouped.repeats)
    verification = _with_identities(verification, history)
    summary = await _summary(run, verification) if run.roster.writer else ""
    return conclusion(await _deliverable(run, given, history), verification, outside, summary, run.settings.fail_on)


def _analysis_prompts(briefing: Briefing) -> list[str]:
    parts = parts_of(briefing.inputs.phase_inputs(ReviewInputs).changes)
    return [briefing.prompt("analyse", diff=part, part=n, parts=len(parts)) for n, part in enumerate(parts, 1)]


def _memory(run: Run, given: ReviewInputs, base: Files) -> Memory:
    return Memory(given.earlier.findings, given.dismissals, _changed_code(run, given, base))


def _changed_code(run: Run, given: ReviewInputs, base: Files) -> ChangedCode:
    """The two sides, with the renames of the diff and, for remembered files that are missing, those of the history."""
    renamed = {change.old_path: change.path for change in given.changes if change.old_path}
    paths = {anchor.path for known in (*given.earlier.findings, *given.dismissals) for anchor in known.anchors}
    while lost := {path for path in paths if path not in renamed and path not in run.code.paths()}:
        repository = find_repository(run.files.task.project.root)
        found = repository.renames(given.target.head_commit, lost) if repository else {}
        renamed |= {path: found[path] for path in lost if path in found}
        paths = {found[path] for path in lost if path in found}
    added = [change.path for change in given.changes if change.status == "added"]
    return ChangedCode(run.code, base, renamed, added)


def _with_identities(verification: CrossVerification, history: Sequence[Tracked]) -> CrossVerification:
    """Give each finding its lasting identity and its dismissal. Dismissed ones go to the end of the list."""
    tracked = {each.finding_id: each for each in history}

    def named(findings: Sequence[Finding]) -> list[Finding]:
        known = ((each, tracked[each.finding_id]) for each in findings)
        found = (replace(finding, identity=its.identity, dismissed=its.dismissed) for finding, its in known)
        return sorted(found, key=lambda finding: finding.dismissed is not None)

    return replace(verification, findings=named(verification.findings), disputed_gaps=named(verification.disputed_gaps))


async def _summary(run: Run, verification: CrossVerification) -> str:
    run.progress.checkpoint("phase-6-synthesis")
    claims = [classified_claim(run.briefing, finding) for finding in verification.findings if not finding.dismissed]
    return (await ask_writer(run, "write", run.briefing.prompt("write", claims=claims), Summary, lambda _: [])).summary


class _ReviewFile(Model):
    path: str
    number: int


async def _deliverable(run: Run, given: ReviewInputs, history: list[Tracked]) -> CodeReview:
    async def next_file() -> _ReviewFile:
        path, number = next_review_file(run.files.task.project, given.target)
        return _ReviewFile(path=run.files.task.project.relative(path), number=number)

    place = await run.agents.once(["review-file", str(run.files.seq)], _ReviewFile, next_file)
    return CodeReview(
        target=given.target,
        round=max(place.number, given.earlier.round + 1),
        review_path=place.path,
        files=for_the_record(given.changes),
        not_reviewed=given.not_reviewed,
        history=history,
        comment=given.comment,
    )


def _save_and_post(files: RunFiles, record: Record, review: CodeReview) -> None:
    """Write the numbered review file and post the comment, each unless that was done already."""
    root = files.task.project.root
    if not (root / review.review_path).exists():
        write_file(root / review.review_path, render_markdown(record, section(record, review)))
    posted = files.state("comment", ".md")
    if review.comment and review.target.pull_request and not posted.exists():
        body = comment_for(record, review, Redactor(read_manifest(files).settings))
        try:
            GitHub(root).put_comment(review.target.pull_request, OPENING, body)
        except Refused as refusal:
            problem = f"The review is done, but its comment was not posted. {refusal.problem}"
            raise Failed(problem, "Mend that; `okstra resume` then posts it, with no new call.") from refusal
        write_file(posted, body)
