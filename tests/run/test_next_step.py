import pytest

from okstra.model.words import Mending, RunOutcome
from okstra.run.status import next_step


def test_the_one_next_command_goes_by_precedence():
    state = {"open_questions": ["C-001"], "awaiting_approval": True, "resumable": True, "next_phase": "implementation"}
    commands = []
    for name in [*state, None]:
        commands.append(next_step("t", RunOutcome.FAILED, **state).command)
        state |= {name: None} if name else {}

    assert commands == [f"okstra {verb} t" for verb in ("answer", "approve", "resume", "next", "report")]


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
        ("inconclusive", {"resumable": False}, "report t", "in doubt"),
        ("completed", {"needs_attention": True}, "report t", "findings to act on"),
        ("completed", {}, "report t", "This is done."),
        ("completed", {"mending": Mending.DUE}, "fix", "in a copy"),
        ("completed", {"mending": Mending.DUE, "next_phase": "implementation-planning"}, "fix", "okstra next t"),
        ("completed", {"mending": Mending.DUE, "is_latest": False}, "fix --task-key t", "in a copy"),
        ("completed", {"mending": Mending.OPTIONAL}, "show", "only if you name it"),
        ("completed", {"mending": Mending.OPTIONAL, "next_phase": "implementation-planning"}, "next t", "Go on"),
        ("inconclusive", {"mending": Mending.DUE}, "resume t", "failed calls"),
        ("inconclusive", {"mending": Mending.READY, "resumable": False}, "fix --apply", "no new call"),
        ("completed", {"mending": Mending.READY, "fix_of": ["F-002"]}, "fix F-002 --apply", "no new call"),
        ("failed", {"mending": Mending.FAILED, "resumable": False}, "fix --fresh", "Try again"),
        ("completed", {"mending": Mending.APPLIED}, "review", "as they are now"),
    ],
)
def test_the_next_step_says_why(outcome, state, command, reason):
    step = next_step("t", outcome and RunOutcome(outcome), **state)

    assert step.command == f"okstra {command}"
    assert reason in step.reason


@pytest.mark.parametrize(
    ("phase", "outcome", "next_phase", "reason"),
    [
        ("question", "completed", None, "This is done."),
        ("requirements-discovery", "completed", "error-analysis", "Go on to error analysis."),
        ("error-analysis", "completed", "error-analysis", "Run error analysis again;"),
        ("implementation", "completed", "implementation", "Go on to the next stage."),
        ("implementation", "failed", "implementation", "Try the stage again,"),
    ],
)
def test_the_reason_tells_going_on_from_trying_again(phase, outcome, next_phase, reason):
    step = next_step("t", RunOutcome(outcome), phase=phase, next_phase=next_phase, resumable=False)
    assert step.reason.startswith(reason)
