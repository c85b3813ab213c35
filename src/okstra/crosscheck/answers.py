"""What workers answer while findings are raised, grouped and voted on."""

import re
import shlex
from typing import Any

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from okstra.crosscheck.evidence import Citation
from okstra.model.base import Answer
from okstra.model.words import Severity, Word

_LONGEST_COMMAND = 10_000


class ProofFile(Answer):
    path: str
    content: str


class ProofScript(Answer):
    """A small check that exits non-zero because the defect exists, and 0 once it is fixed."""

    files: list[ProofFile] = []
    command: list[str] = []

    @field_validator("command")
    @classmethod
    def _split_command_line(cls, command: list[str]) -> list[str]:
        """Split a command that came as one string, or hand it to a shell if it needs one."""
        if len(command) == 1 and re.search(r"[;&|<>$`*\n]|^\w+=", command[0]):
            return ["sh", "-c", command[0]]
        try:
            return shlex.split(command[0]) if len(command) == 1 and len(command[0]) < _LONGEST_COMMAND else command
        except ValueError:
            return command

    @property
    def in_short(self) -> str:
        """The command on one line, without a program that is written out as one of its arguments."""
        return " ".join("<script>" if "\n" in word.strip() else shlex.quote(word) for word in self.command)


class Edit(Answer):
    """One replacement in one file."""

    path: str
    find: str
    replace: str


class RaisedFinding(Answer):
    """One claim that can be true or false on its own."""

    id: str = ""
    title: str = Field(pattern=r"\S", description="The claim in one sentence.")
    detail: str = ""
    severity: Severity = Severity.MEDIUM
    tickets: list[str] = []
    evidence: list[Citation] = []
    proof: ProofScript | None = None
    fix: list[Edit] | None = None

    other_keys = {"detail": ("details", "description"), "evidence": ("citations",)}


class Analysis(Answer):
    findings: list[RaisedFinding]
    examined: list[Citation] = Field([], description="Places that you opened and read, whatever you found there.")
    unknowns: list[str] = []
    lens: str = Field("", description="The angle you took, in a few words.")
    blocked: str | None = Field(None, description="Why you could not do the work; otherwise null.")


class Grouping(Answer):
    groups: list[list[str]]


class Verdict(Word):
    AGREE = "agree"
    SUPPLEMENT = "supplement"
    DISAGREE = "disagree"


class Basis(Word):
    COUNTER_EVIDENCE = "counter-evidence"
    BURDEN_NOT_MET = "burden-not-met"
    PRE_EXISTING = "pre-existing"


class CastVote(Answer):
    id: str
    # A model fills the fields in this order, so its reasons come before its verdict.
    explanation: str = ""
    evidence: list[Citation] = []
    verdict: Verdict
    basis: Basis | None = Field(None, description="Only with disagree, and only one that the prompt offers.")
    correction: str | None = None
    severity: Severity | None = None

    other_keys = {"id": ("finding_id",), "verdict": ("vote",), "explanation": ("reason",), "evidence": ("citations",)}

    @field_validator("basis", "correction", "severity", mode="wrap")
    @classmethod
    def _none_if_unreadable(cls, given: Any, read: ValidatorFunctionWrapHandler) -> Any:
        """Read a value that makes no sense as none, since the verdict is clear without it."""
        try:
            return read(given)
        except ValidationError:
            return None


def readable_only(entries: Any, read: ValidatorFunctionWrapHandler) -> Any:
    """Read a list of votes so that an unreadable one loses only itself. A list with none readable is invalid."""
    try:
        return read(entries)
    except ValidationError as error:
        unreadable = {fault["loc"][0] for fault in error.errors() if fault["loc"]}
        if not unreadable or len(unreadable) == len(entries):
            raise
        return read([entry for index, entry in enumerate(entries) if index not in unreadable])


class Ballot(Answer):
    votes: list[CastVote]
    blocked: str | None = Field(None, description="Why you could not do the work; otherwise null.")

    _readable_votes = field_validator("votes", mode="wrap")(readable_only)
