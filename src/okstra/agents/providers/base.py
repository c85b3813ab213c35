"""What an adapter is: it turns a request into a command line, and the program's output into events."""

import re
import shlex
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from okstra.agents.providers.failures import Failure as Failure
from okstra.agents.providers.failures import recognise
from okstra.model.calls import Access, Usage
from okstra.model.errors import Refused
from okstra.model.settings import McpServer, ProviderSettings
from okstra.store.files import write_file

DEFAULT_MODEL = "default"


@dataclass(frozen=True, kw_only=True)
class Request:
    """One attempt at a call, with its inputs already on disk."""

    worker: str
    kind: str
    model: str
    """`default` leaves the choice to the program."""
    effort: str | None
    access: Access
    network: bool
    """Whether a shell that comes with write access may use the network."""
    prompt_file: Path
    schema_file: Path
    items_file: Path | None
    workdir: Path
    scratch: Path
    """An empty folder outside the worktree, for files that the program needs."""
    environ: Mapping[str, str]
    """What the program will inherit, the `env` of its settings included."""
    mcp_servers: Mapping[str, McpServer] = field(default_factory=dict)
    phase: str = ""
    """The task type of the run that makes the call; outside a run, `route` or `ask`."""

    @property
    def prompt(self) -> str:
        return self.prompt_file.read_bytes().decode()

    def model_flag(self, flag: str) -> list[str]:
        """The arguments that name the model; none for the default."""
        return [] if self.model == DEFAULT_MODEL else [flag, self.model]

    def write(self, name: str, text: str) -> Path:
        """Write a file for the program, which is gone after the attempt."""
        write_file(self.scratch / name, text, sync=False)
        return self.scratch / name

    def prompt_without_command(self) -> Path:
        """The prompt's file, made safe for programs that would run a leading `/word` themselves."""
        prompt = self.prompt
        return self.write("prompt.md", f"Task:\n{prompt}") if prompt.lstrip().startswith("/") else self.prompt_file

    def private_home(self, settings_file: str, settings: str, *, real: Path, shared: Iterable[str]) -> Path:
        """A settings folder for programs that have no flag to keep out the user's hooks and trusted projects.

        It holds the settings given, and links to what is `shared` with the real folder, such as credentials.
        """
        home = self.write(settings_file, settings).parent
        for name in shared:
            if (real / name).exists():
                (home / name).symlink_to((real / name).absolute())
        return home

    def mcp_launchers(self) -> dict[str, str]:
        """A shell script for each server, by a name that every agent accepts.

        So a server's secrets reach neither a command line nor the agent's own environment. It starts in the home
        folder, where `npx` or `python -m` cannot pick up the repository's code.
        """
        scripts = {}
        for name, server in self.mcp_servers.items():
            plain = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
            exports = [shlex.join(["export", f"{variable}={value}"]) for variable, value in server.env.items()]
            lines = ["cd || exit", *exports, f"exec {shlex.join(server.command)}"]
            scripts[plain] = str(self.write(f"mcp-{plain}.sh", "\n".join(lines)))
        return scripts


@dataclass(frozen=True)
class Launch:
    """How to start the program."""

    argv: list[str]
    env: Mapping[str, str] = field(default_factory=dict)
    """Laid over `Request.environ`."""
    stdin: Path | None = None
    """Usually the prompt file."""


@dataclass(frozen=True)
class ToolUse:
    """The agent did something. Whatever it said before was narration, not its answer."""

    summary: str
    path_read: str | None = None


@dataclass(frozen=True)
class Said:
    """Text that may hold the answer. It replaces earlier text unless it `continues` it."""

    text: str
    continues: bool = False


@dataclass(frozen=True)
class Structured:
    """An answer from the program's structured output. It beats any text."""

    value: Any


@dataclass(frozen=True)
class Served:
    model: str
    is_fallback: bool = False
    """The program turned to it in place of the model asked for."""


@dataclass(frozen=True)
class Spent:
    """Usage to add to the attempt's total."""

    usage: Usage


ProviderEvent = ToolUse | Said | Structured | Served | Spent | Failure


@dataclass(frozen=True)
class Account:
    """What can be learnt of a provider on this machine without a model call."""

    installed: bool
    signed_in: bool = False
    """Also true where only a call can tell."""
    billed: str | None = None
    """In words, such as `Claude subscription` or `ANTHROPIC_API_KEY`."""
    keys: tuple[str, ...] = ()
    """The variables that it needs for that. Beside a subscription its vendor's key is not one: it would be billed."""


@dataclass(frozen=True)
class Login:
    """How a program is signed in."""

    billed: str | None
    """None where the program does not say."""
    subscription: bool = False
    routed: bool = False
    """The user's settings send it to another server, whatever else is signed in."""
    keys: tuple[str, ...] = ()


class Provider(ABC):
    """An adapter; each attempt gets its own. Most start from `streams.JsonLines`."""

    program: ClassVar[str] = ""
    default_vendor: ClassVar[str] = ""
    keys: ClassVar[tuple[str, ...]] = ()
    """The environment variables that hold its vendor's credentials."""
    tested_version: ClassVar[str | None] = None
    install_hint: ClassVar[str] = ""
    sign_in_hint: ClassVar[str] = ""
    streams: ClassVar[bool] = True
    """It gives signs of life while its model thinks or writes, so silence means a stall."""
    plain_text: ClassVar[bool] = False
    """Its output holds no events, so `read` may be given many lines at once."""
    takes_schema: ClassVar[bool] = False
    """The program passes the schema to the model; otherwise it is appended to the prompt."""
    takes_effort: ClassVar[bool] = False
    takes_mcp_servers: ClassVar[bool] = False
    confines_reading: ClassVar[bool] = False
    """The program's own limits keep a read-only call from writing."""
    confines_edits: ClassVar[bool] = False
    """With write access, it can change its own folder only."""
    loads_from_subfolders: ClassVar[tuple[str, ...]] = ()
    """The names of files that it takes for instructions when it reads beside them, come what may."""
    reports_cost: ClassVar[bool] = False
    """Its usage carries a cost, so a cost cap needs no price list."""
    prompt_limit: ClassVar[int | None] = None
    """In characters."""
    reads_outside: ClassVar[bool] = False
    """It can read a file outside its folder, so a prompt over the limit is handed to it as one."""

    def __init__(self, name: str, settings: ProviderSettings) -> None:
        self.name = name
        self.settings = settings

    @property
    def command(self) -> list[str]:
        parts = self.settings.command or self.settings.acp or [self.program]
        return [str(Path(part).expanduser()) if part.startswith("~/") else part for part in parts]

    @property
    def confined(self) -> bool:
        """Whether a read-only call may share the worktree: by the program's own limits, or on the user's word."""
        return self.confines_reading or self.settings.read_only

    def with_own_env(self, environ: Mapping[str, str]) -> dict[str, str]:
        return {**environ, **self.settings.env}

    def vendor(self, model: str) -> str:
        return self.settings.vendor or self.default_vendor or self.name

    def resolve(self, model: str, environ: Mapping[str, str]) -> str:
        """The model that `default` stands for here, where that can be learnt without a call; else `model`."""
        return str(self.usual_model(self.with_own_env(environ)) or model) if model == DEFAULT_MODEL else model

    def usual_model(self, environ: Mapping[str, str]) -> str | None:
        """The user's own choice in that program."""
        return None

    def account(self, environ: Mapping[str, str]) -> Account:
        environ = self.with_own_env(environ)
        if not shutil.which(self.command[0], path=environ.get("PATH")):
            return Account(installed=False)
        if login := self._login_billed(environ):
            return Account(installed=True, signed_in=True, billed=login.billed, keys=login.keys)
        return Account(installed=True)

    def _login_billed(self, environ: Mapping[str, str]) -> Login | None:
        """The sign-in that will be billed.

        A subscription comes before a key in the environment, and that before a stored key, unless `auth` says.
        """
        login, auth = self.login(environ), self.settings.auth
        if login and (login.routed or (login.subscription and auth != "api-key")):
            return login
        if auth == "subscription":
            return None
        if key := next(filter(environ.get, self.keys), None):
            return Login(key, keys=self.keys)
        return None if login and login.subscription else login

    def login(self, environ: Mapping[str, str]) -> Login | None:
        """How the installed program is signed in, apart from a key of its vendor in the environment."""
        return Login(", ".join(key for key in self.settings.pass_env if environ.get(key)) or None, routed=True)

    def lack(self, environ: Mapping[str, str]) -> str | None:
        """What it needs in order to implement a plan and does not find here, with the remedy."""
        return None

    def sandbox_problem(self, environ: Mapping[str, str]) -> Refused | None:
        """Why the sandbox in which it reads the code does not work here, if it has one. No model is called."""
        return None

    @abstractmethod
    def launch(self, request: Request) -> Launch: ...

    @abstractmethod
    def read(self, line: str) -> Iterable[ProviderEvent]:
        """The events in one line of standard output, given without its end. It never raises."""

    def warning(self, line: str) -> Failure | None:
        """A failure that one line of standard error shows while the program still runs."""
        return None

    def explain(self, exit_code: int, stderr: str) -> Failure | None:
        """Why the program failed, when its events did not say."""
        return recognise(stderr)
