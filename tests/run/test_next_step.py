import pytest

from okstra.model.words import RunOutcome
from okstra.run.status import next_step


def test_the_one_next_command_goes_by_precedence():
    state = {"open_questions": ["C-001"], "awaiting_approval": True, "resumable": True, "next_phase": "implementation"}
    commands = []
    for name in [*state, None]:
        commands.append(next_step("t", RunOutcome.FAILED, **state).command)
        state |= {name: None} if name else {}

    assert commands == [f"okstra {verb} t" for verb in ("answer", "approve", "resume", "next", "status")]


@pytest.mark.parametrize(
    ("outcome", "state", "command", "reason"),
    [
        (None, {}, "next t", "Go on to the first phase."),
        ("completed", {"next_phase": "final-verification"}, "next t", "Go on to final verification."),
        ("running", {"open_questions": ["C-001"]}, "status t", "under way"),
        ("waiting", {"open_questions": ["C-001", "C-002"]}, "answer t", "C-001, C-002"),
        ("waiting", {"limit_resets": True}, "resume t --wait", "where the run stopped"),
        ("interrupted", {}, "resume t", "where the run stopped"),
        ("inconclusive", {}, "resume t", "failed calls"),
        ("inconclusive", {"resumable": False}, "status t", "in doubt"),
        ("completed", {"needs_attention": True}, "status t", "findings to act on"),
        ("completed", {}, "status t", "No phase follows."),
    ],
)
def test_the_next_step_says_why(outcome, state, command, reason):
    step = next_step("t", outcome and RunOutcome(outcome), **state)

    assert step.command == f"okstra {command}"
    assert reason in step.reason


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
