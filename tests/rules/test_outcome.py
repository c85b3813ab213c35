import pytest

from okstra.model.answers import Severity
from okstra.model.convergence import Classification, FinalState
from okstra.model.findings import CrossVerification, Finding, Standing, Statement
from okstra.model.phase import Conclusion
from okstra.model.words import RunOutcome
from okstra.rules.next_step import next_step
from okstra.rules.outcome import ending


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


def test_the_one_next_command_goes_by_precedence():
    state = {"open_questions": ["C-001"], "awaiting_approval": True, "resumable": True, "next_phase": "implementation"}
    commands = []
    for name in [*state, None]:
        commands.append(next_step("t", RunOutcome.FAILED, **state).command)
        state |= {name: None} if name else {}

    assert commands == [f"okstra {verb} t" for verb in ("answer", "approve", "resume", "next", "status")]


@pytest.mark.parametrize(
    ("phase", "outcome", "next_phase", "reason"),
    [
        ("question", "completed", None, "No phase follows."),
        ("requirements-discovery", "completed", "error-analysis", "Go on to error analysis."),
        ("error-analysis", "completed", "error-analysis", "Run error analysis again;"),
        ("implementation", "completed", "implementation", "Go on to the next stage."),
        ("implementation", "failed", "implementation", "Try the stage again,"),
    ],
)
def test_the_reason_tells_going_on_from_trying_again(phase, outcome, next_phase, reason):
    step = next_step("t", RunOutcome(outcome), phase=phase, next_phase=next_phase, resumable=False)
    assert step.reason.startswith(reason)
