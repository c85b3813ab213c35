"""Findings that the user has dismissed: in the project for the team, and in their home to count at once."""

import tomllib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import tomlkit
from pydantic import ValidationError

from okstra.crosscheck.findings import Finding
from okstra.model.base import Model, faults, replace
from okstra.model.errors import Refused
from okstra.model.task import RunEntry, TaskManifest
from okstra.model.words import Mending, RunOutcome, folded
from okstra.report.record import Record, deliverable_key
from okstra.review.records import CodeReview, Dismissal, KnownFinding, ReviewInputs, Tracked
from okstra.review.rules.anchors import unmasked
from okstra.review.rules.stored import shareable
from okstra.review.verdict import judged_again
from okstra.run.published import latest_record, published_runs, read_record
from okstra.run.status import REVIEW
from okstra.store.catalog import read_catalog
from okstra.store.files import read_text, write_file
from okstra.store.layout import Project, RunFiles, okstra_home
from okstra.store.runs import read_inputs, read_manifest
from okstra.store.tasks import update_task
from okstra.workspace.git.snapshots import SnapshotFiles

SHARED_FILE = ".okstra/dismissed.toml"


class _DismissalsFile(Model):
    dismissed: list[Dismissal] = []


def parse_dismissals(text: str, source: str) -> list[Dismissal]:
    try:
        return _DismissalsFile.model_validate(tomllib.loads(text)).dismissed
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        fault = faults(error)[0] if isinstance(error, ValidationError) else error
        raise Refused(f"{source} cannot be read: {fault}.", "Mend that entry, or remove it.") from error


def own_dismissals(project: Project) -> list[Dismissal]:
    return parse_dismissals(_text(_own_file(project)), str(_own_file(project)))


def as_dismissed_today(files: RunFiles, record: Record) -> list[Finding]:
    """A review's findings, with what the user has dismissed or taken back since it began."""
    project, given = files.task.project, read_inputs(files.task, read_manifest(files)).phase_inputs(ReviewInputs)
    own, review = own_dismissals(project), record.deliverable(CodeReview)
    covering = {each.identity: each.dismissed_by for each in review.history} if review else {}
    # One that the review knew of has been held against the code, and may have lapsed.
    since = {each.identity: each.why for each in own if each not in given.dismissals}
    in_force = {each.identity for each in own}
    if not in_force.issuperset(chain(*covering.values())):
        with SnapshotFiles(project, given.target.base_commit) as base:
            in_force |= {each.identity for each in parse_dismissals(base.text(SHARED_FILE) or "", SHARED_FILE)}

    def reason(finding: Finding) -> str | None:
        identity = finding.identity or ""
        return since.get(identity) or (finding.dismissed if in_force.intersection(covering.get(identity, ())) else None)

    return [replace(each, dismissed=reason(each)) for each in record.cross_verification.in_view]


def review_as_it_stands(files: RunFiles, record: Record) -> Record:
    """A review's record with today's dismissals, and the verdict that follows from them. The stored one stays."""
    if (review := record.deliverable(CodeReview)) is None:
        return record
    today, checked = {each.finding_id: each for each in as_dismissed_today(files, record)}, record.cross_verification
    if list(today.values()) == list(checked.in_view):
        return record
    checked = replace(
        checked,
        findings=[today.get(each.finding_id, each) for each in checked.findings],
        disputed_gaps=[today.get(each.finding_id, each) for each in checked.disputed_gaps],
    )
    history = [
        replace(each, dismissed=today[each.finding_id].dismissed) if each.finding_id in today else each
        for each in review.history
    ]
    review, record = replace(review, history=history), replace(record, cross_verification=checked)
    record = replace(record, final_verdict=judged_again(record, review, read_manifest(files).settings.fail_on))
    return record.model_copy(update={deliverable_key(REVIEW): review.model_dump(mode="json")})


def dismiss(project: Project, name: str, why: str) -> KnownFinding:
    """Record that the user dismisses a finding, and why."""
    if not why.strip():
        raise Refused("A dismissal needs a reason.", 'Give it with --why "…".')
    known = _finding(project, name)
    dismissal = Dismissal.model_validate(shareable(known).model_dump() | {"why": why.strip()})
    _replace_dismissal(project, known.identity, dismissal)
    _update_reviews(project, known.identity)
    return known


def restore(project: Project, name: str) -> KnownFinding:
    """Take back every dismissal that covers a finding."""
    own = [each for each in own_dismissals(project) if folded(each.identity) == folded(name)]
    known = own[0] if own else _finding(project, name)
    for identity in {known.identity, *(known.dismissed_by if isinstance(known, Tracked) else [])}:
        _replace_dismissal(project, identity, None)
    _update_reviews(project, known.identity)
    return unmasked(known, {})


def _update_reviews(project: Project, identity: str) -> None:
    """Bring up to date the verdict and next step of each branch whose last review has that finding."""
    for listing in read_catalog(project).tasks:
        if listing.task.is_review and (files := next(iter(published_runs(listing.task, REVIEW)), None)):
            record = read_record(files.record)
            for finding in (each for each in record.cross_verification.in_view if each.identity == identity):
                _update_review(files, review_as_it_stands(files, record), finding)


def _update_review(files: RunFiles, record: Record, finding: Finding) -> None:
    verdict, standing = record.final_verdict, [each for each in record.cross_verification.in_view if each.is_open]
    mending = Mending.DUE if any(each.worth_fixing for each in standing) else Mending.OPTIONAL if standing else None

    def updated(task: TaskManifest) -> TaskManifest:
        entry = task.runs[-1]
        if (entry.task_type, entry.seq) == (REVIEW, files.seq):
            entry = replace(entry, verdict=verdict.verdict_token, headline=verdict.headline, mending=mending)
            attention = verdict.tone == "bad" and entry.outcome is RunOutcome.COMPLETED
            return task.with_run(replace(entry, needs_attention=attention))
        return task.with_run(replace(entry, mending=mending)) if _outdates(finding, entry) else task

    update_task(files.task, updated)


def _outdates(finding: Finding, fix: RunEntry) -> bool:
    """Whether a fix that the user has not taken yet is no longer the one that `okstra fix` would make."""
    is_waiting = fix.published and fix.mending not in (Mending.APPLIED, Mending.BRANCHED)
    return is_waiting and not fix.fix_of and replace(finding, dismissed=None).worth_fixing


def _replace_dismissal(project: Project, identity: str, dismissal: Dismissal | None) -> None:
    """Replace or remove an entry in both files, keeping comments. Neither is written unless both can be read."""
    texts = {
        path: _edited(path, identity, filter(None, [dismissal]))
        for path in (project.root / SHARED_FILE, _own_file(project))
    }
    for path, text in texts.items():
        write_file(path, text)


def _edited(path: Path, identity: str, added: Iterable[Dismissal]) -> str:
    parse_dismissals(_text(path), str(path))
    document = tomlkit.parse(_text(path))
    entries = document.setdefault("dismissed", tomlkit.aot())
    for index in reversed([index for index, entry in enumerate(entries) if entry["identity"] == identity]):
        del entries[index]
    entries.extend(each.model_dump(mode="json", exclude_defaults=True, exclude={"standing"}) for each in added)
    return document.as_string()


def _text(path: Path) -> str:
    return read_text(path, "the dismissals") if path.exists() else ""


def _own_file(project: Project) -> Path:
    return okstra_home() / "dismissed" / f"{project.id}.toml"


def _finding(project: Project, name: str) -> Tracked:
    """Look a finding up: `F-001` in the latest review, a lasting identity in the latest review of any branch."""
    reviews = list(_latest_reviews(project))
    if not reviews:
        raise Refused("No review has a report yet.", "Findings to dismiss come from `okstra review`.")
    for age, review in enumerate(reviews):
        for tracked in review.history:
            names = filter(None, [tracked.identity, None if age else tracked.finding_id])
            if folded(name) in map(folded, names):
                return tracked
    raise Refused(f"The latest review has no finding {name}.", "Use an id from `okstra show`, such as F-001.")


def _latest_reviews(project: Project) -> Iterator[CodeReview]:
    for listing in read_catalog(project).tasks:
        record = latest_record(listing.task, REVIEW) if listing.task.is_review else None
        if review := record and record.deliverable(CodeReview):
            yield review
