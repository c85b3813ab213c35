"""After a review is published: its numbered file, and its comment on the pull request."""

from okstra.model.errors import Failed, Refused
from okstra.model.record import Record
from okstra.phases.code_review.comment import OPENING, comment_for
from okstra.phases.code_review.model import CodeReview
from okstra.phases.code_review.section import section
from okstra.report.markdown import render_markdown
from okstra.store.files import write_file
from okstra.store.layout import RunFiles
from okstra.workspace.github import GitHub


def close_review(files: RunFiles, record: Record, review: CodeReview) -> None:
    root = files.task.project.root
    if not (root / review.review_path).exists():
        write_file(root / review.review_path, render_markdown(record, section(review)))
    posted = files.state("comment", ".md")
    if review.comment and review.target.pull_request and not posted.exists():
        body = comment_for(record, review)
        try:
            GitHub(root).put_comment(review.target.pull_request, OPENING, body)
        except Refused as refusal:
            problem = f"The review is done, but its comment was not posted. {refusal.problem}"
            raise Failed(problem, "Mend that; `okstra resume` then posts it, with no new call.") from refusal
        write_file(posted, body)
