"""What a stage's run is frozen with, what its executor answers, and what it publishes."""

from pydantic import Field

from okstra.model.base import Answer, Model
from okstra.model.checks import Check, Flag
from okstra.model.diff import FileChange
from okstra.model.plan import DecisionDraft, PlanOption, Stage, Term


class StageInputs(Model):
    plan_digest: str
    stage: Stage
    key: str
    option: PlanOption | None = None
    """The one that the user picked, unless it is the one that the stages were written for."""
    decisions: list[DecisionDraft] = []
    terms: list[Term] = []
    guidelines: str | None = None
    category: str
    task_base: str
    """The commit that the plan was made for. The task's branch starts from that of its first plan."""
    earlier_blockers: list[str] = []
    """Why an earlier run, or a verification of the stage, did not let it pass."""


class Work(Answer):
    summary: str = Field(
        default="", description="What you changed, and anything that you did differently from the plan."
    )
    blocked: str | None = Field(default=None, description="Why the stage cannot be done as planned; otherwise null.")


class Start(Model):
    branch: str
    base: str
    commit: str
    failed_on_base: list[str]


class Tried(Model):
    """A commit, and what okstra found out about it by itself."""

    commit: str
    checks: list[Check]
    files: list[FileChange]
    repositories: list[str] = []
    """Those inside the worktree, which the commit cannot hold."""


class Round(Model):
    summary: str
    """The executor's own account, which is a claim."""
    commit: str
    checks: list[Check]
    flags: list[Flag]
    blockers: list[str]


class Implementation(Model):
    stage: int
    title: str
    key: str
    branch: str
    base_commit: str
    commit: str
    tag: str | None
    """Only a settled stage has one."""
    accepted_by: str | None = None
    """The answer in which the user had it settled despite its blockers."""
    failed_on_base: list[str]
    files: list[FileChange]
    """Without their patches."""
    rounds: list[Round]
