"""GitLab, through the user's own `glab`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

from okstra.model.errors import Refused
from okstra.workspace.forges import Comment, FileDiff, Forge, Issue, LineComment, Lines, PullRequest
from okstra.workspace.forges.api import GLAB, HostRefused
from okstra.workspace.git.remotes import Address

_MOST_LINES_ABOVE = 100


class GitLab(Forge):
    program = GLAB

    def head_ref(self, number: int) -> str:
        return f"refs/merge-requests/{number}/head"

    def open_pull_request(self, branch: str) -> PullRequest | None:
        source, query = self._id(self._pushed_to(branch)), urlencode({"state": "opened", "source_branch": branch})
        replies = self._api.every(f"{_project(self.address)}/merge_requests?{query}")
        return next((_pull_request(each) for each in replies if each["source_project_id"] == source), None)

    def create_pull_request(self, *, head: str, base: str, title: str, body: str) -> PullRequest:
        """Open a merge request, at the project that holds the branch. That may be a fork."""
        fields = {"source_branch": head, "target_branch": base, "title": title, "description": body}
        endpoint = f"{_project(self._pushed_to(head))}/merge_requests"
        return _pull_request(self._api.call(endpoint, "POST", {**fields, "target_project_id": self._id(self.address)}))

    def diff(self, number: int) -> list[FileDiff]:
        replies = self._api.every(f"{self._merge_request(number)}/diffs")
        return [FileDiff(each["new_path"], each["old_path"], each.get("diff") or "") for each in replies]

    def own_threads(self, number: int, opening: str) -> list[Comment]:
        threads = self._api.every(f"{self._merge_request(number)}/discussions")
        openers = ((each["id"], note) for each in threads for note in each["notes"][:1])
        return [Comment(note["id"], note["body"], thread) for thread, note in openers if self._is_own(note, opening)]

    def add_threads(self, pull: PullRequest, heading: str, comments: Sequence[LineComment]) -> None:
        """Open a thread for each. GitLab's reviews are drafts, and publishing ours would publish the user's too."""
        commits = self._api.call(self._merge_request(pull.number))["diff_refs"] | {"head_sha": pull.head_commit}
        refused = []
        for each in comments:
            fields = {"body": each.body, "position": commits | _position(each.lines)}
            try:
                self._api.call(f"{self._merge_request(pull.number)}/discussions", "POST", fields)
            except HostRefused as refusal:
                if not refusal.is_invalid:
                    raise
                refused.append(refusal)
        if refused:
            raise refused[0]

    def edit_thread(self, number: int, thread: Comment, body: str) -> None:
        endpoint = f"{self._merge_request(number)}/discussions/{thread.thread}/notes/{thread.id}"
        self._api.call(endpoint, "PUT", {"body": body})

    def resolve_thread(self, number: int, thread: Comment) -> None:
        self._api.call(f"{self._merge_request(number)}/discussions/{thread.thread}", "PUT", {"resolved": True})

    def suggestion_fence(self, lines: Lines) -> str | None:
        above = lines.last - lines.first
        return f"suggestion:-{above}+0" if above <= _MOST_LINES_ABOVE else None

    def _issue(self, number: int) -> Issue:
        endpoint = f"{_project(self.address)}/issues/{number}"
        reply, notes = self._api.call(endpoint), self._api.every(f"{endpoint}/notes?sort=asc")
        # An internal note is for the project's members, and what agents are told may end in a public comment.
        public = (each for each in notes if not (each.get("system") or each.get("internal")))
        comments = [f"{each['author']['username']}: {each['body']}" for each in public]
        return Issue(reply["title"], reply.get("description") or "", comments, reply.get("web_url") or "", number)

    def _closed_by(self, number: int) -> dict[str, bool]:
        """The issues that it closes, without those of an outside tracker, which have no address."""
        replies = self._api.every(f"{self._merge_request(number)}/closes_issues")
        return {each["web_url"]: bool(each.get("confidential")) for each in replies if each.get("web_url")}

    def _pull_request(self, number: int) -> PullRequest:
        pull = _pull_request(self._api.call(self._merge_request(number)))
        if not pull.base_commit:
            raise Refused(f"GitLab has no diff of merge request {number} yet.", "Try again in a moment.")
        return pull

    def _own_comments(self, number: int, opening: str) -> list[Comment]:
        notes = self._api.every(f"{self._merge_request(number)}/notes?sort=asc")
        return [Comment(note["id"], note["body"]) for note in notes if self._is_own(note, opening)]

    def _add_comment(self, number: int, body: str) -> None:
        self._api.call(f"{self._merge_request(number)}/notes", "POST", {"body": body})

    def _edit_comment(self, number: int, comment: Comment, body: str) -> None:
        self._api.call(f"{self._merge_request(number)}/notes/{comment.id}", "PUT", {"body": body})

    def _merge_request(self, number: int) -> str:
        return f"{_project(self.address)}/merge_requests/{number}"

    def _id(self, project: Address) -> int:
        return int(self._api.call(_project(project))["id"])

    def _is_own(self, note: Any, opening: str) -> bool:
        is_marked = not note.get("system") and (note.get("body") or "").startswith(opening)
        return is_marked and note["author"]["username"] == self._login

    @cached_property
    def _login(self) -> str:
        return str(self._api.call("user")["username"])


def _project(address: Address) -> str:
    return f"projects/{quote(address.path, safe='')}"


def _pull_request(reply: Any) -> PullRequest:
    """Read a merge request. It has no `diff_refs` in a list, nor before its diff is made."""
    commits = reply.get("diff_refs") or {}
    return PullRequest(
        number=reply["iid"],
        title=reply["title"],
        body=reply.get("description") or "",
        url=reply["web_url"],
        head_branch=reply["source_branch"],
        head_commit=commits.get("head_sha") or reply.get("sha") or "",
        base_branch=reply["target_branch"],
        base_commit=commits.get("start_sha") or "",
        is_open=reply["state"] == "opened",
    )


def _position(lines: Lines) -> dict[str, object]:
    """Where a thread goes: at the last line. An unchanged line needs both its old and its new number."""
    numbers = {"old_line": lines.last} if lines.removed else {"new_line": lines.last, "old_line": lines.last_before}
    paths = {"position_type": "text", "old_path": lines.file.old_path, "new_path": lines.file.path}
    return {**paths, **{name: number for name, number in numbers.items() if number}}
