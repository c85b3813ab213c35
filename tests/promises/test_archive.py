import pytest

from tests.promises.archive import ARCHIVES, CURRENT, unpack
from tests.promises.tour import PLAN
from tests.support.in_process import as_the_command, printed
from tests.support.scripted import finds, record_of

pytestmark = pytest.mark.slow

PROMPTS_CHANGED = (
    "A prompt or an answer's schema has changed, so an unfinished run pays again. If that is meant, run "
    "`make promises`; raise the version first if this one was released."
)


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
    if archive == CURRENT:
        # One writer was killed before it answered, and the other has the user's answer to take in.
        assert [call.call for call in agents.calls()] == ["write", "write"], PROMPTS_CHANGED
        as_the_command("run-audit", "interrupted")
    assert "Since the last review: 2 still open." in as_the_command("review").stdout

    for name in ("alpha", "beta"):
        agents.script(name, analyse=finds())
    assert record_of(printed("next", "t"))["header"]["stage"] == 2
    assert printed("integrate-stages", "t")["merged"] == [1, 2]
