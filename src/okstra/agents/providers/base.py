"""What an adapter is: it turns a request into a command line, and the program's output into events."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar

from okstra.model.calls import Access, Cause, Usage
from okstra.model.settings import McpServer, ProviderSettings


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
    """What the program will inherit."""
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


@dataclass(frozen=True)
class Failure:
    """The attempt failed, whatever the exit code. The last one counts."""

    cause: Cause
    detail: str
    resets_at: datetime | None = None
    stop: bool = False
    """The program would go on waiting or retrying to no purpose, so end it now."""


ProviderEvent = ToolUse | Said | Structured | Served | Spent | Failure


@dataclass(frozen=True)
class Account:
    """What can be learnt of a provider on this machine without a model call."""

    installed: bool
    signed_in: bool = False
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
    prompt_limit: ClassVar[int | None] = None
    """In characters."""

    def __init__(self, name: str, settings: ProviderSettings) -> None:
        self.name = name
        self.settings = settings

    @property
    def command(self) -> list[str]:
        return self.settings.command or [self.program]

    @property
    def confined(self) -> bool:
        """Whether the program's own limits keep a read-only call from writing."""
        return True

    def vendor(self, model: str) -> str:
        return self.settings.vendor or self.default_vendor or self.name

    @abstractmethod
    def account(self, environ: Mapping[str, str]) -> Account: ...

    @abstractmethod
    def launch(self, request: Request) -> Launch: ...

    @abstractmethod
    def read(self, line: str) -> Iterable[ProviderEvent]:
        """The events in one line of standard output. It keeps no state, and never raises."""

    def explain(self, exit_code: int, stderr: str) -> Failure | None:
        """Why the program failed, when its events did not say."""
        return None
