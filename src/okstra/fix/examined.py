"""Looking findings up in the latest review or error analysis, for `fix`, `show` and `ask` alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from okstra.analysis.error_analysis.rules import ErrorAnalysis
from okstra.crosscheck.findings import Finding
from okstra.fix import rules
from okstra.fix.records import TASK_TYPE
from okstra.model.base import replace
from okstra.model.code import Snapshot
from okstra.model.errors import Refused
from okstra.report.record import Record
from okstra.review.dismissals import as_dismissed_today
from okstra.review.records import CodeReview, Target
from okstra.run.published import read_record
from okstra.run.status import ERROR_ANALYSIS, FIXABLE, REVIEW
from okstra.store.catalog import find_task, read_catalog
from okstra.store.layout import Project, RunFiles
from okstra.store.tasks import read_task
from okstra.text import first_few, one_line
from okstra.workspace.git.drafts import has_commit
from okstra.workspace.git.provenance import refuse_tracked_run
from okstra.workspace.git.snapshots import take_snapshot


@dataclass(frozen=True)
class Examined:
    """A review or an error analysis, and those of its findings that were asked for, with today's dismissals."""

    files: RunFiles
    record: Record
    findings: list[Finding]

    @property
    def target(self) -> Target | None:
        review = self.record.deliverable(CodeReview) if self.files.task_type == REVIEW else None
        return review.target if review else None

    @property
    def analysis(self) -> ErrorAnalysis | None:
        return self.record.deliverable(ErrorAnalysis) if self.files.task_type == ERROR_ANALYSIS else None

    @property
    def branch(self) -> str | None:
        return rules.branch_of(self.target, self.record.header.snapshot)

    @property
    def name(self) -> str:
        return f"the review of {self.target.label}" if self.target else f"the analysis of {self.files.task.id}"

    @property
    def nothing_to_fix(self) -> str:
        return f"Nothing to fix: {self.name} has no finding that is upheld, not dismissed, and medium or worse."

    def worth_fixing(self) -> list[Finding]:
        causes = analysis.causes if (analysis := self.analysis) else []
        blamed = {name for cause in causes if cause.standing.upheld for name in cause.finding_ids}
        return rules.worth_fixing(self.findings, blamed)

    def called(self, name: str) -> list[Finding]:
        causes = analysis.causes if (analysis := self.analysis) else []
        return rules.called(name, self.findings, {cause.id: cause.finding_ids for cause in causes})

    def only(self, names: Sequence[str]) -> "Examined":
        wanted = {each.finding_id for name in names for each in self.called(name)}
        return replace(self, findings=[each for each in self.findings if each.finding_id in wanted])


def look_up(project: Project, names: Sequence[str] = (), task: str | None = None) -> Examined:
    """Find findings by name, or with no name all of the latest examination.

    An id or a cause is of the latest examination; a lasting identity may be of any branch's latest review.
    """
    examinations = _examinations(project, task)
    latest = next(examinations)
    if not (unknown := [one_line(name, 40) for name in names if not latest.called(name)]):
        return latest.only(names) if names else latest
    for older in examinations:
        by_identity = [replace(each, finding_id="") for each in older.findings if each.identity]
        if all(rules.called(name, by_identity, {}) for name in names):
            return older.only(names)
    known = f"It has {first_few([each.finding_id for each in latest.findings])}." if latest.findings else "It has none."
    raise Refused(f"There is no finding {first_few(unknown)} in {latest.name}.", known)


def kept_snapshot(project: Project, examined: Snapshot) -> Snapshot:
    """The code that was examined. If that has been freed, an unchanged checkout gives the same commit again."""
    if has_commit(project, examined.commit):
        return examined
    if take_snapshot(project, base_ref=None, uncommitted=True).commit != examined.commit:
        problem = "The code that was examined is no longer kept, and your files have changed since."
        raise Refused(problem, "Examine them again, with `okstra review` or `okstra run`.")
    return examined


def _examinations(project: Project, name: str | None) -> Iterator[Examined]:
    """The last review or error analysis of each branch and task, the one last made or fixed first."""
    tasks = [find_task(project, name)] if name else [listing.task for listing in read_catalog(project).tasks]
    found = []
    for task in tasks:
        runs = [run for run in read_task(task).runs if run.published and not run.abandoned]
        for last in [run for run in runs if run.task_type in FIXABLE][-1:]:
            touched = max(
                max(run.started_at, run.ended_at or run.started_at)
                for run in runs
                if run.task_type in (last.task_type, TASK_TYPE)
            )
            found.append((touched, task.run(last.task_type, last.seq)))
    if not found:
        problem = f"There is no review or error analysis {f'of {name} ' if name else ''}yet, so there is no finding."
        raise Refused(problem, 'Start with `okstra review`, or with: okstra run "what goes wrong"')
    for _, files in sorted(found, key=lambda each: each[0], reverse=True):
        refuse_tracked_run(files)
        record = read_record(files.record)
        findings = record.cross_verification.in_view
        yield Examined(files, record, as_dismissed_today(files, record) if files.task_type == REVIEW else findings)
