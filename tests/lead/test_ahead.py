import asyncio
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from okstra.lead import ahead
from okstra.model.errors import Refused
from okstra.phases import load_phase
from okstra.report.html import code

PROFILE = load_phase("error-analysis").profile


@pytest.fixture
def loaded(monkeypatch):
    names = []
    monkeypatch.setattr(ahead, "_SECONDS_UNTIL_AGENTS_WORK", 0)
    monkeypatch.setattr(code, "_lexer", names.append)
    return names


async def work_on(paths):
    worktree = SimpleNamespace(settle=lambda: None)
    with ahead.loading_later_steps(
        SimpleNamespace(profile=PROFILE, worktree=worktree, code=SimpleNamespace(paths=paths))
    ):
        await asyncio.sleep(0.01)


def refuse():
    raise Refused("The code is not on this machine.")


def test_the_commonest_language_is_loaded_while_the_agents_work(loaded):
    asyncio.run(work_on(lambda: ["README.md", "v1.2/a.go", "b.GO"]))
    assert loaded == ["go"]


def test_code_that_cannot_be_listed_prints_no_traceback(loaded, caplog):
    asyncio.run(work_on(refuse))
    assert not loaded and not caplog.records


def test_a_worktree_made_beside_the_loading_is_released_even_if_that_is_interrupted(monkeypatch):
    steps = []

    @contextmanager
    def checking_out():
        steps.append("made")
        try:
            yield
        finally:
            steps.append("released")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(ahead, "load_templates", interrupt)
    with pytest.raises(KeyboardInterrupt), ahead.loading_the_first_step(PROFILE, checking_out()):
        steps.append("used")
    assert steps == ["made", "released"]


def test_a_refusal_to_make_the_worktree_reaches_the_run():
    @contextmanager
    def checking_out():
        yield refuse()

    with pytest.raises(Refused, match="not on this machine"), ahead.loading_the_first_step(PROFILE, checking_out()):
        pass
