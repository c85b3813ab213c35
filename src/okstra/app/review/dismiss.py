"""Recording that a finding must not fail the gate again until its code changes."""

from collections.abc import Iterator

from okstra.model.errors import Refused
from okstra.model.review import Dismissal, Known, Tracked
from okstra.model.words import folded
from okstra.phases.code_review.model import CodeReview
from okstra.rules.review.identity import shareable
from okstra.rules.review.quoting import unmasked
from okstra.store.catalog import read_catalog
from okstra.store.dismissals import own_dismissals, replace_dismissal
from okstra.store.layout import Project
from okstra.store.tasks import latest_record


def dismiss(project: Project, name: str, why: str) -> Known:
    if not why.strip():
        raise Refused("A dismissal needs a reason.", 'Give it with --why "…".')
    known = _finding(project, name)
    dismissal = Dismissal.model_validate(shareable(known).model_dump() | {"why": why.strip()})
    replace_dismissal(project, known.identity, dismissal)
    return known


def restore(project: Project, name: str) -> Known:
    own = [each for each in own_dismissals(project) if folded(each.identity) == folded(name)]
    known = own[0] if own else _finding(project, name)
    for identity in {known.identity, *(known.dismissed_by if isinstance(known, Tracked) else [])}:
        replace_dismissal(project, identity, None)
    return unmasked(known, {})


def _finding(project: Project, name: str) -> Tracked:
    """`F-001` means the latest review's; a lasting identity may be from the latest review of any branch."""
    reviews = list(_latest_reviews(project))
    if not reviews:
        raise Refused("No review has a report yet.", "Findings to dismiss come from `okstra review`.")
    for age, review in enumerate(reviews):
        for tracked in review.history:
            if folded(name) in (folded(tracked.identity), None if age else folded(tracked.finding_id or "")):
                return tracked
    raise Refused(
        f"The latest review has no finding {name}.", "Use an id from `okstra report --format md`, such as F-001."
    )


def _latest_reviews(project: Project) -> Iterator[CodeReview]:
    for listing in read_catalog(project).tasks:
        record = latest_record(listing.task) if listing.task.is_review else None
        if review := record and record.deliverable(CodeReview):
            yield review
