from datetime import UTC, datetime

import pytest

from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.model.questions import (
    Channel,
    Disposition,
    Option,
    ProposedQuestion,
    Question,
    QuestionClass,
    QuestionState,
    UserReply,
    answer_in_words,
    answered,
    blocks_approval,
    closed_by_run,
    from_writer,
    key_of,
    says_nothing_new,
    waits,
)

OPTIONS = [
    Option(id="up", label="Round up", disposition=Disposition.SELECT),
    Option(id="risk", label="Leave it", disposition=Disposition.ACCEPT_RISK),
]
ASKED = Question(id="C-001", kind="k", statement="How to round?", origin="F-001", options=OPTIONS, task_type="phase")


def reply(question=ASKED, via=Channel.COMMAND, **given):
    return answered(question, UserReply(id="C-001", **given), via, datetime.now(UTC))


@pytest.mark.parametrize(
    ("given", "disposition", "words"),
    [
        ({"text": "1"}, "select", "Round up"),
        ({"text": "round UP"}, "select", "Round up"),
        ({"text": "2."}, "accept-risk", "Leave it"),
        ({"option": "up", "text": "Except for tax"}, "select", "Round up. Except for tax"),
        ({"text": "To the nearest 5"}, "answer", "To the nearest 5"),
        ({"text": "0.05"}, "answer", "0.05"),
        ({"text": "5", "disposition": "answer"}, "answer", "5"),
        ({"text": "No", "disposition": "reject"}, "reject", "No"),
    ],
)
def test_an_answer_is_an_option_or_the_users_own_words(given, disposition, words):
    question = reply(**given)

    assert (question.answer.disposition, answer_in_words(question), question.answer.text) == (
        disposition,
        words,
        given["text"],
    )


@pytest.mark.parametrize(
    ("question", "given", "words"),
    [
        (ASKED, {"text": " "}, "is empty"),
        (ASKED, {"text": "3"}, "not an option"),
        (ASKED, {"text": "0."}, "not an option"),
        (ASKED, {"text": "1, 2"}, "not an option"),
        (ASKED, {"option": "sideways"}, "not an option"),
        (replace(ASKED, needs_option=True), {"text": "whatever"}, "not an option"),
        (ASKED, {"text": "whatever", "disposition": "select"}, "needs one of the options"),
        (replace(ASKED, question_class=QuestionClass.CORRECTNESS_CRITICAL), {"text": "1"}, "not a choice"),
        (ASKED, {"text": "2", "via": Channel.RELAYED}, "cannot accept a risk"),
        (ASKED, {"text": "2", "disposition": "answer", "via": Channel.RELAYED}, "cannot accept a risk"),
        (reply(text="1"), {"text": "1"}, "already answered"),
    ],
)
def test_what_is_no_answer_is_refused(question, given, words):
    with pytest.raises(Refused, match=words):
        reply(question, **given)


@pytest.mark.parametrize(
    ("question", "waiting", "blocking"),
    [
        (ASKED, True, True),
        (replace(ASKED, blocks_approval=False), True, False),
        (replace(ASKED, assumption="Up."), False, False),
        (reply(text="1"), False, False),
        (reply(text="Again", disposition="request-revision"), False, True),
    ],
)
def test_what_waits_and_what_blocks_approval(question, waiting, blocking):
    assert (waits(question), blocks_approval(question)) == (waiting, blocking)


def test_the_same_question_in_other_punctuation_is_not_a_new_one():
    assert (
        key_of(ASKED) == key_of(replace(ASKED, statement="how to round")) != key_of(replace(ASKED, statement="When?"))
    )


def test_a_run_closes_only_the_answers_that_it_used_and_the_doubts_that_were_its_own():
    ledger = [
        replace(reply(text="1"), id="used"),
        replace(reply(text="1"), id="unseen"),
        replace(reply(text="No", disposition="reject"), id="rejected"),
        replace(ASKED, id="dropped", stages=[1]),
        replace(ASKED, id="raised"),
        replace(ASKED, id="other-stage", stages=[2]),
        replace(ASKED, id="other-phase", task_type="other"),
    ]

    closed = closed_by_run(ledger, "phase", 1, taken_in={"used", "rejected"}, raised={"raised"})

    assert [(each.id, each.state) for each in closed] == [("used", "resolved"), ("dropped", "obsolete")]
    assert [each.id for each in closed_by_run(ledger, "phase", None, (), {"raised"})] == ["dropped", "other-stage"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"text": "3 and 1"}, "Do c; Do a"),
        ({"text": "1, 2,"}, "Do a; Do b"),
        ({"text": "1 but not 2"}, "1 but not 2"),
        ({"option": "c, a"}, "Do c; Do a"),
        ({"option": "c,a,a", "text": "Soon"}, "Do c; Do a. Soon"),
    ],
)
def test_every_pick_is_kept_where_a_question_takes_several(given, words):
    several = replace(ASKED, several=True, options=[Option(id=name, label=f"Do {name}") for name in "abc"])

    assert answer_in_words(reply(several, **given)) == words


def test_what_acts_outside_this_machine_cannot_be_relayed():
    asked = replace(ASKED, options=[Option(id="push", label="Push", in_person=True), Option(id="no", label="Neither")])

    with pytest.raises(Refused, match="A relayed answer cannot pick “Push”"):
        reply(asked, Channel.RELAYED, text="1")
    assert (reply(asked, text="1").answer.option, reply(asked, Channel.RELAYED, text="2").answer.option) == (
        "push",
        "no",
    )


def test_a_pick_without_words_is_recorded_by_its_label():
    assert reply(option="up").answer.text == "Round up"


@pytest.mark.parametrize(
    ("question", "fix"),
    [
        (ASKED, "Pick one of: up (Round up), risk (Leave it); or answer in words."),
        (replace(ASKED, needs_option=True), "Pick one of: up (Round up), risk (Leave it)."),
        (replace(ASKED, options=[]), "Answer in your own words."),
    ],
)
def test_a_wrong_pick_is_told_what_would_do(question, fix):
    with pytest.raises(Refused, match="“down” is not an option") as refusal:
        reply(question, option="down")
    assert refusal.value.fix == fix


def proposed(*labels, **fields):
    options = [{"label": label, "effect": f"It will be {label}."} for label in labels]
    return from_writer(ProposedQuestion(statement="Which?", options=options, **fields), ["F-001"])


@pytest.mark.parametrize(
    ("labels", "given", "words"),
    [
        (["3", "5", "1"], {"option": "3"}, "1"),
        (["3", "5", "1"], {"text": "3"}, "1"),
        (["3", "5", "1"], {"text": "5"}, "5"),
        (["C", "C++", "C#"], {"text": "c#"}, "C#"),
        (["15 s", "1.5 s"], {"text": "1.5s"}, "1.5 s"),
        (["total > 50", "total >= 50"], {"text": "`total >= 50`"}, "total >= 50"),
        *((labels, {"text": labels[1]}, labels[1]) for labels in (["a_b", "a-b"], ["id", "ID"], ["a", "a - "])),
        *(([label, "No"], {"text": own}, own) for label, own in [("a * b", "a / b"), ("a && b", "a || b")]),
        *(([label, "No"], {"text": own}, own) for label, own in [("a + b", "a - b"), ("../a", "./a"), ("a", "!a")]),
        (["snake_case", "snake-case"], {"text": "Snake case"}, "Snake case"),
        (["Round up", "No"], {"text": "round up!"}, "Round up"),
        (["None", "All"], {"text": "(#2)"}, "All"),
        *((["None", "All"], {"text": own}, own) for own in ("-1", "2%", "$2", ".2", "?")),
    ],
)
def test_an_answer_is_never_taken_for_an_option_that_only_looks_like_it(labels, given, words):
    assert answer_in_words(reply(proposed(*labels), **given)) == words


def test_a_writers_options_are_numbered_choices_and_the_first_is_recommended():
    assert proposed("red", "blue").options == [
        Option(id="1", label="red", effect="It will be red.", disposition="select", recommended=True),
        Option(id="2", label="blue", effect="It will be blue.", disposition="select"),
    ]


@pytest.mark.parametrize(
    ("labels", "fields", "expected"),
    [
        (["red"], {"finding_id": "F-001", "assumption": "Blue."}, ("F-001", True, None)),
        (["red"], {"finding_id": "F-009", "assumption": "Blue."}, ("lead-directed", False, "Blue.")),
        (["red", "blue"], {}, ("lead-directed", False, "red")),
        ([], {}, ("lead-directed", False, "The work does not depend on the answer.")),
    ],
)
def test_only_a_question_that_a_finding_raises_blocks_and_any_other_states_an_assumption(labels, fields, expected):
    question = proposed(*labels, **fields)

    assert (question.origin, question.blocks_approval, question.assumption) == expected


def test_a_reply_is_news_unless_it_repeats_the_answer_or_the_question_has_lapsed():
    questions = [ASKED, reply(option="risk"), reply(option="up"), replace(ASKED, state=QuestionState.OBSOLETE)]

    assert [says_nothing_new(each, UserReply(id="C-001", option="up")) for each in questions] == [
        False,
        False,
        True,
        True,
    ]
