"""A request for a review: which change it is about, and what is known of that change already.

Settings, conventions and dismissals come from the base, so a change cannot steer its own review.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from okstra.agents.redaction import users_redactor
from okstra.model.base import replace
from okstra.model.brief import Brief
from okstra.model.code import Files, Snapshot
from okstra.model.diff import FileChange, Omission, omissions
from okstra.model.errors import Refused
from okstra.model.manifest import RunOptions
from okstra.review.dismissals import SHARED_FILE, own_dismissals, parse_dismissals
from okstra.review.history import load_history
from okstra.review.outside import read_outside
from okstra.review.phase import PHASE
from okstra.review.records import LeftOut, ReviewHistory, ReviewInputs, Target
from okstra.review.rules.seen import file_digest
from okstra.review.settings import review_settings
from okstra.review.target import Found, Wanted, find_target, snapshot_of, with_pull_request
from okstra.run.briefs import issue_text
from okstra.run.phase import NewRun
from okstra.run.request import in_project
from okstra.store.layout import Project
from okstra.store.project import project_at
from okstra.text import counted, digest, first_few
from okstra.workspace.git.diff import diff
from okstra.workspace.git.left_out import beside_the_snapshot
from okstra.workspace.git.objects import open_objects
from okstra.workspace.git.provenance import refuse_tracked_reviews
from okstra.workspace.git.snapshots import SnapshotFiles, aside

_LONGEST_DESCRIPTION = 20_000
_FIX_FOR_AN_EMPTY = {
    "uncommitted": "--uncommitted takes in this branch's commits too. Or use --branch NAME, or a range: HEAD~1..HEAD.",
    "staged": "Stage something with `git add`, or leave out --staged.",
}


@dataclass(frozen=True, kw_only=True)
class ReviewRequest:
    root: Path | None = None
    wanted: Wanted = field(default_factory=Wanted)
    flags: Mapping[str, object] = field(default_factory=dict)
    options: RunOptions = field(default_factory=RunOptions)
    findings: Sequence[Path] = ()
    comment: bool = False
    fresh: bool = False
    allow_empty: bool = False

    def resolve(self) -> NewRun:
        project = project_at(self.root)
        refuse_tracked_reviews(project)
        found = find_target(project, self.wanted)
        found = with_pull_request(project, found) if self.comment else found
        target, brief = found.target, _brief(found)
        layered = review_settings(project, target, self.flags)
        earlier = load_history(found.subject, target, commenting=self.comment, fresh=self.fresh)
        change = _change(self, project, target, layered.settings.exclude, earlier)
        with SnapshotFiles(project, target.base_commit) as base:
            given = _given(self, project, found, change, base, earlier)
        return NewRun(
            task=found.subject,
            phase=PHASE,
            brief=brief,
            settings=layered.settings,
            options=replace(self.options, base_ref=target.head_commit, uncommitted=not target.is_committed, paths=[]),
            notices=[f"{brief.title}: {counted(len(given.changes), 'file')}.", *found.notices, *layered.ignored],
            trusted_commit=target.base_commit,
            given=given,
            snapshot=change.snapshot,
        )


class _Change(NamedTuple):
    snapshot: Snapshot
    to_review: list[FileChange]
    left_out: dict[str, Omission]
    tree: str
    digests: dict[str, str]


def _change(
    request: ReviewRequest, project: Project, target: Target, exclude: Sequence[str], earlier: ReviewHistory
) -> _Change:
    paths = [in_project(project, path) for path in request.options.paths]
    with aside(project) as elsewhere:
        snapshot = snapshot_of(elsewhere, target)
        files = diff(elsewhere, target.base_commit, snapshot.commit, exclude=exclude, paths=paths)
        to_review = [each for each in files if not each.left_out]
        with open_objects(elsewhere) as objects, SnapshotFiles(elsewhere, snapshot.commit) as code:
            tree = objects.git("rev-parse", f"{snapshot.commit}^{{tree}}")
            digests = {
                each.path: file_digest(code, each.path) for some in (to_review, earlier.seen.files) for each in some
            }
    left_out = omissions(files)
    if not target.is_committed:
        is_staged = target.mode == "staged"
        left_out |= beside_the_snapshot(
            project, snapshot, target.base_commit, exclude=exclude, paths=paths, staged=is_staged
        )
    # With no diff left, the user may have mended those findings by taking the change back, or in a commit.
    may_have_mended = (
        earlier.has_open_findings and tree != earlier.judged_on and not (files or paths or request.findings)
    )
    if not (to_review or may_have_mended):
        _refuse_a_mistake(request, target, left_out)
    return _Change(replace(snapshot, branch=target.branch, unseen=0), to_review, left_out, tree, digests)


def _refuse_a_mistake(request: ReviewRequest, target: Target, left_out: Mapping[str, Omission]) -> None:
    """Refuse a change with nothing to read if the user must have meant another. Otherwise it gets a verdict."""
    named = first_few([f"{path} ({reason})" for path, reason in left_out.items()])
    reasons = set(left_out.values()) - {Omission.SECRET}
    if not (reasons or request.allow_empty):
        fix = _FIX_FOR_AN_EMPTY.get(target.mode, "Check the base.")
        but = f" but for {named}" if named else ""
        raise Refused(f"There is nothing to review: the diff of {target.label} is empty{but}.", fix)
    if reasons == {Omission.OUTSIDE_PATH} and not request.allow_empty:
        raise Refused(f"There is nothing to review in: {named}.", "Check --path.")
    if request.findings:
        raise Refused(
            f"There is nothing to hold the findings against in: {named or target.label}.", "Leave out --findings."
        )


def _given(
    request: ReviewRequest, project: Project, found: Found, change: _Change, base: Files, earlier: ReviewHistory
) -> ReviewInputs:
    shared = parse_dismissals(base.text(SHARED_FILE) or "", f"{SHARED_FILE} at the base commit")
    outside_files, outside_findings = read_outside(request.findings, project.root)
    return ReviewInputs(
        target=found.target,
        changes=change.to_review,
        not_reviewed=[LeftOut(path=path, reason=reason) for path, reason in change.left_out.items()],
        outside_files=outside_files,
        outside_findings=outside_findings,
        earlier=earlier,
        dismissals=[*own_dismissals(project), *shared],
        comment=request.comment,
        fresh=request.fresh,
        tree=change.tree,
        digests=change.digests,
    )


def _brief(found: Found) -> Brief:
    """Make a brief of the change's description. It is not parsed: what an author writes must set nothing."""
    title, said = f"Review of {found.target.label}", found.description.strip()
    text = f"{title}. Its author says:\n\n{_shortened(said)}" if said else f"{title}."
    for issue in found.issues:
        share = _LONGEST_DESCRIPTION // len(found.issues)
        text += f"\n\nIt is meant to close issue {issue.number}:\n\n{_shortened(issue_text(issue), share)}"
    text = users_redactor()(text)
    return Brief(text=text, title=title, sha256=digest(text))


def _shortened(text: str, length: int = _LONGEST_DESCRIPTION) -> str:
    return text if len(text) <= length else f"{text[:length]}\n[It goes on.]"
