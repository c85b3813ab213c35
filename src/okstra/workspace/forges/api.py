"""Asking a host's API through `gh api` or `glab api`: pages, rate limits, and refusals in words."""

import json
import os
import re
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.parser import HeaderParser
from http import HTTPStatus
from itertools import count
from typing import Any, NamedTuple

from okstra.model.errors import Refused
from okstra.text import counted, one_line
from okstra.workspace.git.remotes import Address

_SECONDS = 120
_LONGEST_WAIT, _MOST_WAITS = 60, 2
_SIGNED_OUT = 4
_REPLY = re.compile(r"HTTP/\S+ (?P<status>\d+).*?\n(?P<headers>.*?)\n\n(?P<body>.*)", re.DOTALL)
_QUIET = {
    "NO_COLOR": "1",
    "CLICOLOR_FORCE": "0",
    "GH_FORCE_TTY": "",
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GLAB_CHECK_UPDATE": "false",
    "GLAB_SEND_TELEMETRY": "false",
}


@dataclass(frozen=True)
class Program:
    """A host's own command-line program."""

    name: str
    forge: str
    noun: str
    host_variable: str
    token_variables: tuple[str, ...]
    print_token: tuple[str, ...]
    rights: str
    """What to do about a lack of them."""
    right_to_resolve: str


GH = Program(
    name="gh",
    forge="GitHub",
    noun="pull request",
    host_variable="GH_HOST",
    token_variables=("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
    print_token=("auth", "token", "--hostname"),
    rights="Give the token `pull-requests: write` and `issues: read`; a workflow that a fork starts can only read.",
    right_to_resolve="GitHub asks for `contents: write` for that.",
)
GLAB = Program(
    name="glab",
    forge="GitLab",
    noun="merge request",
    host_variable="GITLAB_HOST",
    token_variables=("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN"),
    print_token=("config", "get", "token", "--host"),
    rights="Use a token with the scope `api` and the role Developer; a job's own CI_JOB_TOKEN cannot comment.",
    right_to_resolve="GitLab asks for the role Developer for that.",
)


class HostRefused(Refused):
    """The host understood a request, and turned it down."""

    def __init__(self, problem: str, fix: str, status: int) -> None:
        super().__init__(problem, fix)
        self.is_missing = status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
        self.is_forbidden = status == HTTPStatus.FORBIDDEN
        self.is_invalid = status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
        self._status = status

    def if_missing(self, problem: str) -> Refused:
        """The same refusal, in other words if what was asked for is not there."""
        fix = "Check the number, and that you are signed in with an account that may see it."
        return Refused(f"{problem} (HTTP {self._status}).", fix) if self.is_missing else self


class _Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: str
    complaint: str
    """What the program said, if it failed."""

    @property
    def seconds_to_wait(self) -> float | None:
        """How long a rate limit lasts. None if it met none."""
        headers, refused = self.headers, self.complaint and self.status in (HTTPStatus.OK, HTTPStatus.FORBIDDEN)
        if not (refused or self.status == HTTPStatus.TOO_MANY_REQUESTS):
            return None
        if headers.get("retry-after", "").isdecimal():
            return int(headers["retry-after"])
        if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
            return max(int(headers["x-ratelimit-reset"]) - time.time(), 0) + 1
        # GitHub's secondary limits may come with no header. Its documents then ask for a minute.
        return _LONGEST_WAIT if not refused or "rate limit" in self.complaint else None


class Api:
    """One host's API.

    Left to itself, a program would choose the host, and fill in anything like `:repo` in an endpoint. So it is told
    the host and runs outside the repository, and every endpoint is spelled out and encoded.
    """

    def __init__(self, program: Program, address: Address) -> None:
        self._program, self._address = program, address

    def call(self, endpoint: str, method: str = "GET", fields: Mapping[str, object] | None = None) -> Any:
        return self._json(self._answered(endpoint, method, fields))

    def every(self, endpoint: str) -> list[Any]:
        """The entries of all pages. Each page is a request of its own, so a rate limit repeats only that."""
        entries = []
        for page in count(1):
            reply = self._answered(f"{endpoint}{'&' if '?' in endpoint else '?'}per_page=100&page={page}", "GET", None)
            entries += self._json(reply)
            if 'rel="next"' not in reply.headers.get("link", "") and not reply.headers.get("x-next-page"):
                break
        return entries

    def _json(self, reply: _Reply) -> Any:
        try:
            return json.loads(reply.body)
        except ValueError as error:
            fix = f"Check `{self._program.name} auth status`, and try again."
            raise Refused(f"The reply of {self._address.host} was not JSON.", fix) from error

    def _answered(self, endpoint: str, method: str, fields: Mapping[str, object] | None) -> _Reply:
        """Send a request, and again after a short rate limit. No other failure is tried again: it may have posted."""
        reply, waits = self._send(endpoint, method, fields), 0
        while (seconds := reply.seconds_to_wait) is not None:
            if seconds > _LONGEST_WAIT or waits == _MOST_WAITS:
                minutes = counted(int(seconds // 60) + 1, "minute")
                raise Refused(f"The rate limit of {self._address.host} is used up.", f"Wait {minutes}.")
            time.sleep(seconds)
            reply, waits = self._send(endpoint, method, fields), waits + 1
        if reply.complaint:
            raise self._refusal(reply)
        return reply

    def _refusal(self, reply: _Reply) -> Refused:
        program, host = self._program, self._address.host
        if reply.status == HTTPStatus.UNAUTHORIZED:
            is_enterprise = program is GH and host != "github.com" and not host.endswith(".ghe.com")
            token = "GH_ENTERPRISE_TOKEN" if is_enterprise else program.token_variables[0]
            fix = f"Run `{program.name} auth login --hostname {host}`, or set {token}."
            return Refused(f"{program.name} is not signed in to {host}.", fix)
        # GraphQL refuses with a 200.
        status = HTTPStatus.FORBIDDEN if reply.status == HTTPStatus.OK and '"FORBIDDEN"' in reply.body else reply.status
        if status == HTTPStatus.FORBIDDEN:
            return HostRefused(f"No permission in {self._address}: {reply.complaint}.", program.rights, status)
        is_ours = HTTPStatus.BAD_REQUEST <= status < HTTPStatus.INTERNAL_SERVER_ERROR
        fix = "Check the number and your rights." if is_ours else "Try again later."
        return HostRefused(f"{program.name} failed for {self._address}: {reply.complaint}.", fix, status)

    def _send(self, endpoint: str, method: str, fields: Mapping[str, object] | None) -> _Reply:
        program, host = self._program, self._address.host
        sending = ["--input", "-", "--header", "Content-Type: application/json"] if fields else []
        args = [program.name, "api", endpoint, "--include", "--method", method, *sending]
        try:
            done = _run(args, os.environ | {program.host_variable: host}, json.dumps(fields) if fields else "")
        except FileNotFoundError as error:
            fix = f"Install the {program.forge} CLI, then: {program.name} auth login"
            raise Refused(f"This needs {program.name}, which is not on PATH.", fix) from error
        except subprocess.TimeoutExpired as error:
            raise Refused(f"{host} did not answer within {_SECONDS} s.", "Try again.") from error
        complaint = (one_line(done.stderr, 400).rstrip(".") or "it gave no reason") if done.returncode else ""
        if not (found := _REPLY.match(done.stdout)):
            return _Reply(HTTPStatus.UNAUTHORIZED if done.returncode == _SIGNED_OUT else 0, {}, done.stdout, complaint)
        headers = {name.lower(): value for name, value in HeaderParser().parsestr(found["headers"]).items()}
        return _Reply(int(found["status"]), headers, found["body"], complaint)


def is_signed_in(program: Program, host: str) -> bool:
    """Whether the program has stored a sign-in for that very host. A token in the environment would fit any."""
    environment = {name: value for name, value in os.environ.items() if name not in program.token_variables}
    try:
        done = _run([program.name, *program.print_token, host], environment)
    except (FileNotFoundError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0 and bool(done.stdout.strip())


def _run(args: list[str], environment: Mapping[str, str], stdin: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        args,
        cwd="/",
        env={name: value for name, value in environment.items() if name != "GIT_DIR"} | _QUIET,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=_SECONDS,
    )
