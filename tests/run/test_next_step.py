import pytest

from okstra.model.words import Mending, RunOutcome, WorkStatus
from okstra.run.status import next_step, next_step_of, state_of
from okstra.store.catalog import LatestRun, Listing
from okstra.store.layout import Project


@pytest.mark.parametrize(
    ("outcome", "status", "next_phase", "state", "verb"),
    [
        ("completed", "in-progress", "implementation", ("ready for implementation", "neutral", False), "next"),
        ("completed", "in-progress", None, ("finished", "good", False), "report"),
        ("completed", "blocked", "implementation", ("blocked", "bad", False), "next"),
        ("interrupted", "done", "implementation", ("done", "good", False), "task-show"),
        ("interrupted", "in-progress", "implementation", ("interrupted", "warn", False), "resume"),
        ("waiting", "in-progress", "implementation", ("paused", "warn", True), "resume"),
    ],
)
def test_the_state_is_that_of_the_task_and_not_of_its_last_run(tmp_path, outcome, status, next_phase, state, verb):
    latest = LatestRun("error-analysis", 1, RunOutcome(outcome), "", "", outcome == "completed", 0, None, False, None)
    task = Project(tmp_path, "shop").task("general", "t")
    listing = Listing(task, "", WorkStatus(status), latest, next_phase, False, [], "")

    assert (state_of(listing), next_step_of(listing).verb) == (state, verb)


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
        ("completed", {"changes_asked": ["C-001"], "next_phase": "implementation"}, "revise t", "C-001"),
        ("completed", {"changes_asked": ["C-001"], "awaiting_approval": True}, "revise t", "C-001"),
        ("waiting", {"changes_asked": ["C-001"], "awaiting_approval": True, "phase": "implementation"}, "revise t", ""),
        ("completed", {"changes_asked": ["C-001"], "next_phase": "implementation-planning"}, "next t", "Go on"),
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
