import pytest

from okstra.crosscheck.convergence.records import Classification, FinalState
from okstra.crosscheck.findings import CrossVerification, Finding, Standing, Statement
from okstra.model.errors import Failed, Paused, Refused
from okstra.model.words import Severity
from okstra.run.outcome import Conclusion, ending, ending_of, exit_code_of_all, precedence


def found(standing, severity="high", **more):
    kind = {"classification": Classification.CONTESTED, "unverified": False, "source_items": []}
    return Finding(finding_id="F-001", title="t", severity=severity, standing=standing, **kind, **more)


def exit_code(*findings, answered=2, state=FinalState.CONVERGED, waiting=False, fail_on=Severity.HIGH, **concluded):
    statements = [Statement(worker=str(number)) for number in range(answered)]
    verification = CrossVerification(findings=list(findings), statements=statements, final_state=state)
    conclusion = Conclusion(verdict="v", headline="h", verification=verification, **concluded)
    return ending(conclusion, fail_on, waiting=waiting).exit_code


@pytest.mark.parametrize(("standing", "code"), list(zip(Standing, (4, 4, 5, 5, 5, 0), strict=True)))
def test_only_a_refuted_finding_gets_through_the_gate(standing, code):
    assert exit_code(found(standing)) == exit_code(found(standing, "critical")) == code


def test_what_is_below_the_gate_dismissed_or_ungated_passes():
    confirmed = Standing.CONFIRMED

    assert exit_code(found(confirmed, "medium"), found(confirmed, dismissed="Fine")) == 0
    assert exit_code(found(confirmed), fail_on=None) == 0


def test_a_cross_check_that_did_not_finish_is_inconclusive():
    assert exit_code(answered=1) == exit_code(state=FinalState.ABORTED_NON_RESULT) == 5


def test_where_several_apply_waiting_beats_failure_which_beats_the_gate_which_beats_doubt():
    assert exit_code(answered=1, gate_failed=True, failed=True, waiting=True) == 3
    assert exit_code(answered=1, gate_failed=True, failed=True) == 1
    assert exit_code(answered=1, gate_failed=True) == 4


def test_a_phase_without_a_cross_check_is_not_inconclusive():
    assert ending(Conclusion(verdict="v", headline="h"), Severity.INFO, waiting=False) == ("completed", 0)


def test_exit_codes_have_a_fixed_precedence():
    assert sorted([0, 1, 2, 3, 4, 5, 130], key=precedence) == [2, 130, 3, 1, 4, 5, 0]


@pytest.mark.parametrize(
    ("codes", "gravest"),
    [
        ([], 0),
        ([0, 5], 5),
        ([5, 4], 4),
        ([4, 3], 3),
        ([3, 1], 1),
        ([1, 130], 130),
        ([2, 2], 2),
        ([2, 0], 1),
        ([2, 3], 1),
    ],
)
def test_a_batch_ends_as_its_gravest_run_and_is_refused_only_if_all_were(codes, gravest):
    assert exit_code_of_all(codes) == gravest


@pytest.mark.parametrize(
    ("error", "ended"), [(Failed, ("failed", 1)), (Refused, ("refused", 2)), (Paused, ("waiting", 3))]
)
def test_an_error_ends_a_run_in_its_own_way(error, ended):
    assert ending_of(error("A problem.", "A fix.")) == ended
