"""What an adapter is: it turns a request into a command line, and the program's output into events."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from okstra.agents.providers.failures import Failure as Failure
from okstra.agents.providers.failures import recognise
from okstra.model.calls import Access, Usage
from okstra.model.settings import McpServer, ProviderSettings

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


@dataclass(frozen=True)
class Launch:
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
    subscription: bool = False
    """A subscription is signed in and will be used, so the provider's own keys are withheld."""


class Provider(ABC):
    """The defaults suit a program that writes one JSON event a line."""

    program: ClassVar[str] = ""
    default_vendor: ClassVar[str] = ""
    keys: ClassVar[tuple[str, ...]] = ()
    """The environment variables that hold its vendor's credentials."""
    tested_version: ClassVar[str | None] = None
    install_hint: ClassVar[str] = ""
    sign_in_hint: ClassVar[str] = ""
    streams: ClassVar[bool] = True
    """Silence means a stall."""
    takes_schema: ClassVar[bool] = False
    """The program passes the schema to the model; otherwise it is appended to the prompt."""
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
        """Whether the program's own limits keep a read-only call from writing."""
        return True

    def vendor(self, model: str) -> str:
        return self.settings.vendor or self.default_vendor or self.name

    def resolve(self, model: str, environ: Mapping[str, str]) -> str:
        """The model that `default` stands for here, where that can be learnt without a call; else `model`."""
        return model

    def account(self, environ: Mapping[str, str]) -> Account:
        environ = {**environ, **self.settings.env}
        if not shutil.which(self.command[0], path=environ.get("PATH")):
            return Account(installed=False)
        return self.sign_in(environ)

    def sign_in(self, environ: Mapping[str, str]) -> Account:
        """The account of a program that is known to be installed."""
        named = [key for key in self.settings.pass_env if environ.get(key)]
        return Account(installed=True, signed_in=True, billed=", ".join(named) or None)

    @abstractmethod
    def launch(self, request: Request) -> Launch: ...

    @abstractmethod
    def read(self, line: str) -> Iterable[ProviderEvent]:
        """The events in one line of standard output, given without its end. It keeps no state, and never raises."""

    def explain(self, exit_code: int, stderr: str) -> Failure | None:
        """Why the program failed, when its events did not say."""
        return recognise(stderr)
