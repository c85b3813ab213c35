import json

import pytest

from tests.support.reviews import reviewed

pytestmark = pytest.mark.slow

FILE = ".okstra/config.toml"


def at_the_base(world, text):
    world.git("checkout", "-q", "main")
    world.commit({FILE: text})
    world.git("checkout", "-q", "feature")
    world.git("rebase", "-q", "main")


def dry(world, *target):
    done = world.okstra("review", *target, "--dry-run")
    return " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize("state", ["untracked", "edited", "committed"])
@pytest.mark.parametrize("target", [(), ("feature",)])
def test_what_the_user_set_holds(world, reviewers, state, target):
    if state != "untracked":
        at_the_base(world, "max-calls = 50\n")
    world.okstra("config", "set", "max-calls", "1")
    if state == "committed":
        world.commit({})
    world.write({"cart.py": (world.root / "cart.py").read_text() + "# more\n"})

    assert "Ignored" not in world.okstra("review", *target, code=3).stdout
    assert len(reviewers.calls()) <= 1


@pytest.mark.parametrize("tracked", [False, True])
def test_an_edit_by_hand_that_is_no_part_of_the_change_holds_and_the_base_gives_the_rest(world, reviewers, tracked):
    at_the_base(world, 'fail-on = "high"\n')
    if not tracked:
        world.git("rm", "-q", FILE)
    world.commit({FILE: "convergence = false\n"} if tracked else {})
    world.write({FILE: "convergence = false\n" * tracked + 'workers = "beta"\n'})

    said = world.okstra("review", "feature", code=None)

    assert said.returncode in (4, 5)
    assert (len(reviewers.calls("analyse", "alpha")), len(reviewers.calls("analyse", "beta"))) == (0, 1)
    assert "Ignored the removal of `fail-on`" in said.stdout
    assert ("Ignored `convergence`" in said.stdout) == tracked


def test_a_change_that_alters_what_the_user_set_is_named_and_not_obeyed(world, reviewers):
    at_the_base(world, "")
    world.okstra("config", "set", "exclude", "docs/")
    world.write({FILE: 'exclude = ["*"]\n'})
    assert "Ignored `exclude`" in dry(world)
    world.commit({})
    assert "Ignored `exclude`" in dry(world, "feature")
    world.commit({FILE: "exclude = ["})
    assert "It is ignored" in dry(world, "feature")


def test_what_the_user_unset_is_gone(world, reviewers):
    at_the_base(world, 'fail-on = "high"\n')
    world.okstra("config", "unset", "fail-on")
    world.commit({})

    assert reviewed(world, "feature", code=0)["finalVerdict"]["verdictToken"] != "clean"


def test_resuming_takes_the_users_new_setting_and_names_the_changes(world, reviewers):
    world.commit({FILE: 'worktree-sync = ["private"]\n'})
    world.okstra("review", "feature", "--max-calls", 1, code=3)
    world.okstra("config", "set", "command-timeout", "77")

    resumed = world.okstra("resume", "--max-calls", 20)

    assert "Ignored `worktree-sync`" in resumed.stdout
    (amendments,) = world.root.rglob("amendments-*.jsonl")
    settings = json.loads(amendments.read_text())["settings"]
    assert (settings["command-timeout"], settings["worktree-sync"]) == (77, [])
