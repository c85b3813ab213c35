"""Questions to the user, and the user's answers."""

from datetime import datetime
from typing import Protocol

from pydantic import ConfigDict

from okstra.model.base import Model
from okstra.model.words import Word

LEAD_DIRECTED = "lead-directed"


class Disposition(Word):
    SELECT = "select"
    ANSWER = "answer"
    ACCEPT_RISK = "accept-risk"
    REQUEST_REVISION = "request-revision"
    REJECT = "reject"


class QuestionClass(Word):
    USER_DECISION = "user-decision"
    NONCRITICAL_DISSENT = "noncritical-dissent"
    CORRECTNESS_CRITICAL = "correctness-critical"


class QuestionState(Word):
    OPEN = "open"
    ANSWERED = "answered"
    RESOLVED = "resolved"
    OBSOLETE = "obsolete"


class Asking(Word):
    ASKED_AND_ANSWERED = "asked-and-answered"
    ASKED_AWAITING = "asked-awaiting"
    DEFERRED = "deferred-no-interactive-session"


class Channel(Word):
    """How an answer arrived."""

    TERMINAL = "terminal"
    COMMAND = "command"
    FILE = "file"
    WEB = "web"
    RELAYED = "relayed"


class Option(Model):
    id: str
    label: str
    effect: str = ""
    """What choosing it would change."""
    disposition: Disposition = Disposition.ANSWER
    recommended: bool = False
    in_person: bool = False
    """It acts outside this machine, so an agent cannot relay it."""


class Reply(Model):
    """An answer as it is given: an option's id (or `a, b` where several may be picked), free words, or both."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    option: str | None = None
    text: str = ""
    disposition: Disposition | None = None


class UserAnswer(Model):
    text: str
    """The user's raw words."""
    option: str | None = None
    more_options: list[str] = []
    """The other picks, where the question takes several."""
    disposition: Disposition
    via: Channel
    at: datetime


class Question(Model):
    id: str = ""
    """`C-001`, given when the question enters the task's ledger, unless it brings an id of its own."""
    key: str = ""
    """What it is about. A question whose key the ledger holds is not asked again; by default, its statement."""
    kind: str
    statement: str
    detail: str = ""
    """What the user needs to know in order to answer."""
    options: list[Option] = []
    needs_option: bool = False
    """Free words alone do not answer it."""
    origin: str
    """A finding's or a plan item's id, the phase that needs the decision, or LEAD_DIRECTED."""
    several: bool = False
    """The answer may name more than one option."""
    stages: list[int] = []
    """The stages of the plan that it is about."""
    blocks_approval: bool = True
    question_class: QuestionClass = QuestionClass.USER_DECISION
    task_type: str = ""
    state: QuestionState = QuestionState.OPEN
    asking: Asking | None = None
    answer: UserAnswer | None = None
    assumption: str | None = None
    """What stands in for an answer when a lead-directed question has nobody to ask."""


class ApprovalReply(Model):
    plan_digest: str
    option: str | None = None


class Response(Model):
    """The file that a report's form exports, for `okstra answer --file`."""

    task_key: str | None = None
    answers: list[Reply] = []
    approval: ApprovalReply | None = None


class User(Protocol):
    """Someone at a terminal. A run with nobody to ask has None in its place."""

    def ask(self, question: Question) -> Reply | None:
        """None when the user leaves it for later."""

    def confirm(self, text: str) -> bool: ...
