"""What an audit finds."""

from dataclasses import dataclass

from okstra.model.words import Word


class Result(Word):
    PASSED = "passed"
    FAILED = "failed"
    UNCHECKED = "unchecked"
    NO_RECORD = "no-record"


class Check(Word):
    DAMAGED = "damaged"
    RECORD = "record"
    """It is not what the answers lead to."""
    ANSWER = "raw-answer"
    PROMPT = "prompt"
    INVARIANT = "invariant"
    CHECKPOINT = "checkpoint"
    REWRITE = "rewrite"
    APPROVAL = "approval"


@dataclass(frozen=True)
class Fault:
    check: Check
    text: str
