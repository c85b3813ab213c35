"""What a review starts from: the history that earlier ones left, and what is new in the change since."""

from collections.abc import Sequence
from functools import cache
from pathlib import PurePosixPath

from okstra.model.base import replace
from okstra.model.diff import FileChange
from okstra.model.roster import Roster
from okstra.report.record import Record
from okstra.review.posting import history_with_posted
from okstra.review.records import CodeReview, ReviewHistory, ReviewInputs, Target
from okstra.review.rules.anchors import fingerprint
from okstra.review.rules.carrying import history_after
from okstra.review.rules.seen import find_news
from okstra.run.conventions import Conventions
from okstra.run.phase import NewRun
from okstra.run.published import published_runs, read_record
from okstra.run.status import REVIEW
from okstra.store.layout import TaskFiles
from okstra.workspace.git.snapshots import SnapshotFiles

_OF_A_WORKER = {"id", "provider", "model", "effort", "reads_files"}
# What changes how findings are raised and judged. The gate, the caps and the deadlines do not.
_SETTINGS = {
    *("convergence", "max_rounds", "adversarial", "challenge_all", "grouping", "prove"),
    *("coding_guidelines", "allowed_mcp_servers"),
}


def load_history(subject: TaskFiles, target: Target, *, commenting: bool, fresh: bool) -> ReviewHistory:
    """Load the earlier reviews, from this machine or the pull request's comment, whichever has seen more."""
    record = _last_review(subject, target)
    history = history_after(record) if record else ReviewHistory()
    if commenting and target.pull_request:
        history = history_with_posted(history, subject.project.root, target.pull_request)
    return ReviewHistory(round=history.round) if fresh else history


def with_news(new_run: NewRun, given: ReviewInputs) -> ReviewInputs:
    """Work out what the analysers have yet to see. That depends on who they are, and on what they are told."""
    project, roster = new_run.task.project, judges(new_run.roster)
    # The description is no part of it, since every commit changes that.
    briefed = fingerprint(roster, new_run.settings.model_dump_json(include=_SETTINGS), new_run.options.directive or "")
    with SnapshotFiles(project, given.target.base_commit) as base:

        @cache
        def in_folder(folder: PurePosixPath) -> str:
            rules = Conventions(base, new_run.phase.profile.rule_files, [str(folder / "file")])
            return fingerprint(briefed, *rules.texts, size=8)

        news = find_news(
            given,
            base,
            instructions=lambda path: in_folder(PurePosixPath(path).parent),
            quick=new_run.options.quick,
            last_changes=lambda: _last_changes(new_run.task, given.target),
        )
    return replace(given, news=replace(news, judges=roster))


def judges(roster: Roster) -> str:
    """A digest of who raises and judges findings."""
    workers = [*roster.analysers, *filter(None, [roster.critic])]
    return fingerprint(*sorted(each.model_dump_json(include=_OF_A_WORKER) for each in workers))


def _last_changes(subject: TaskFiles, target: Target) -> Sequence[FileChange]:
    record = _last_review(subject, target)
    review = record.deliverable(CodeReview) if record else None
    return review.files if review else []


def _last_review(subject: TaskFiles, target: Target) -> Record | None:
    """The review that this one goes on from.

    Until the next commit, the commits, the index and the checkout are different changes. A review of less must not
    take the findings in the rest for mended.
    """
    of_less = None
    for record in (read_record(files.record) for files in published_runs(subject, REVIEW)):
        if not (review := record.deliverable(CodeReview)):
            continue
        if review.target.head_commit != target.head_commit:
            return of_less or record
        if review.target.reach == target.reach:
            return record
        if review.target.reach < target.reach:
            of_less = of_less or record
    return of_less
