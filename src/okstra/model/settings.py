"""Everything that flags, the environment or a settings file can set."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field
from pydantic_core import PydanticCustomError

from okstra.model.base import Model
from okstra.model.roster import RunnerKind
from okstra.model.words import Severity


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _language_tag(value: str) -> str:
    """A locale's name, such as `ko_KR.UTF-8`, is read as its tag."""
    language, *rest = value.strip().partition(".")[0].replace("_", "-").split("-")
    tag = "-".join([language.lower(), *rest])
    if not re.fullmatch(r"auto|[a-z]{2,3}(-[A-Za-z0-9]{1,8}){0,4}", tag):
        raise PydanticCustomError("language_tag", "Give a language tag, such as ko, de or pt-BR, or auto")
    return tag


Names = Annotated[list[str], BeforeValidator(_split_commas)]


class _Table(Model):
    """A TOML table. A key that okstra does not know is a mistake to report, not something to ignore."""

    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"), extra="forbid", allow_inf_nan=False)


class ProviderSettings(_Table):
    command: list[str] | None = Field(default=None, min_length=1)
    acp: list[str] | None = Field(default=None, min_length=1)
    args: list[str] = []
    env: dict[str, str] = {}
    model: str | None = None
    effort: str | None = None
    auth: Literal["subscription", "api-key"] | None = None
    read_only: bool = False
    reads_files: bool = True
    vendor: str | None = None
    pass_env: list[str] = []
    runner: RunnerKind | None = None
    jobs: int | None = Field(default=None, ge=1)
    note: str | None = None


class McpServer(_Table):
    command: list[str] = Field(min_length=1)
    env: dict[str, str] = {}
    description: str = ""


class Settings(_Table):
    workers: Names | None = None
    claude_model: str | None = None
    codex_model: str | None = None
    antigravity_model: str | None = None
    lead_model: str | None = None
    report_writer_model: str | None = None
    critic: str | None = None
    executor: str | None = None

    convergence: bool = True
    max_rounds: int | None = Field(default=None, ge=1, le=3)
    adversarial: bool | None = None
    challenge_all: bool = False
    grouping: Literal["model", "local"] = "model"
    prove: bool = True
    fail_on: Severity | None = None
    exclude: Names = []
    plan_verification: bool = True

    timeout: float | None = Field(default=None, gt=0)
    stall_timeout: float = Field(default=600, gt=0)
    command_timeout: float = Field(default=600, gt=0)
    check_timeout: float = Field(default=120, gt=0)
    max_cost: float | None = Field(default=None, gt=0)
    max_calls: int | None = Field(default=None, ge=1)
    jobs: int | None = Field(default=None, ge=1)
    runner: RunnerKind = RunnerKind.LOCAL
    code_remote: str | None = None
    takeover_timeout: float = Field(default=180, ge=5)

    report_language: Annotated[str, AfterValidator(_language_tag)] | None = None
    repo_map: bool = False
    graph: bool = False
    panes: bool = False
    setup_command: str | None = None
    test_command: str | None = None
    worktree_sync: Names = []
    coding_guidelines: str | None = None
    pr_template_path: str | None = None
    allowed_mcp_servers: Names = []

    sandbox: bool = True
    allow_network: bool = False
    replica: dict[str, str] = {}
    """Environment variables that point conformance scripts at a copy of the systems that they need."""
    providers: dict[str, ProviderSettings] = {}
    mcp_servers: dict[str, McpServer] = {}

    @property
    def check_seconds(self) -> float:
        """The time for one run of a finding's check. `command_timeout` caps every command."""
        return min(self.check_timeout, self.command_timeout)
