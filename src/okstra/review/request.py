"""A request for a review: which change it is about, and what is known of that change already.

Settings, conventions and dismissals come from the base, so a change cannot steer its own review.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from okstra.model.base import replace
from okstra.model.brief import Brief
from okstra.model.code import Files, Snapshot
from okstra.model.diff import FileChange, Omission, omissions
from okstra.model.errors import Refused
from okstra.model.manifest import RunOptions
from okstra.review.comment import OPENING, history_in
from okstra.review.dismissals import SHARED_FILE, own_dismissals, parse_dismissals
from okstra.review.outside import read_outside
from okstra.review.phase import PHASE
from okstra.review.records import CodeReview, LeftOut, ReviewHistory, ReviewInputs, Target
from okstra.review.rules.identity import worth_remembering
from okstra.review.settings import review_settings
from okstra.review.target import Found, Wanted, find_target, with_pull_request
from okstra.run.phase import NewRun
from okstra.run.published import latest_record
from okstra.run.request import in_project
from okstra.store.layout import Project
from okstra.store.project import project_at
from okstra.text import counted, digest, first_few
from okstra.workspace.forges.github import GitHub
from okstra.workspace.git.diff import diff
from okstra.workspace.git.left_out import beside_the_snapshot
from okstra.workspace.git.provenance import refuse_tracked_reviews
from okstra.workspace.git.snapshots import SnapshotFiles, aside, take_snapshot

_LONGEST_DESCRIPTION = 20_000
_NAME_THE_COMMITS = "For committed work, use --branch NAME or a range such as HEAD~1..HEAD."


@dataclass(frozen=True, kw_only=True)
class ReviewRequest:
    root: Path | None = None
    wanted: Wanted = field(default_factory=Wanted)
    flags: Mapping[str, object] = field(default_factory=dict)
    options: RunOptions = field(default_factory=RunOptions)
    findings: Sequence[Path] = ()
    comment: bool = False

    def resolve(self) -> NewRun:
        project = project_at(self.root)
        refuse_tracked_reviews(project)
        found = find_target(project, self.wanted)
        found = with_pull_request(project, found) if self.comment else found
        target, brief = found.target, _brief(found)
        layered = review_settings(project, target, self.flags)
        change = _change(self, project, target, layered.settings.exclude)
        with SnapshotFiles(project, target.base_commit) as base:
            given = _given(self, project, found, change, base)
        uncommitted = target.mode == "uncommitted"
        return NewRun(
            task=found.subject,
            phase=PHASE,
            brief=brief,
            settings=layered.settings,
            options=replace(self.options, base_ref=target.head_commit, uncommitted=uncommitted, paths=[]),
            notices=[f"{brief.title}: {counted(len(given.changes), 'file')}.", *layered.ignored],
            trusted_commit=target.base_commit,
            given=given,
            snapshot=change.snapshot,
        )


class _Change(NamedTuple):
    snapshot: Snapshot
    to_review: list[FileChange]
    left_out: dict[str, Omission]


def _change(request: ReviewRequest, project: Project, target: Target, exclude: Sequence[str]) -> _Change:
    uncommitted = target.mode == "uncommitted"
    paths = [in_project(project, path) for path in request.options.paths]
    with aside(project) as elsewhere:
        snapshot = take_snapshot(elsewhere, base_ref=target.head_commit, uncommitted=uncommitted)
        files = diff(elsewhere, target.base_commit, snapshot.commit, exclude=exclude, paths=paths)
    beside = beside_the_snapshot(project, snapshot, exclude=exclude, paths=paths) if uncommitted else {}
    to_review, left_out = [each for each in files if not each.left_out], omissions(files) | beside
    if not to_review:
        _refuse_a_mistake(request, target, left_out)
    return _Change(replace(snapshot, branch=target.branch, unseen=0), to_review, left_out)


def _refuse_a_mistake(request: ReviewRequest, target: Target, left_out: Mapping[str, Omission]) -> None:
    """Refuse a change with nothing to read if the user must have meant another. Otherwise it gets a verdict."""
    named = first_few([f"{path} ({reason})" for path, reason in left_out.items()])
    reasons = set(left_out.values()) - {Omission.SECRET}
    if not reasons:
        fix = _NAME_THE_COMMITS if target.mode == "uncommitted" else "Check the base."
        but = f" but for {named}" if named else ""
        raise Refused(f"There is nothing to review: the diff of {target.label} is empty{but}.", fix)
    if reasons == {Omission.OUTSIDE_PATH}:
        raise Refused(f"There is nothing to review in: {named}.", "Check --path.")
    if request.findings:
        raise Refused(f"There is nothing to hold the findings against in: {named}.", "Leave out --findings.")


def _given(request: ReviewRequest, project: Project, found: Found, change: _Change, base: Files) -> ReviewInputs:
    shared = parse_dismissals(base.text(SHARED_FILE) or "", f"{SHARED_FILE} at the base commit")
    outside_files, outside_findings = read_outside(request.findings, project.root)
    return ReviewInputs(
        target=found.target,
        changes=change.to_review,
        not_reviewed=[LeftOut(path=path, reason=reason) for path, reason in change.left_out.items()],
        outside_files=outside_files,
        outside_findings=outside_findings,
        earlier=_history(found, request.comment),
        dismissals=[*own_dismissals(project), *shared],
        comment=request.comment,
    )


def _history(found: Found, commenting: bool) -> ReviewHistory:
    """Load the earlier reviews, from this machine or the pull request's comment, whichever has seen more."""
    record = latest_record(found.subject)
    last = record.deliverable(CodeReview) if record else None
    here = ReviewHistory(round=last.round, findings=worth_remembering(last.history)) if last else ReviewHistory()
    number = found.target.pull_request
    comment = GitHub(found.subject.project.root).own_comment(number, OPENING) if commenting and number else None
    return max(here, history_in(comment.body), key=lambda history: history.round) if comment else here


def _brief(found: Found) -> Brief:
    """Make a brief of the change's description. It is not parsed: what an author writes must set nothing."""
    title, said = f"Review of {found.target.label}", found.description.strip()
    more = "\n[The description goes on.]" if len(said) > _LONGEST_DESCRIPTION else ""
    text = f"{title}. Its author says:\n\n{said[:_LONGEST_DESCRIPTION]}{more}" if said else f"{title}."
    return Brief(text=text, title=title, sha256=digest(text))
