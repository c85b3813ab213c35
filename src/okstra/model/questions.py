"""Questions to the user, and the user's answers."""

import re
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Protocol

from pydantic import ConfigDict, Field

from okstra.model.base import Answer, Model, replace
from okstra.model.errors import Refused
from okstra.model.words import Word, folded
from okstra.text import digest, named

LEAD_DIRECTED = "lead-directed"
OBJECTION, UNVERIFIED = "plan-objection", "plan-unverified"
"""The kinds of question that doubt an item of a plan."""
_BARE_NUMBERS = re.compile(r"\s*\d+(?:[\s,]+\d+)*[\s.)]*")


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


class UserReply(Model):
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
    answers: list[UserReply] = []
    approval: ApprovalReply | None = None


class User(Protocol):
    """Someone at a terminal. A run with nobody to ask has None in its place."""

    def ask(self, question: Question) -> UserReply | None:
        """Put the question; None when the user leaves it for later."""

    def confirm(self, text: str) -> bool: ...


class ProposedOption(Answer):
    label: str
    effect: str = Field("", description="What choosing it would change.")


class ProposedQuestion(Answer):
    """Something that only the user can settle."""

    statement: str
    finding_id: str | None = Field(None, description="The finding that raises it, if one does.")
    options: list[ProposedOption] = Field([], description="First the one that you recommend and wrote for.")
    assumption: str = Field("", description="What you assumed for want of an answer.")


_ASKS_FOR_ANOTHER_PLAN = (Disposition.REQUEST_REVISION, Disposition.REJECT)


def key_of(question: Question) -> str:
    """What tells this question from others: its own key, or a digest of its statement."""
    return question.key or digest(folded(question.statement))[:16]


def waits(question: Question) -> bool:
    """Whether the task cannot go on without an answer."""
    return question.state is QuestionState.OPEN and question.assumption is None


def is_assumed(question: Question) -> bool:
    """Whether a writer asked it, and went on with an assumption that still stands in for the answer."""
    return question.kind == "clarification" and question.state is QuestionState.OPEN and not waits(question)


def wants_revision(question: Question) -> bool:
    """Whether the user asked for a change that no plan has taken in yet."""
    answer = question.answer
    return question.state is QuestionState.ANSWERED and bool(answer and answer.disposition in _ASKS_FOR_ANOTHER_PLAN)


def is_put_off_doubt(question: Question) -> bool:
    """Whether it doubts a later stage of a plan, and is asked only when that stage is ready."""
    return question.kind in (OBJECTION, UNVERIFIED) and not question.blocks_approval


def needs_new_plan(question: Question) -> bool:
    """Whether the work stops at this answer until a plan has taken it in. Only `accept` lifts a put-off doubt."""
    answer = question.answer if question.state is QuestionState.ANSWERED else None
    unaccepted = answer is not None and answer.disposition is not Disposition.ACCEPT_RISK
    return wants_revision(question) or (unaccepted and is_put_off_doubt(question))


def blocks_approval(question: Question) -> bool:
    return (question.blocks_approval and waits(question)) or wants_revision(question)


def from_writer(proposed: ProposedQuestion, finding_ids: Collection[str]) -> Question:
    """The question that the writer proposed.

    If no finding raises it, its assumption stands in until someone answers.
    """
    origin = proposed.finding_id if proposed.finding_id in finding_ids else None
    options = [
        Option(id=str(n), label=option.label, effect=option.effect, disposition=Disposition.SELECT, recommended=n == 1)
        for n, option in enumerate(proposed.options, 1)
    ]
    assumption = proposed.assumption or (options[0].label if options else "The work does not depend on the answer.")
    return Question(
        kind="clarification",
        statement=proposed.statement,
        options=options,
        origin=origin or LEAD_DIRECTED,
        blocks_approval=origin is not None,
        assumption=None if origin else assumption,
    )


def answered(question: Question, reply: UserReply, via: Channel, at: datetime) -> Question:
    """The question with the user's reply as its answer. Refuses a reply that does not fit it."""
    if question.state is not QuestionState.OPEN:
        raise Refused(f"{question.id} is already {question.state}.", "`okstra answer` lists the open questions.")
    if not reply.text.strip() and reply.option is None:
        raise Refused(f"The answer to {question.id} is empty.", "Give an option's id, or your own words.")
    option = _option_meant(question, reply)
    disposition = reply.disposition or (option.disposition if option else Disposition.ANSWER)
    _check_allowed(question, disposition, option, via)
    listed = _options_listed(question, reply.text if reply.option is None else reply.option)
    more = [each for each in question.options if each in listed and each != option]
    answer = UserAnswer(
        text=reply.text if reply.text.strip() or option is None else _labels([option, *more]),
        option=option.id if option else None,
        more_options=[each.id for each in more],
        disposition=disposition,
        via=via,
        at=at,
    )
    return replace(question, state=QuestionState.ANSWERED, answer=answer)


def says_nothing_new(question: Question, reply: UserReply) -> bool:
    """Whether the question has lapsed, or has this very answer."""
    if (given := question.answer) is None:
        return question.state is not QuestionState.OPEN
    return answered(replace(question, state=QuestionState.OPEN), reply, given.via, given.at).answer == given


def chosen_options(question: Question) -> list[Option]:
    picks = [question.answer.option, *question.answer.more_options] if question.answer else []
    return [option for pick in picks for option in question.options if option.id == pick]


def remark_of(question: Question) -> str:
    """The user's own words, unless they only name what was picked."""
    words, chosen = question.answer.text if question.answer else "", chosen_options(question)
    listed = _options_listed(question, words)
    only_names = all(each in chosen for each in listed) if listed else _option_named(question, words) in chosen
    return "" if only_names or words == _labels(chosen) else words


def is_as_assumed(question: Question) -> bool:
    """Whether the user picked, and added nothing to, the option that the writer who asked had written for."""
    picked = [option.recommended for option in chosen_options(question)]
    agrees = question.answer is not None and question.answer.disposition is Disposition.SELECT
    return question.kind == "clarification" and agrees and picked == [True] and not remark_of(question)


def answer_in_words(question: Question) -> str:
    """The chosen options and whatever the user added to them."""
    return ". ".join(filter(None, [_labels(chosen_options(question)), remark_of(question)]))


def closed_by_run(
    ledger: Sequence[Question], task_type: str, stage: int | None, taken_in: Collection[str], raised: Collection[str]
) -> list[Question]:
    """The questions that a finished run closes: resolved if it used the answer, obsolete if it has no such doubt."""
    resolved = [q for q in ledger if q.id in taken_in and q.state is QuestionState.ANSWERED and not wants_revision(q)]
    own = [q for q in ledger if q.task_type == task_type and (stage is None or not q.stages or stage in q.stages)]
    gone = [q for q in own if q.state is QuestionState.OPEN and q.id not in raised]
    return [replace(q, state=QuestionState.RESOLVED) for q in resolved] + [
        replace(q, state=QuestionState.OBSOLETE) for q in gone
    ]


def _option_meant(question: Question, reply: UserReply) -> Option | None:
    said = reply.text if reply.option is None else reply.option
    option = _option_named(question, said) or next(iter(_options_listed(question, said)), None)
    if option is None and (reply.option is not None or question.needs_option or _is_a_pick(question, reply)):
        raise _pick_one(question, f"“{said}” is not an option of {question.id}.")
    return option


def _is_a_pick(question: Question, reply: UserReply) -> bool:
    """Whether the reply is bare numbers beside options, however mistyped. `--disposition answer` makes them words."""
    return bool(question.options and reply.disposition is None and _BARE_NUMBERS.fullmatch(reply.text))


def _option_named(question: Question, words: str) -> Option | None:
    """The option with that number, else that id, else that label: one's label may be another's number."""
    names = [
        *((str(number), option) for number, option in enumerate(question.options, 1)),
        *((option.id, option) for option in question.options),
        *((option.label, option) for option in question.options),
    ]
    return named(words, names)


def _options_listed(question: Question, words: str) -> list[Option]:
    """The options in `1, 3 and 4`; none unless every word is one."""
    listed = [word for word in re.split(r"[,;\s]+", words) if word not in ("", "and")] if question.several else []
    options = [option for word in listed if (option := _option_named(question, word))]
    return options if len(options) == len(listed) else []


def _labels(options: Sequence[Option]) -> str:
    return "; ".join(option.label for option in options)


def _check_allowed(question: Question, disposition: Disposition, option: Option | None, via: Channel) -> None:
    if disposition is Disposition.SELECT and question.question_class is not QuestionClass.USER_DECISION:
        raise Refused(f"{question.id} is not a choice, so `select` does not answer it.", "Use another disposition.")
    if disposition is Disposition.SELECT and option is None:
        raise _pick_one(question, f"`select` needs one of the options of {question.id}.")
    if via is Channel.RELAYED and Disposition.ACCEPT_RISK in (disposition, option and option.disposition):
        raise Refused("A relayed answer cannot accept a risk.", "The user must give it with `okstra answer`.")
    if via is Channel.RELAYED and option and option.in_person:
        raise Refused(f"A relayed answer cannot pick “{option.label}”.", "The user must give it with `okstra answer`.")


def _pick_one(question: Question, problem: str) -> Refused:
    options = ", ".join(f"{option.id} ({option.label})" for option in question.options)
    if not options:
        return Refused(problem, "Answer in your own words.")
    return Refused(problem, f"Pick one of: {options}{'' if question.needs_option else '; or answer in words'}.")
