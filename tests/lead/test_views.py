import asyncio

import pytest

from okstra.lead import views
from okstra.model.errors import Refused
from okstra.report.html import code


class Listed:
    def __init__(self, *paths):
        self._paths = paths

    def paths(self):
        if not self._paths:
            raise Refused("The code is not on this machine.")
        return self._paths


@pytest.fixture
def loaded(monkeypatch):
    names = []
    monkeypatch.setattr(views, "_SECONDS_UNTIL_AGENTS_WORK", 0)
    monkeypatch.setattr(code, "_lexer", names.append)
    return names


async def work_on(files):
    with views.loading_ahead(files):
        await asyncio.sleep(0.01)


def test_the_commonest_language_is_loaded_while_the_agents_work(loaded):
    asyncio.run(work_on(Listed("README.md", "v1.2/a.go", "b.GO")))
    assert loaded == ["go"]


def test_code_that_cannot_be_listed_prints_no_traceback(loaded, caplog):
    asyncio.run(work_on(Listed()))
    assert not loaded and not caplog.records
