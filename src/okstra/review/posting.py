"""Bringing a pull request up to date with a review, and reading back what earlier reviews left there.

Only the host knows what was posted. So every step can be repeated, on any machine, and adds only what is missing.
"""

from collections.abc import Iterator
from pathlib import Path

from okstra.crosscheck.findings import Finding
from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.report.record import Record
from okstra.review.comment import SUMMARY, THREAD, Comments, history_in, identity_in
from okstra.review.placing import PullDiff
from okstra.review.records import CodeReview, ReviewHistory
from okstra.text import counted
from okstra.workspace.forges import Comment, Forge, LineComment, PullRequest, forge_for
from okstra.workspace.forges.api import HostRefused
from okstra.workspace.git.repository import find_repository

_MOST_NEW_THREADS = 30  # more would bury the pull request, and meet the hosts' limits on posting


def history_with_posted(here: ReviewHistory, root: Path, number: int) -> ReviewHistory:
    """This machine's history or the summary's, whichever has seen more, with every finding whose thread is open.

    The threads make up for a summary that was deleted or never posted. A closed pull request is refused.
    """
    forge = forge_for(root)
    _still_open(forge, number)
    summary = forge.own_comment(number, SUMMARY)
    history = max(here, history_in(summary.body), key=lambda each: each.round) if summary else here
    threads = [history_in(each.body) for each in forge.own_threads(number, THREAD)]
    known = {each.identity for each in history.findings}
    if lost := {each.identity: each for thread in threads for each in thread.findings if each.identity not in known}:
        last = max(each.round for each in (history, *threads))
        return replace(history, round=last, findings=[*history.findings, *lost.values()], judged_on="")
    return history


def post_review(root: Path, number: int, record: Record) -> str:
    """Open threads for what is new, close those of what is settled, and then write the summary. Gives its text."""
    review = record.deliverable(CodeReview)
    assert review
    forge, comments = forge_for(root), Comments(record, review)
    pull, summary = _still_open(forge, number), forge.own_comment(number, SUMMARY)
    if summary and history_in(summary.body).round > review.round:
        return summary.body  # a later review has spoken since this one was interrupted
    threads, notes = _Threads(forge, pull, comments), []
    if pull.head_commit == review.target.head_commit:
        repository = find_repository(root)
        notes += threads.open_new(repository.prefix if repository else "")
        notes += threads.close_settled()
    else:
        notes.append(
            f"The {forge.program.noun} is at {pull.head_commit[:12]}, which is not what was reviewed. "
            "So no thread was opened or resolved; a review of that commit will do so."
        )
    text = comments.summary(threads.identities, notes)
    forge.put_comment(number, SUMMARY, text)
    return text


class _Threads:
    """Our threads on a pull request, but for those that we closed. Each step gives notes on what it could not do."""

    def __init__(self, forge: Forge, pull: PullRequest, comments: Comments) -> None:
        self._forge, self._pull, self._comments = forge, pull, comments
        self._open = forge.own_threads(pull.number, THREAD)

    @property
    def identities(self) -> set[str]:
        return {identity_in(thread.body) for thread in self._open}

    def open_new(self, prefix: str) -> list[str]:
        forge, number = self._forge, self._pull.number
        wanted = [each for each in self._comments.worth_a_thread if each.identity not in self.identities]
        new = list(self._placed(wanted, PullDiff(forge.diff(number), prefix)))[:_MOST_NEW_THREADS] if wanted else []
        if not new:
            return []
        try:
            forge.add_threads(self._pull, self._comments.heading(len(new)), new)
            notes = []
        except HostRefused as refusal:
            if not refusal.is_invalid:
                raise
            notes = [f"Comments on the lines were refused, so those findings are below. {refusal.problem}"]
        self._open = forge.own_threads(number, THREAD)
        return notes

    def close_settled(self) -> list[str]:
        closing = [(thread, body) for thread in self._open if (body := self._comments.closed(thread.body))]
        unresolved = sum(not self._close(thread, body) for thread, body in closing)
        note = f"{counted(unresolved, 'thread')} could be marked as closed, but not resolved: the token may not."
        return [f"{note} {self._forge.program.right_to_resolve}"] if unresolved else []

    def _placed(self, findings: list[Finding], diff: PullDiff) -> Iterator[LineComment]:
        for finding in findings:
            patch = diff.suggestion(finding)
            if patch and (fence := self._forge.suggestion_fence(patch.lines)):
                yield LineComment(patch.lines, self._comments.thread(finding, (fence, patch.text)))
            elif lines := diff.cited(finding):
                yield LineComment(lines, self._comments.thread(finding))

    def _close(self, thread: Comment, body: str) -> bool:
        """Resolve it, and then say why, which marks it as done. False if resolving is not allowed."""
        allowed = True
        try:
            self._forge.resolve_thread(self._pull.number, thread)
        except HostRefused as refusal:
            if not (refusal.is_forbidden or refusal.is_missing):
                raise
            allowed = not refusal.is_forbidden
        try:
            self._forge.edit_thread(self._pull.number, thread, body)
        except HostRefused as refusal:
            if not refusal.is_missing:
                raise
        return allowed


def _still_open(forge: Forge, number: int) -> PullRequest:
    pull = forge.pull_request(number)
    if not pull.is_open:
        raise Refused(f"The {forge.program.noun} {number} is closed.", "Reopen it, or review it without --comment.")
    return pull
