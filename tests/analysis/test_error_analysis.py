import pytest

from okstra.analysis.error_analysis import rules
from okstra.analysis.error_analysis.rules import ErrorAnalysisDraft
from okstra.crosscheck.convergence.records import Classification
from okstra.crosscheck.findings import Finding, Standing
from okstra.model.code import CommandResult
from okstra.model.words import Severity
from okstra.run.brief import parse_brief
from tests.support.scripted import FAILURE, cause, writes

BRIEF = parse_brief(f"# Gift cards\n\n{FAILURE}")
FINDINGS = [
    Finding(
        finding_id=name,
        title=name,
        severity=Severity.HIGH,
        classification=Classification.CONTESTED,
        unverified=False,
        standing=standing,
        source_items=[],
    )
    for name, standing in [("F-001", Standing.CONFIRMED), ("F-002", Standing.DISPUTED), ("F-003", Standing.REFUTED)]
]


def draft(**fields):
    return ErrorAnalysisDraft.model_validate(writes(**fields)["answer"])


@pytest.mark.parametrize(
    ("causes", "words"),
    [
        ([cause()], "rests on no finding"),
        ([cause("F-003")], "F-003, which was refuted"),
        ([cause("F-009")], "F-009, which does not exist"),
        ([cause("F-001", downstreamOf=["RC-9"])], "RC-9, which does not exist"),
        ([cause("F-001"), cause("F-002")], "RC-1 more than once"),
        ([cause("F-001", downstreamOf=["RC-2"]), cause("F-002", id="RC-2", downstreamOf=["RC-1"])], "circle"),
    ],
)
def test_a_defective_draft_is_told_what_is_wrong(causes, words):
    (defect,) = rules.defects(draft(causes=causes), FINDINGS)

    assert words in defect


def test_a_cause_is_no_stronger_than_its_weakest_finding():
    causes = [cause("F-001", "F-002"), cause("F-001", id="RC-2")]

    analysis = rules.analysis(draft(causes=causes), BRIEF, FINDINGS, None)

    assert [(each.id, each.standing, each.confidence) for each in analysis.causes] == [
        ("RC-2", "confirmed", "high"),
        ("RC-1", "disputed", "low"),
    ]


@pytest.mark.parametrize(("symptom", "kept"), [(FAILURE, FAILURE), ("Checkout is broken", "Gift cards")])
def test_the_symptom_is_always_in_the_reporters_words(symptom, kept):
    assert rules.analysis(draft(symptom=symptom), BRIEF, FINDINGS, None).symptom == kept


@pytest.mark.parametrize(
    ("exit_code", "unrelated", "status"),
    [
        (1, None, "reproduced"),
        (0, None, "not-reproduced"),
        (None, None, "blocked-before-repro"),
        (1, "A module is missing.", "blocked-before-repro"),
    ],
)
def test_only_a_command_that_ran_and_failed_reproduces(exit_code, unrelated, status):
    assert rules.reproduction(CommandResult(command="x", exit_code=exit_code), [], unrelated)[0] == status


def test_with_no_command_nothing_is_reproduced():
    assert rules.reproduction(None, FINDINGS, None)[0] == "blocked-before-repro"
