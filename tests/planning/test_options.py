import pytest

from okstra.crosscheck.findings import Finding
from okstra.model.errors import Refused
from okstra.planning.options import chosen_direction, rules
from okstra.planning.options.rules import SelectionDraft
from okstra.run.brief import parse_brief
from okstra.store.catalog import find_task
from okstra.store.project import project_at
from tests.support.phases import direction, directions, settled, verification
from tests.support.records import finding, vote
from tests.support.scripted import finds, record_of

RUN = ("run", "add discounts", "--task-id", "t", "--task-type", "implementation-option-selection")
ASIDE = {"findingId": "F-002", "reason": "It cannot work."}


def select(findings, *options, workers=("claude", "codex"), **fields):
    return rules.selection(
        SelectionDraft.model_validate(directions(*options, **fields)), verification(findings, workers)
    )


@pytest.mark.parametrize(
    ("draft", "brief", "words"),
    [
        (directions(direction()), "x", "must hold F-002 exactly once"),
        (directions(direction(), direction("F-002")), "x", "F-002 was refuted"),
        (directions(direction(), direction("F-009"), setAside=[ASIDE]), "x", "F-009, which does not exist"),
        (directions(direction(), setAside=[ASIDE | {"mergedInto": "F-002"}]), "x", "not among the options"),
        (directions(direction(mechanism="Stage 1: do it"), setAside=[ASIDE]), "x", "leave those to the plan"),
        (directions(direction(), setAside=[ASIDE]), "EB-001: it works", "coverage of F-001 must hold EB-001"),
    ],
)
def test_a_defective_draft_is_told_what_is_wrong(draft, brief, words):
    (defect,) = rules.defects(SelectionDraft.model_validate(draft), settled("confirmed", "refuted"), parse_brief(brief))

    assert words in defect


@pytest.mark.parametrize(
    ("standing", "flaw"),
    [
        ("disputed", {}),
        ("confirmed", {"safetyBlockers": ["It loses orders."]}),
        ("confirmed", {"coverage": [{"id": "EB-001", "state": "deferred", "explanation": "Later."}]}),
    ],
)
def test_no_score_makes_up_for_a_flaw(standing, flaw):
    selection = select(settled(standing, "confirmed"), direction("F-001", 5, **flaw), direction("F-002", 2))

    assert [(each.id, each.finding_id) for each in selection.options] == [("IO-001", "F-002"), ("IO-002", "F-001")]


def test_a_direction_that_was_not_upheld_is_never_recommended():
    assert select(settled("unverified"), direction(standing="confirmed")).recommended_option_id is None


def test_feasibility_is_each_designers_latest_usable_vote():
    votes = [
        vote("a"),
        vote("b", "disagree", basis="counter-evidence"),
        vote("b", "verification-error", round=2),
        vote("c", "disagree", basis="burden-not-met"),
        vote("c", "supplement", round=2),
    ]
    proposal = Finding.model_validate(finding(1, "disputed", by=["a"], votes=votes))

    (option,) = select([proposal], direction(), workers="abcd").options

    verdicts = [each.verdict for each in option.feasibility_votes]
    assert verdicts == ["proposed", "not-feasible", "feasible-with-caveat", "no-vote"]


def test_the_audit_accounts_for_every_proposal():
    findings = [Finding.model_validate(finding(1, by=["a", "b"])), *settled("refuted", "refuted", "confirmed")[1:]]
    variant = {"findingId": "F-003", "mergedInto": "F-001", "reason": "A variant."}

    audit = select(findings, direction(), setAside=[ASIDE, variant]).candidate_audit

    assert [(each.source, each.fate, each.option_id) for each in audit] == [
        ("a:1", "offered", "IO-001"),
        ("b:1", "merged", "IO-001"),
        ("claude:2", "rejected", None),
        ("claude:3", "merged", "IO-001"),
    ]


@pytest.fixture
def waiting(inside, pair, quickly):
    """The record of a run that waits for the user to pick."""
    pair.script("alpha", write={"answer": directions(direction("F-001", 2), direction("F-002", 4))})
    for name in ("alpha", "beta"):
        pair.script(name, analyse=finds("Use a table", "Use a rule"))
    return record_of(inside.json(*RUN, "--yes", code=3))


@pytest.mark.slow
def test_the_user_picks_and_a_later_phase_reads_the_choice(inside, pair, waiting):
    task, paid = find_task(project_at(None), "t"), len(pair.calls())
    assert pair.calls("vote"), "even what both proposed is attacked"
    with pytest.raises(Refused, match="okstra answer t"):
        chosen_direction(task)
    inside.okstra("answer", "t", "C-001", "the cheap one", code=2)

    inside.okstra("answer", "t", "C-001", "io-002")

    assert chosen_direction(task).finding_id == "F-001"
    record = record_of(inside.json("next", "--until", "implementation-option-selection"))
    assert record["implementationOptionSelection"]["selectedOptionId"] == "IO-002"
    assert record["clarificationItems"][0]["answer"]["disposition"] == "select"
    assert record["finalVerdict"]["nextPhase"] == "implementation-planning"
    assert len(pair.calls()) == paid


@pytest.mark.slow
def test_turning_all_down_leads_to_a_fresh_choice(inside, waiting):
    inside.okstra("answer", "t", "C-001", "none")

    assert record_of(inside.json("resume"))["finalVerdict"]["verdictToken"] == "no-direction"
    with pytest.raises(Refused, match="Look for other directions"):
        chosen_direction(find_task(project_at(None), "t"))
    assert [each["id"] for each in record_of(inside.json("next", code=3))["clarificationItems"]] == ["C-002"]
