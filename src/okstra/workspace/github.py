"""GitHub, through the user's own `gh`."""

import json
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from okstra.model.errors import Refused
from okstra.rules.text import one_line

_SECONDS = 120
_REPOSITORY = "repos/{owner}/{repo}"
_SIGNED_OUT = 4
# The token of a workflow may not ask who it is.
_WORKFLOW_LOGIN = "github-actions[bot]"


@dataclass(frozen=True)
class PullRequest:
    number: int
    title: str
    body: str
    url: str
    head_branch: str
    head_commit: str
    base_branch: str
    base_commit: str

    @classmethod
    def of(cls, reply: Any) -> "PullRequest":
        head, base = reply["head"], reply["base"]
        title, body, url = (reply.get(key) or "" for key in ("title", "body", "html_url"))
        return cls(reply["number"], title, body, url, head["ref"], head["sha"], base["ref"], base["sha"])


@dataclass(frozen=True)
class Comment:
    id: int
    body: str


class GitHub:
    def __init__(self, root: Path) -> None:
        self._root = root

    def pull_request(self, number: int) -> PullRequest:
        return PullRequest.of(self._one(f"{_REPOSITORY}/pulls/{number}"))

    def open_pull_request(self, branch: str) -> PullRequest | None:
        replies = self._every(f"{_REPOSITORY}/pulls?state=open&head={{owner}}:{quote(branch, safe='')}")
        return next((found for found in map(PullRequest.of, replies) if found.head_branch == branch), None)

    def create_pull_request(self, *, head: str, base: str, title: str, body: str) -> PullRequest:
        fields = {"head": head, "base": base, "title": title, "body": body}
        return PullRequest.of(self._one(f"{_REPOSITORY}/pulls", "POST", fields))

    def own_comment(self, number: int, opening: str) -> Comment | None:
        """The latest that begins so. Anyone can copy an opening, so its author must be this account."""
        replies = self._every(f"{_REPOSITORY}/issues/{number}/comments?per_page=100")
        marked = [reply for reply in replies if (reply.get("body") or "").startswith(opening)]
        login = self._login() if marked else None
        own = [
            Comment(reply["id"], reply["body"]) for reply in marked if (reply.get("user") or {}).get("login") == login
        ]
        return own[-1] if own else None

    def put_comment(self, number: int, opening: str, body: str) -> None:
        if earlier := self.own_comment(number, opening):
            self._one(f"{_REPOSITORY}/issues/comments/{earlier.id}", "PATCH", {"body": body})
        else:
            self._one(f"{_REPOSITORY}/issues/{number}/comments", "POST", {"body": body})

    def _login(self) -> str:
        try:
            return str(self._one("user")["login"])
        except Refused as refusal:
            if "HTTP 403" in refusal.problem:
                return _WORKFLOW_LOGIN
            raise

    def _one(self, endpoint: str, method: str = "GET", fields: dict[str, str] | None = None) -> Any:
        sending = ["--input", "-"] if fields else []
        return next(self._api([endpoint, "--method", method, *sending], json.dumps(fields) if fields else ""))

    def _every(self, endpoint: str) -> list[Any]:
        return [entry for page in self._api([endpoint, "--paginate"]) for entry in page]

    def _api(self, args: list[str], stdin: str = "") -> Iterator[Any]:
        """Each page of the reply; gh prints them one after the other."""
        text = self._gh(["api", *args], stdin).strip()
        while True:
            try:
                page, end = json.JSONDecoder().raw_decode(text)
            except ValueError as error:
                raise Refused("GitHub's reply was not JSON.", "Check `gh auth status`, and try again.") from error
            yield page
            if not (text := text[end:].lstrip()):
                return

    def _gh(self, args: list[str], stdin: str) -> str:
        quiet = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1", "CLICOLOR_FORCE": "0"}
        try:
            done = subprocess.run(
                ["gh", *args],
                cwd=self._root,
                env=os.environ | quiet | {"GH_FORCE_TTY": ""},
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
            )
        except FileNotFoundError as error:
            raise Refused(
                "This needs gh, which is not on PATH.", "Install the GitHub CLI, then: gh auth login"
            ) from error
        except subprocess.TimeoutExpired as error:
            raise Refused(f"GitHub did not answer within {_SECONDS} s.", "Try again.") from error
        if done.returncode == _SIGNED_OUT or "HTTP 401" in done.stderr:
            raise Refused("gh is not signed in to GitHub.", "Run `gh auth login`, or set GH_TOKEN.")
        if done.returncode:
            raise Refused(f"gh failed: {one_line(done.stderr, 400)}", "Check the number, the remote and your rights.")
        return done.stdout
