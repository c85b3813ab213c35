"""GitHub, through the user's own `gh`."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from okstra.model.errors import Refused
from okstra.text import one_line
from okstra.workspace.git.remotes import Address, address_of, push_remote
from okstra.workspace.git.repository import Repository, find_repository

_SECONDS = 120
_OWNER_AND_NAME = re.compile(r"[\w-]+/[\w.-]+")
_OTHER_NAMES = {"ssh.github.com": "github.com", "www.github.com": "github.com"}
_PICK_A_REMOTE = "If another remote is the one on GitHub: git config remote.NAME.gh-resolved base"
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
    """The pull requests of the repository at `root`.

    Left to itself, gh would ask github.com whatever the remote, and fill in anything like `:repo` in an endpoint. So it
    is told the host, and every endpoint is spelled out and encoded.
    """

    def __init__(self, root: Path) -> None:
        self._root = root

    @cached_property
    def address(self) -> Address:
        """Where pull requests go: gh's default repository, else a fork's upstream, else the remote itself."""
        git = self._repository.git
        remotes = {name: found for name in git("remote").split() if (found := self._on_github(name))}
        for name, found in remotes.items():
            if default := git.maybe("config", f"remote.{name}.gh-resolved"):
                return found._replace(path=default) if _OWNER_AND_NAME.fullmatch(default) else found
        own = remotes.get(push_remote(self._repository) or "") or remotes.get("origin")
        if own is None:
            fix = _PICK_A_REMOTE if remotes else "Add one: git remote add NAME https://HOST/OWNER/REPOSITORY"
            raise Refused("The remote that you push to is no repository on GitHub.", fix)
        # An upstream on another host is no fork's parent, and must not learn of what happens here.
        parents = (remotes[name] for name in ("upstream", "github", "origin") if name in remotes)
        return next((parent for parent in parents if parent.host == own.host), own)

    def pull_request(self, number: int) -> PullRequest:
        return PullRequest.of(self._one(f"{self._endpoint}/pulls/{number}"))

    def open_pull_request(self, branch: str) -> PullRequest | None:
        query = urlencode({"state": "open", "head": self._head(branch)["head"]})
        replies = self._every(f"{self._endpoint}/pulls?{query}")
        return next((found for found in map(PullRequest.of, replies) if found.head_branch == branch), None)

    def create_pull_request(self, *, head: str, base: str, title: str, body: str) -> PullRequest:
        fields = self._head(head) | {"base": base, "title": title, "body": body}
        return PullRequest.of(self._one(f"{self._endpoint}/pulls", "POST", fields))

    def own_comment(self, number: int, opening: str) -> Comment | None:
        """This account's latest comment that begins with `opening`. Anyone can copy an opening."""
        replies = self._every(f"{self._endpoint}/issues/{number}/comments?per_page=100")
        marked = [reply for reply in replies if (reply.get("body") or "").startswith(opening)]
        login = self._login() if marked else None
        own = [
            Comment(reply["id"], reply["body"]) for reply in marked if (reply.get("user") or {}).get("login") == login
        ]
        return own[-1] if own else None

    def put_comment(self, number: int, opening: str, body: str) -> None:
        """Post a comment, or update this account's earlier one with that opening."""
        if earlier := self.own_comment(number, opening):
            self._one(f"{self._endpoint}/issues/comments/{earlier.id}", "PATCH", {"body": body})
        else:
            self._one(f"{self._endpoint}/issues/{number}/comments", "POST", {"body": body})

    @cached_property
    def _repository(self) -> Repository:
        if repository := find_repository(self._root):
            return repository
        raise Refused(f"{self._root} is not a git repository, so it has no pull requests.", "Check --project-root.")

    @property
    def _endpoint(self) -> str:
        return f"repos/{self.address.path}"

    def _on_github(self, remote: str, *, pushing: bool = False) -> Address | None:
        found = address_of(self._repository, remote, pushing=pushing)
        if found is None or not _OWNER_AND_NAME.fullmatch(found.path):
            return None
        return found._replace(host=_OTHER_NAMES.get(found.host, found.host))

    def _head(self, branch: str) -> dict[str, str]:
        """How GitHub names a branch that was pushed from here, perhaps to a fork."""
        base, remote = self.address, push_remote(self._repository, branch) or "origin"
        fork = self._on_github(remote, pushing=True)
        if fork is None or fork.host != base.host:
            fix = f"Name a remote on {base.host}: git config branch.{branch}.pushRemote NAME"
            raise Refused(f"{branch} is pushed to {remote}, from where no pull request can go to {base}.", fix)
        owner = fork.path.partition("/")[0]
        is_sibling = fork != base and base.path.startswith(f"{owner}/")
        return {"head": f"{owner}:{branch}"} | ({"head_repo": fork.path} if is_sibling else {})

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
        host = self.address.host
        quiet = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1", "CLICOLOR_FORCE": "0"}
        try:
            done = subprocess.run(
                ["gh", *args],
                cwd=self._root,
                env=os.environ | quiet | {"GH_FORCE_TTY": "", "GH_HOST": host},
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
            raise Refused(f"{host} did not answer within {_SECONDS} s.", "Try again.") from error
        if done.returncode == _SIGNED_OUT or "HTTP 401" in done.stderr:
            token = "GH_TOKEN" if host == "github.com" or host.endswith(".ghe.com") else "GH_ENTERPRISE_TOKEN"
            fix = f"Run `gh auth login --hostname {host}`, or set {token}. {_PICK_A_REMOTE}"
            raise Refused(f"gh is not signed in to {host}.", fix)
        if done.returncode:
            problem = f"gh failed for {self.address}: {one_line(done.stderr, 400)}"
            raise Refused(problem, f"Check the number and your rights. {_PICK_A_REMOTE}")
        return done.stdout
