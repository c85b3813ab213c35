"""The hosts of pull requests and issues, behind one interface. GitLab's merge requests are pull requests here."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple
from urllib.parse import urlsplit

from okstra.model.errors import Refused
from okstra.workspace.forges.api import GH, GLAB, Api, HostRefused, Program, is_signed_in
from okstra.workspace.git.remotes import Address, address_of, push_remote
from okstra.workspace.git.repository import Repository, find_repository

_PATH = re.compile(r"[\w.-]+(/[\w.-]+)+")
_ISSUE = re.compile(
    r"https?://(?P<host>[\w.:-]+)/(?P<path>[\w./-]+?)(/-)?/(issues|work_items)/(?P<number>[0-9]+)/?([?#].*)?"
)
_OTHER_NAMES = {
    **dict.fromkeys(("ssh.github.com", "www.github.com"), "github.com"),
    **dict.fromkeys(("altssh.gitlab.com", "www.gitlab.com"), "gitlab.com"),
}
_NEITHER = ("bitbucket.org", "codeberg.org", "dev.azure.com", "ssh.dev.azure.com", "git.sr.ht")
_MOST_ISSUES = 10
_PICK_A_REMOTE = "If another remote is the right one: git config remote.NAME.gh-resolved base"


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
    is_open: bool


@dataclass(frozen=True)
class Issue:
    title: str
    body: str
    comments: list[str]
    """Oldest first, each as `author: text`."""
    url: str = ""
    number: int = 0


class LinkedIssues(NamedTuple):
    read: list[Issue]
    passed_over: list[str]
    """Each one's address, with the reason."""


class Comment(NamedTuple):
    id: int
    body: str
    thread: str = ""
    """The host's name for the thread that it opens, where that is not its id."""


class FileDiff(NamedTuple):
    """A file of a pull request, as the host shows it. Paths are from the top of the repository."""

    path: str
    old_path: str
    hunks: str


class Lines(NamedTuple):
    """Lines in one hunk of a pull request's diff."""

    file: FileDiff
    first: int
    last: int
    removed: bool = False
    """They are numbered as before the change."""
    last_before: int | None = None
    """The last one's number before the change, if the change left it alone."""


class LineComment(NamedTuple):
    lines: Lines
    body: str


class Forge(ABC):
    """One hosted repository, through the user's own `gh` or `glab`."""

    program: ClassVar[Program]

    def __init__(self, root: Path, address: Address) -> None:
        self._root, self.address = root, address
        self._api = Api(self.program, self.address)

    def issue(self, number: int) -> Issue:
        try:
            return self._issue(number)
        except HostRefused as refusal:
            raise refusal.if_missing(f"{self.address} has no issue {number}") from None

    def issue_number(self, url: str) -> int | None:
        """The number of the issue at a web address, if it is one of this repository."""
        found = _ISSUE.fullmatch(url)
        is_here = found and f"{found['host']}/{found['path']}".lower() == str(self.address).lower()
        return int(found["number"]) if found and is_here else None

    def issues_closed_by(self, number: int) -> LinkedIssues:
        """The issues that a pull request closes. One that its readers may not be allowed to see is only named."""
        linked = LinkedIssues([], [])
        for url, is_confidential in self._closed_by(number).items():
            if is_confidential:
                linked.passed_over.append(f"{url} (it is confidential)")
            elif not (own := self.issue_number(url)):
                linked.passed_over.append(f"{url} (it is in another repository)")
            elif len(linked.read) == _MOST_ISSUES:
                linked.passed_over.append(f"{url} (only {_MOST_ISSUES} are read)")
            else:
                linked.read.append(self.issue(own))
        return linked

    def pull_request(self, number: int) -> PullRequest:
        try:
            return self._pull_request(number)
        except HostRefused as refusal:
            raise refusal.if_missing(f"{self.address} has no {self.program.noun} {number}") from None

    def own_comment(self, number: int, opening: str) -> Comment | None:
        """This account's latest comment that begins with `opening`. Anyone can copy an opening."""
        return next(reversed(self._own_comments(number, opening)), None)

    def put_comment(self, number: int, opening: str, body: str) -> None:
        """Update this account's comment with that opening, or post one if there is none or it was just deleted."""
        if earlier := self.own_comment(number, opening):
            try:
                return self._edit_comment(number, earlier, body)
            except HostRefused as refusal:
                if not refusal.is_missing:
                    raise
        return self._add_comment(number, body)

    @abstractmethod
    def head_ref(self, number: int) -> str:
        """The ref under which the host keeps a pull request's commits."""

    @abstractmethod
    def open_pull_request(self, branch: str) -> PullRequest | None:
        """Find the open pull request of a branch that was pushed from here."""

    @abstractmethod
    def create_pull_request(self, *, head: str, base: str, title: str, body: str) -> PullRequest: ...

    @abstractmethod
    def diff(self, number: int) -> list[FileDiff]: ...

    @abstractmethod
    def own_threads(self, number: int, opening: str) -> list[Comment]:
        """This account's comments on lines that open a thread, and begin with `opening`."""

    @abstractmethod
    def add_threads(self, pull: PullRequest, heading: str, comments: Sequence[LineComment]) -> None:
        """Comment on lines of the pull request's head, as one review where the host has such a thing."""

    @abstractmethod
    def edit_thread(self, number: int, thread: Comment, body: str) -> None: ...

    @abstractmethod
    def resolve_thread(self, number: int, thread: Comment) -> None: ...

    @abstractmethod
    def suggestion_fence(self, lines: Lines) -> str | None:
        """The language of a code block that offers to replace these lines. None if the host takes none there."""

    @abstractmethod
    def _issue(self, number: int) -> Issue: ...

    @abstractmethod
    def _closed_by(self, number: int) -> dict[str, bool]:
        """The web address of each issue that a pull request closes, and whether that issue is confidential."""

    @abstractmethod
    def _pull_request(self, number: int) -> PullRequest: ...

    @abstractmethod
    def _own_comments(self, number: int, opening: str) -> list[Comment]: ...

    @abstractmethod
    def _add_comment(self, number: int, body: str) -> None: ...

    @abstractmethod
    def _edit_comment(self, number: int, comment: Comment, body: str) -> None: ...

    def _pushed_to(self, branch: str) -> Address:
        """The repository that holds a branch which was pushed from here: this one, or a fork."""
        repository = _repository(self._root)
        remote = push_remote(repository, branch) or "origin"
        fork = _hosted(repository, remote, pushing=True)
        if fork is None or fork.host != self.address.host:
            problem = f"{branch} is pushed to {remote}, from where no {self.program.noun} can go to {self.address}."
            raise Refused(problem, f"Name a remote on {self.address.host}: git config branch.{branch}.pushRemote NAME")
        return fork


def forge_for(root: Path) -> Forge:
    """The host of the repository at `root`. No host is asked what it is, since asking would hand it a token."""
    return _forge_at(root, _destination(_repository(root)))


def read_issue(root: Path, number_or_address: str) -> Issue:
    """Read an issue. One that is named by its web address needs no remote."""
    named = number_or_address.strip().removeprefix("#")
    if found := _ISSUE.fullmatch(named):
        return _forge_at(root, _usual(Address(found["host"], found["path"]))).issue(int(found["number"]))
    if not re.fullmatch("[0-9]+", named):
        raise Refused(f"{number_or_address} names no issue.", "Give its number, or its web address.")
    return forge_for(root).issue(int(named))


def without_commands(markdown: str) -> str:
    """Break each line that GitLab would run as a quick action, or a bot as a command, with an invisible space."""
    return re.sub(r"^(?=/[\w-]+(\s|$))", "\u200b", markdown, flags=re.MULTILINE)


def _forge_at(root: Path, address: Address) -> Forge:
    from okstra.workspace.forges.github import GitHub
    from okstra.workspace.forges.gitlab import GitLab

    host, program = address.host, _program_for(address.host)
    if program is None:
        sign_in = f"If it is either, run `gh auth login --hostname {host}` or `glab auth login --hostname {host}`."
        raise Refused(f"{host} is not known as GitHub or GitLab, the only hosts that okstra talks to.", sign_in)
    if program is GH and address.path.count("/") > 1:
        raise Refused(f"{address} is no repository on GitHub.", _PICK_A_REMOTE)
    return GitHub(root, address) if program is GH else GitLab(root, address)


def _program_for(host: str) -> Program | None:
    if host in _NEITHER:
        return None
    if host == "github.com" or host.endswith(".ghe.com") or _is_named(host, "GITHUB_SERVER_URL"):
        return GH
    if host == "gitlab.com" or _is_named(host, "CI_SERVER_URL", "CI_SERVER_HOST", "GITLAB_HOST"):
        return GLAB
    if signed_in := next((program for program in (GH, GLAB) if is_signed_in(program, host)), None):
        return signed_in
    return GH if os.environ.get("GH_ENTERPRISE_TOKEN") or os.environ.get("GITHUB_ENTERPRISE_TOKEN") else None


def _is_named(host: str, *variables: str) -> bool:
    values = (os.environ.get(name, "").lower() for name in variables)
    return any(urlsplit(value if "//" in value else f"//{value}").netloc == host for value in values)


def _repository(root: Path) -> Repository:
    if repository := find_repository(root):
        return repository
    raise Refused(f"{root} is not a git repository, so it has no pull requests or issues.", "Check --project-root.")


def _destination(repository: Repository) -> Address:
    """Where pull requests go: the default repository of gh or glab, else a fork's upstream, else the remote itself."""
    git = repository.git
    remotes = {name: found for name in git("remote").split() if (found := _hosted(repository, name))}
    for name, found in remotes.items():
        chosen = (git.maybe("config", f"remote.{name}.{key}-resolved") for key in ("gh", "glab"))
        if default := next((each.removeprefix("base:") for each in chosen if each and not each.startswith("head")), ""):
            return found._replace(path=default) if _PATH.fullmatch(default) else found
    own = remotes.get(push_remote(repository) or "") or remotes.get("origin")
    if own is None:
        fix = _PICK_A_REMOTE if remotes else "Add one: git remote add NAME https://HOST/OWNER/REPOSITORY"
        raise Refused("The remote that you push to is no repository on GitHub or GitLab.", fix)
    # An upstream on another host is no fork's parent, and must not learn of what happens here.
    parents = (remotes[name] for name in ("upstream", "github", "gitlab", "origin") if name in remotes)
    return next((parent for parent in parents if parent.host == own.host), own)


def _hosted(repository: Repository, remote: str, *, pushing: bool = False) -> Address | None:
    found = address_of(repository, remote, pushing=pushing)
    return _usual(found) if found and _PATH.fullmatch(found.path) else None


def _usual(address: Address) -> Address:
    host = address.host.lower()
    return address._replace(host=_OTHER_NAMES.get(host, host))
