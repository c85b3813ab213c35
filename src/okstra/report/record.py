"""The record of a run: assembled once, never edited. Every view is a pure function of it."""

from datetime import datetime
from typing import Literal, TypeVar

from pydantic import ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.narrative import Coverage, FollowUpTask, StateCheck
from okstra.model.base import Model, faults
from okstra.model.calls import CallReport, TokenUsage
from okstra.model.code import CommandResult, Snapshot
from okstra.model.errors import Damaged
from okstra.model.manifest import Caveat, Decision
from okstra.model.questions import Question
from okstra.model.roster import Worker
from okstra.model.words import Mending, RunOutcome

D = TypeVar("D", bound=Model)


class Header(Model):
    task_key: str
    task_type: str
    seq: int
    stage: int | None = None
    title: str
    created_at: datetime
    okstra_version: str
    snapshot: Snapshot
    tickets: list[str] = []


class FinalVerdict(Model):
    verdict_token: str
    headline: str
    tone: Literal["good", "warn", "bad", "neutral"] = "neutral"
    next_step: str
    """The one command to run next."""
    next_reason: str = ""
    next_phase: str | None = None
    awaiting_approval: bool = False
    mending: Mending | None = None
    fix_of: list[str] = []
    """The findings that the user named for a fix."""


class Record(Model):
    """The phase's deliverable stands beside these keys, under the camel-case name of its task type."""

    model_config = ConfigDict(extra="allow")

    schema_version: int = 1
    outcome: RunOutcome
    exit_code: int
    header: Header
    final_verdict: FinalVerdict
    human_summary: str = ""
    caveats: list[Caveat] = []
    roster: list[Worker] = []
    repro: CommandResult | None = None
    cross_verification: CrossVerification = CrossVerification()
    clarification_items: list[Question] = []
    user_decisions: list[Decision] = []
    follow_up_tasks: list[FollowUpTask] = []
    end_state_coverage: list[Coverage] = []
    expected_state: list[StateCheck] = []
    execution_status: list[CallReport] = []
    token_usage: TokenUsage = TokenUsage()

    def deliverable(self, kind: type[D]) -> D | None:
        """Read the phase's deliverable; None when the run had no writer, or ended before it."""
        stored = (self.model_extra or {}).get(deliverable_key(self.header.task_type))
        try:
            return None if stored is None else kind.model_validate(stored)
        except ValidationError as error:
            run = f"{self.header.task_key}, {self.header.task_type} {self.header.seq}"
            problem = f"The record of {run} was edited or damaged ({faults(error)[0]})."
            raise Damaged(problem, "Restore it, or run that phase again.") from error


def deliverable_key(task_type: str) -> str:
    return to_camel(task_type.replace("-", "_"))
