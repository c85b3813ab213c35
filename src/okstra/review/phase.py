"""The flow of a review: the cross-check on a diff, held against what earlier reviews found."""

import asyncio
from collections.abc import Sequence

from okstra.agents.dispatcher import together
from okstra.agents.redaction import Redactor
from okstra.agents.roster import choose_roster
from okstra.crosscheck.analyse import Analyses, analyse
from okstra.crosscheck.briefing import Briefing, classified_claim
from okstra.crosscheck.context import Run, comparing
from okstra.crosscheck.converge import converge
from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.graph import with_graph
from okstra.crosscheck.group import group
from okstra.crosscheck.write import ask_writer
from okstra.model.base import Model, replace
from okstra.model.code import Files, Snapshot
from okstra.model.diff import FileChange, parts_of
from okstra.model.errors import Failed, Refused
from okstra.model.manifest import Caveat, Profile, RunManifest
from okstra.model.patch import for_the_record
from okstra.model.roster import Roster
from okstra.model.words import Severity
from okstra.report.blocks import Block
from okstra.report.markdown import render_markdown
from okstra.report.record import Record
from okstra.review.history import judges, with_news
from okstra.review.outside import Outside, extraction_calls, outside_findings
from okstra.review.posting import post_review
from okstra.review.recheck import Recheck, may_ask_voters
from okstra.review.records import CodeReview, ReviewInputs, Summary, Tracked
from okstra.review.rules.anchors import ChangedCode
from okstra.review.rules.carrying import VOTES_TO_CLOSE
from okstra.review.rules.identity import Memory, Repeats
from okstra.review.rules.seen import seen_after
from okstra.review.section import section
from okstra.review.settings import review_settings
from okstra.review.target import next_review_file, snapshot_of
from okstra.review.verdict import conclusion
from okstra.run.outcome import Conclusion, cross_checked
from okstra.run.phase import NewRun, Phase
from okstra.store.files import write_file
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_inputs, read_manifest
from okstra.store.settings import Layered
from okstra.workspace.git.drafts import has_commit
from okstra.workspace.git.repository import find_repository
from okstra.workspace.threads import entered_in_thread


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
        if not isinstance(new_run.given, ReviewInputs):
            raise Refused("A review is not a phase of a task.", "Start it with `okstra review`.")
        return with_news(new_run, new_run.given)

    def snapshot(self, new_run: NewRun, *, preview: bool) -> Snapshot:
        """Pin the very code that the diff was taken from. The same content always makes the same commit."""
        assert isinstance(new_run.given, ReviewInputs)
        project, given, commit = new_run.task.project, new_run.given, new_run.snapshot.commit
        if preview or (given.tree == given.earlier.judged_on and has_commit(project, commit)):
            return new_run.snapshot
        if snapshot_of(project, given.target).commit != commit:
            raise Refused("Your files changed while the review was starting.", "Start it again.")
        return new_run.snapshot

    def changes(self, new_run: NewRun) -> Sequence[FileChange]:
        assert isinstance(new_run.given, ReviewInputs)
        return new_run.given.changes

    def asks_for_checks(self, new_run: NewRun) -> bool:
        assert isinstance(new_run.given, ReviewInputs)
        return new_run.given.has_news or new_run.given.has_outside_news

    def runs_checks(self, new_run: NewRun) -> bool:
        assert isinstance(new_run.given, ReviewInputs)
        return self.asks_for_checks(new_run) or new_run.given.tree != new_run.given.earlier.judged_on

    def most_calls(self, briefing: Briefing, roster: Roster) -> int:
        given, analysers = briefing.inputs.phase_inputs(ReviewInputs), len(roster.analysers)
        remembers = any(known.anchors for known in (*given.earlier.findings, *given.dismissals))
        compares_alone = analysers == 1 and remembers and briefing.settings.grouping == "model"
        parts = len(_analysis_prompts(briefing))
        more = analysers * (parts - 1) + compares_alone + extraction_calls(given)
        rechecks = analysers if may_ask_voters(given) and analysers >= VOTES_TO_CLOSE else 0
        return rechecks + (super().most_calls(briefing, roster) + more if parts or given.has_outside_news else 0)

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
        review = record.deliverable(CodeReview)
        if review and not (path := files.task.project.root / review.review_path).exists():
            write_file(path, render_markdown(record, self.section(record)))

    def share(self, files: RunFiles, record: Record) -> None:
        review = record.deliverable(CodeReview)
        if review and review.comment and review.target.pull_request:
            _post(files, record, review.target.pull_request)


PHASE = CodeReviewPhase()


async def _review(run: Run) -> Conclusion:
    """Analyse what is new in the diff, cross-check the findings, follow up the earlier ones, and give the verdict."""
    given = run.inputs.phase_inputs(ReviewInputs)
    async with entered_in_thread(comparing(run, given.target.base_commit, run.commit)) as (judging, base):
        memory = await asyncio.to_thread(_memory, judging, given, base)
        recheck = await asyncio.to_thread(Recheck, judging, given, memory)
        await recheck.run_checks()
        own, repeats, outside = await _cross_check(recheck.briefed(judging), given, memory, recheck)
        verification, history = await asyncio.to_thread(recheck.settle, own, repeats)
    whole = _is_whole(run, given, verification, outside)
    review = replace(
        await _deliverable(run, given, history),
        seen=seen_after(given, history, verification.statements, whole=whole),
        whole=whole,
        judged_on=recheck.judged_on,
    )
    if not given.has_news and (caveat := _nobody_asked(given)):
        run.notes.add_caveat(caveat)
    if not (given.changes or verification.in_view):
        return conclusion(review, None, outside, "", run.settings.fail_on)
    return conclusion(review, verification, outside, await _summary(run, given, verification), run.settings.fail_on)


async def _cross_check(
    run: Run, given: ReviewInputs, memory: Memory, recheck: Recheck
) -> tuple[CrossVerification, Repeats, Outside]:
    """Raise and judge this review's own findings, while voters are asked about the earlier ones."""
    statements = given.earlier.seen.statements
    if given.has_news:
        run = await with_graph(run, given.new_changes)
        own, outside = await together(analyse(run, _analysis_prompts(run.briefing)), outside_findings(run, given))
    elif given.has_outside_news:
        own, outside = Analyses(run.roster.analysers, [], statements), await outside_findings(run, given)
    else:
        await recheck.ask_voters()
        one_vendor = len({worker.vendor for worker in run.roster.analysers}) == 1
        return CrossVerification(statements=statements, self_checked=one_vendor), {}, Outside()
    analyses = replace(own, sources=[*own.sources, *outside.sources])
    undecided, candidates = await asyncio.to_thread(memory.to_judge, analyses.sources)
    grouped = await asyncio.to_thread(recheck.to_vote_on, await group(run, analyses, undecided, candidates))
    verification, _ = await together(converge(run, analyses, grouped), recheck.ask_voters())
    return verification, grouped.repeats, outside


def _analysis_prompts(briefing: Briefing) -> list[str]:
    given = briefing.inputs.phase_inputs(ReviewInputs)
    parts = (parts_of(given.new_changes) or [""]) if given.has_news else []
    return [briefing.prompt("analyse", diff=part, part=n, parts=len(parts)) for n, part in enumerate(parts, 1)]


def _is_whole(run: Run, given: ReviewInputs, verification: CrossVerification, outside: Outside) -> bool:
    """Whether all went as planned. Resuming may have changed the roster for which the news were worked out."""
    failed = any(call.failed or call.violations for call in run.agents.reports() if not call.superseded)
    as_planned = given.news and given.news.judges == judges(run.roster)
    finished = cross_checked(verification) or not given.changes
    return bool(as_planned) and finished and not (failed or outside.incomplete)


def _nobody_asked(given: ReviewInputs) -> Caveat | None:
    if given.changes:
        text = "The analysers have seen all of this change, and were not asked again. --fresh starts over."
        return Caveat(kind="nothing-new", text=text)
    text = "The diff is empty, so only the earlier findings were checked. --uncommitted takes in the branch's commits."
    return Caveat(kind="nothing-new", text=text) if given.is_empty and given.earlier.findings else None


def _memory(run: Run, given: ReviewInputs, base: Files) -> Memory:
    return Memory(given.earlier.findings, given.dismissals, _changed_code(run, given, base))


def _changed_code(run: Run, given: ReviewInputs, base: Files) -> ChangedCode:
    """The two sides, with the renames of the diff and, for remembered files that are missing, those of the history."""
    renamed = {change.old_path: change.path for change in given.changes if change.old_path}
    renamed |= given.news.renamed if given.news else {}
    paths = {anchor.path for known in (*given.earlier.findings, *given.dismissals) for anchor in known.anchors}
    while lost := {path for path in paths if path not in renamed and path not in run.code.paths()}:
        repository = find_repository(run.files.task.project.root)
        found = repository.renames(given.target.head_commit, lost) if repository else {}
        renamed |= {path: found[path] for path in lost if path in found}
        paths = {found[path] for path in lost if path in found}
    added = [change.path for change in given.changes if change.status == "added"]
    return ChangedCode(run.code, base, renamed, added)


async def _summary(run: Run, given: ReviewInputs, verification: CrossVerification) -> str:
    """The writer's words, if there is one. With nothing new its last ones stand, as long as the findings do."""
    if not run.roster.writer:
        return ""
    if not (given.has_news or given.has_outside_news):
        before = {each.identity: each.finding and each.finding.dismissed for each in given.earlier.findings}
        now = {each.identity: each.dismissed for each in verification.in_view}
        return given.earlier.summary if before == now else ""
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
        fresh=given.fresh,
    )


def _post(files: RunFiles, record: Record, number: int) -> None:
    """Post the review unless that was done. It is redacted again, since more secrets may be known by now."""
    posted = files.state("comment", ".md")
    if posted.exists():
        return
    try:
        summary = post_review(files.task.project.root, number, Redactor(read_manifest(files).settings).model(record))
    except Refused as refusal:
        kept = f"The review is done and kept: {record.final_verdict.headline}"
        problem = f"{kept} It was not posted in full. {refusal.problem}"
        raise Failed(problem, f"{refusal.fix} Then `okstra resume` posts the rest, with no new call.") from refusal
    write_file(posted, summary)
