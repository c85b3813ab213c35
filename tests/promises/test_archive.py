import pytest

from tests.promises.archive import ARCHIVES, unpack
from tests.promises.tour import PLAN
from tests.support.in_process import as_the_command, printed
from tests.support.scripted import finds, record_of

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("archive", sorted(ARCHIVES.iterdir()), ids=lambda path: path.name)
def test_a_project_that_any_version_left_opens_and_goes_on(inside, archive):
    agents = unpack(archive, inside)

    for task in ("finished", "waiting", "interrupted"):
        assert printed("status", task)["outcome"] == {"finished": "completed"}.get(task, task)
    assert "Weight is None" in as_the_command("report", "finished", "--format", "md").stdout
    assert "Mended by hand." in as_the_command("task-show", "finished").stdout
    assert "Approved plan 1, with option A." in as_the_command("task-show", "t").stdout
    as_the_command("plan-validate", PLAN)

    as_the_command("answer", "waiting", "C-001", "Nothing at all.")
    for task in ("interrupted", "waiting"):
        assert record_of(printed("resume", task))["finalVerdict"]["verdictToken"] == "cause-identified"
    assert "Since the last review: 2 still open." in as_the_command("review").stdout

    for name in ("alpha", "beta"):
        agents.script(name, analyse=finds())
    assert record_of(printed("next", "t"))["header"]["stage"] == 2
    assert printed("integrate-stages", "t")["merged"] == [1, 2]
