"""GitHub, through the user's own `gh`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from okstra.model.errors import Refused
from okstra.workspace.forges import Comment, FileDiff, Forge, Issue, LineComment, Lines, PullRequest
from okstra.workspace.forges.api import GH, HostRefused

_CLOSED_ISSUES = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) { closingIssuesReferences(first: 100) { nodes { url } } }
  }
}"""
_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        nodes { id isResolved comments(first: 1) { nodes { id } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}"""
_RESOLVE = "mutation($threadId: ID!) { resolveReviewThread(input: {threadId: $threadId}) { thread { id } } }"


class GitHub(Forge):
    program = GH

    def head_ref(self, number: int) -> str:
        return f"refs/pull/{number}/head"

    def open_pull_request(self, branch: str) -> PullRequest | None:
        query = urlencode({"state": "open", "head": self._head(branch)["head"]})
        replies = self._api.every(f"{self._endpoint}/pulls?{query}")
        return next((found for found in map(_pull_request, replies) if found.head_branch == branch), None)

    def create_pull_request(self, *, head: str, base: str, title: str, body: str) -> PullRequest:
        fields = self._head(head) | {"base": base, "title": title, "body": body}
        return _pull_request(self._api.call(f"{self._endpoint}/pulls", "POST", fields))

    def diff(self, number: int) -> list[FileDiff]:
        return [
            FileDiff(each["filename"], each.get("previous_filename") or each["filename"], each.get("patch") or "")
            for each in self._api.every(f"{self._endpoint}/pulls/{number}/files")
        ]

    def own_threads(self, number: int, opening: str) -> list[Comment]:
        replies = self._api.every(f"{self._endpoint}/pulls/{number}/comments")
        return self._own([each for each in replies if not each.get("in_reply_to_id")], opening)

    def add_threads(self, pull: PullRequest, heading: str, comments: Sequence[LineComment]) -> None:
        placed = [_position(each.lines) | {"body": each.body} for each in comments]
        review = {"commit_id": pull.head_commit, "event": "COMMENT", "body": heading, "comments": placed}
        self._api.call(f"{self._endpoint}/pulls/{pull.number}/reviews", "POST", review)

    def edit_thread(self, number: int, thread: Comment, body: str) -> None:
        self._api.call(f"{self._endpoint}/pulls/comments/{thread.id}", "PATCH", {"body": body})

    def resolve_thread(self, number: int, thread: Comment) -> None:
        """Resolve a thread through GraphQL, which alone knows threads and names their comments by node."""
        page = {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            threads = self._about_pull(_THREADS, number, after=page["endCursor"])["reviewThreads"]
            page = threads["pageInfo"]
            for each in threads["nodes"]:
                if not each["isResolved"] and thread.thread in (first["id"] for first in each["comments"]["nodes"]):
                    self._graphql(_RESOLVE, threadId=each["id"])
                    return

    def suggestion_fence(self, lines: Lines) -> str | None:
        return "suggestion"

    def _issue(self, number: int) -> Issue:
        reply = self._api.call(f"{self._endpoint}/issues/{number}")
        if "pull_request" in reply:
            raise Refused(f"{number} is a pull request, not an issue.", f"To review it: okstra review --pr {number}")
        replies = self._api.every(f"{self._endpoint}/issues/{number}/comments")
        comments = [f"{_author(each) or 'ghost'}: {each.get('body') or ''}" for each in replies]
        return Issue(reply["title"], reply.get("body") or "", comments, reply.get("html_url") or "", number)

    def _closed_by(self, number: int) -> dict[str, bool]:
        nodes = self._about_pull(_CLOSED_ISSUES, number)["closingIssuesReferences"]["nodes"]
        return {node["url"]: False for node in nodes if node}

    def _pull_request(self, number: int) -> PullRequest:
        return _pull_request(self._api.call(f"{self._endpoint}/pulls/{number}"))

    def _own_comments(self, number: int, opening: str) -> list[Comment]:
        return self._own(self._api.every(f"{self._endpoint}/issues/{number}/comments"), opening)

    def _add_comment(self, number: int, body: str) -> None:
        self._api.call(f"{self._endpoint}/issues/{number}/comments", "POST", {"body": body})

    def _edit_comment(self, number: int, comment: Comment, body: str) -> None:
        self._api.call(f"{self._endpoint}/issues/comments/{comment.id}", "PATCH", {"body": body})

    @property
    def _endpoint(self) -> str:
        return f"repos/{self.address.path}"

    def _head(self, branch: str) -> dict[str, str]:
        """How GitHub names a branch that was pushed from here, perhaps to a fork."""
        fork = self._pushed_to(branch)
        owner = fork.path.partition("/")[0]
        is_sibling = fork != self.address and self.address.path.startswith(f"{owner}/")
        return {"head": f"{owner}:{branch}"} | ({"head_repo": fork.path} if is_sibling else {})

    def _own(self, replies: Sequence[Any], opening: str) -> list[Comment]:
        return [
            Comment(each["id"], each["body"], each.get("node_id") or "")
            for each in replies
            if (each.get("body") or "").startswith(opening) and _author(each) == self._login
        ]

    @cached_property
    def _login(self) -> str:
        """This account's name. The token of a workflow or an app may not read /user, so GraphQL is asked next."""
        try:
            return str(self._api.call("user")["login"])
        except HostRefused as refusal:
            if not refusal.is_forbidden:
                raise
        try:
            return f"{self._graphql('query { viewer { login } }')['viewer']['login'].removesuffix('[bot]')}[bot]"
        except HostRefused as refusal:
            if not (refusal.is_forbidden or refusal.is_missing):
                raise
        return "github-actions[bot]"

    def _about_pull(self, query: str, number: int, **variables: object) -> Any:
        owner, _, name = self.address.path.partition("/")
        return self._graphql(query, owner=owner, name=name, number=number, **variables)["repository"]["pullRequest"]

    def _graphql(self, query: str, **variables: object) -> Any:
        return self._api.call("graphql", "POST", {"query": query, "variables": variables})["data"]


def _pull_request(reply: Any) -> PullRequest:
    head, base, is_open = reply["head"], reply["base"], reply.get("state") != "closed"
    title, body, url = (reply.get(key) or "" for key in ("title", "body", "html_url"))
    return PullRequest(reply["number"], title, body, url, head["ref"], head["sha"], base["ref"], base["sha"], is_open)


def _author(reply: Any) -> str | None:
    return (reply.get("user") or {}).get("login")


def _position(lines: Lines) -> dict[str, object]:
    side = "LEFT" if lines.removed else "RIGHT"
    start = {"start_line": lines.first, "start_side": side} if lines.first < lines.last else {}
    return {"path": lines.file.path, "line": lines.last, "side": side, **start}
