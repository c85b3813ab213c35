import sys

import pytest

from okstra.cli.output import complain

PROBLEM = "The writer failed, so there is no report."
FIX = "To run a phase: okstra run --task-key shop:general:t --task-type PHASE"


@pytest.mark.parametrize(
    ("at_a_terminal", "lines"),
    [
        (False, [f"okstra: {PROBLEM}", FIX]),
        (
            True,
            ["okstra: The writer failed, so there is", "no report.", "To run a phase:", f" {FIX.partition(':')[2]}"],
        ),
    ],
)
def test_an_error_is_folded_only_at_a_terminal_and_never_inside_its_command(capsys, monkeypatch, at_a_terminal, lines):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: at_a_terminal)

    complain(PROBLEM, FIX)

    assert capsys.readouterr().err.splitlines() == lines
