import pytest

from tests.promises.archive import ARCHIVES, CURRENT, unpack
from tests.promises.surface import PLAN
from tests.support.scripted import record_of

pytestmark = pytest.mark.slow

PROMPTS_CHANGED = (
    "A prompt or an answer's schema has changed, so an unfinished run pays again. If that is meant, run "
    "`make promises`; raise the version first if this one was released."
)


def finish(world):
    world.okstra("answer", "waiting", "C-001", "Nothing at all.")
    return [record_of(world.json("resume", task)) for task in ("interrupted", "waiting")]


@pytest.mark.parametrize("archive", sorted(ARCHIVES.iterdir()), ids=lambda path: path.name)
def test_a_project_that_any_version_left_opens_and_goes_on(world, archive):
    unpack(archive, world)

    for task in ("finished", "waiting", "interrupted"):
        assert world.json("status", task)["outcome"] == {"finished": "completed"}.get(task, task)
    assert "Weight is None" in world.okstra("report", "finished", "--format", "md").stdout
    assert "Mended by hand." in world.okstra("task-show", "finished").stdout
    world.okstra("plan-validate", PLAN)
    for record in finish(world):
        assert record["finalVerdict"]["verdictToken"] == "cause-identified"
    assert "Since the last review: 2 still open." in world.okstra("review").stdout


def test_resuming_what_this_version_left_repeats_no_paid_call(world):
    agents = unpack(CURRENT, world)

    finish(world)

    # One writer was killed before it answered, and the other has the user's answer to take in.
    assert [call.call for call in agents.calls()] == ["write", "write"], PROMPTS_CHANGED
    world.okstra("run-audit")
