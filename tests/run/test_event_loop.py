"""No run waits for a program on the event loop's thread, where it would hold up every other call."""

import asyncio
import sys
import traceback
from pathlib import Path

import pytest

import okstra
from okstra.workspace.git.repository import find_repository
from tests.support.building import approve_plan, go_on, verdict
from tests.support.plans import stage
from tests.support.scripted import FAILURE

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]

_PACKAGE = Path(okstra.__file__).parent
_watchers = []


def _on_audit_event(event, args):
    if event != "subprocess.Popen" or not _watchers or asyncio._get_running_loop() is None:
        return
    stack = traceback.extract_stack()
    if any(frame.name == "run_process" for frame in stack):  # it starts a program, and awaits its end
        return
    own = [frame for frame in stack if Path(frame.filename).is_relative_to(_PACKAGE)]
    _watchers[-1].add(" > ".join(f"{Path(frame.filename).stem}.{frame.name}" for frame in own))


sys.addaudithook(_on_audit_event)  # It cannot be removed, so it does nothing outside these tests.


@pytest.fixture
def blocking():
    """The call chains that have started a program on the thread of a running event loop."""
    _watchers.append(set())
    yield _watchers[-1]
    _watchers.pop()


def test_git_on_the_loop_is_noticed_and_git_in_a_thread_is_not(world, pair, blocking):
    repository = find_repository(world.root)

    async def on_the_loop():
        repository.resolve(None)

    asyncio.run(asyncio.to_thread(repository.resolve, None))
    assert not blocking
    asyncio.run(on_the_loop())
    assert blocking


def test_a_review_never_blocks(world, pair, blocking):
    world.write({"cart.py": (world.root / "cart.py").read_text() + "# More.\n"})
    world.okstra("review", "--quick")
    assert pair.calls("analyse")
    assert not blocking, "\n".join(blocking)


def test_an_error_analysis_that_reproduces_never_blocks(world, pair, blocking):
    world.okstra("run", FAILURE, "--repro", "exit 1")
    assert pair.calls("write")
    assert not blocking, "\n".join(blocking)


def test_a_batch_never_blocks(world, pair, blocking):
    world.write({f"briefs/{name}.md": f"# Failure in {name}\n\n{FAILURE}.\n" for name in ("east", "west")})
    world.okstra("batch", "briefs", "--task-type", "error-analysis")
    assert len(pair.calls("write")) == 2
    assert not blocking, "\n".join(blocking)


def test_a_plan_its_stages_side_by_side_and_their_verification_never_block(world, team, blocking):
    approve_plan(world, team, stage(1), stage(2), stage(3, 1, 2))
    assert go_on(world, "--stage", "all")["header"]["stage"] == 3
    assert verdict(go_on(world)) == "accepted"
    assert not blocking, "\n".join(blocking)
