import os
import pty
import select

import pytest

from okstra.cli import asking
from okstra.model.questions import Question

QUESTION = Question(id="C-001", kind="k", statement="How to round?", origin="F-001")


@pytest.mark.parametrize(("patience", "heard"), [(-1, "half up"), (3600, "git status")])
def test_what_was_typed_during_a_long_wait_is_no_answer(monkeypatch, patience, heard):
    keyboard, screen = pty.openpty()
    os.write(keyboard, b"git status\n")
    select.select([screen], [], [])
    monkeypatch.setattr(asking, "_SECONDS_OF_TYPING_AHEAD", patience)
    monkeypatch.setattr(asking, "show_question", lambda _: os.write(keyboard, b"half up\n"))

    with os.fdopen(screen) as stdin, os.fdopen(keyboard):
        monkeypatch.setattr("sys.stdin", stdin)
        assert asking.TerminalUser().ask(QUESTION).text == heard
