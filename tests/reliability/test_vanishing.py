"""The project's `.okstra/`, or the whole project, goes away under a run."""

import pytest

from tests.support.building import GOOD, TAG, approve_plan, codes, files_on, go_on, verdict
from tests.support.scripted import USUAL, finds

pytestmark = pytest.mark.slow


def at_that_moment(team, call, shell):
    if call == "implement":
        team.script("coder", implement=[codes(f"{GOOD}; {shell}"), codes(GOOD)])
    else:
        team.script("alpha", analyse=finds() | {"shell": shell})


@pytest.mark.parametrize("call", ["implement", "analyse"])
def test_git_clean_stops_the_run_with_one_message_and_the_task_can_be_begun_again(world, team, call):
    world.commit({".okstra/glossary.md": "Cart\n"})
    approve_plan(world, team)
    at_that_moment(team, call, f"git -C {world.root} clean -fdxq")

    done = world.okstra("next", "t", code=1)

    said = " ".join((done.stdout + done.stderr).split())
    assert (said.count("`git clean -x` does that"), "okstra resume" in said, "None" in said) == (1, False, False)
    assert [path.name for path in (world.root / ".okstra").iterdir()] == ["glossary.md"]
    world.okstra("task-list")
    team.script("alpha", analyse=USUAL["analyse"])
    approve_plan(world, team)
    assert verdict(go_on(world, "--until", "final-verification")) == "accepted"


@pytest.mark.parametrize("call", ["implement", "analyse"])
def test_a_project_that_is_moved_leaves_nothing_behind_and_resumes_at_its_new_place(world, team, call):
    approve_plan(world, team)
    old, new = world.root, world.folder / "moved"
    at_that_moment(team, call, f"mv {old} {new}")

    with world.start("next", "t") as process:
        said = " ".join("".join(process.communicate()).split())

    assert (process.returncode, said.count("was moved or deleted"), old.exists()) == (1, 1, False), said
    world.root = new
    world.okstra("resume", "t")
    assert (files_on(world, TAG), len(team.calls("implement"))) == (["cart.py", "part1.py"], 1)
    assert verdict(go_on(world)) == "accepted"
