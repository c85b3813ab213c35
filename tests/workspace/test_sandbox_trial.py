"""The trial of the sandbox, against real bubblewrap and against wrappers that spoil it in one way each."""

import os
import re
import sys

import pytest

from okstra.workspace import sandbox_trial
from okstra.workspace.environment import CommandSite
from okstra.workspace.sandbox import Sandbox
from okstra.workspace.sandbox_trial import remedy, sandbox_problem
from tests.support.world import outside_program

pytestmark = pytest.mark.slow

SPOILER = """#!{python}
import os, sys
words, copy = sys.argv[1:], os.getcwd()
folder, end = os.path.dirname(copy), words.index("--")
os.execv({bwrap!r}, ["bwrap", *words[:end], *f{extra!r}.split(), *words[end:]])
"""


def as_bwrap(world, script):
    world.write({world.bin / "bwrap": script})
    (world.bin / "bwrap").chmod(0o755)


def test_a_sound_sandbox_passes_is_tried_once_and_leaves_nothing(inside):
    as_bwrap(inside, f'#!/bin/sh\necho >> {inside.folder}/starts\nexec {outside_program("bwrap")} "$@"')
    assert (sandbox_problem(), sandbox_problem()) == (None, None)
    assert (inside.folder / "starts").read_text() == "\n"
    assert os.listdir(inside.home) == [".okstra"]  # noqa: PTH208


@pytest.mark.parametrize(
    ("extra", "fault"),
    [
        ("--tmpfs {copy}", "keeps a command from reading its copy"),
        ("--remount-ro {copy}", "keeps a command from writing in its copy"),
        ("--tmpfs {folder}/checkout", "keeps git from working (fatal: "),
        ("--remount-ro /dev/shm", "keeps Python's multiprocessing from working (OSError"),
        ("--ro-bind HOME HOME", "lets a command read the home folder"),
        ("--ro-bind {folder}/checkout {folder}/checkout", "lets a command read the checkout"),
    ],
)
def test_a_sandbox_that_starts_but_does_its_job_badly_fails(inside, extra, fault):
    extra = extra.replace("HOME", str(inside.home))
    as_bwrap(inside, SPOILER.format(python=sys.executable, bwrap=outside_program("bwrap"), extra=extra))
    assert fault in sandbox_problem().problem


def test_so_does_one_that_lets_a_command_write_outside(inside):
    keep = "--ro-bind {folder}/checkout/.git/%s {folder}/checkout/.git/%s"
    history = " ".join(keep % (name, name) for name in ("objects", "refs", "HEAD", "worktrees"))
    extra = f"--bind {{folder}} {{folder}} --tmpfs {{folder}}/checkout {history}"
    as_bwrap(inside, SPOILER.format(python=sys.executable, bwrap=outside_program("bwrap"), extra=extra))
    assert "lets a command write outside its copy" in sandbox_problem().problem


def test_a_sandbox_that_was_mended_passes_in_the_same_process(inside):
    as_bwrap(inside, "#!/bin/sh\nexit 1\n")
    assert sandbox_problem()
    as_bwrap(inside, f'#!/bin/sh\nexec {outside_program("bwrap")} "$@"')
    assert sandbox_problem() is None


def test_a_sandbox_that_runs_nothing_fails(inside):
    as_bwrap(inside, "#!/bin/sh\n")
    assert "bwrap does not work here" in sandbox_problem().problem


@pytest.mark.parametrize(
    ("settings", "container", "complaint", "advice"),
    [
        ({"user/max_user_namespaces": "0"}, True, "", "user.max_user_namespaces=15000"),
        ({"kernel/unprivileged_userns_clone": "0"}, False, "", "unprivileged_userns_clone=1"),
        ({"kernel/apparmor_restrict_unprivileged_userns": "1"}, False, "", "restrict_unprivileged_userns=0"),
        ({}, True, "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", "AppArmor"),
        ({"kernel/apparmor_restrict_unprivileged_userns": "1"}, True, "bwrap: No permissions", "seccomp=unconfined"),
        ({"kernel/apparmor_restrict_unprivileged_userns": "0"}, False, "bwrap: Unknown option", None),
    ],
)
def test_the_remedy_fits_the_machine(world, monkeypatch, settings, container, complaint, advice):
    world.write({name: f"{value}\n" for name, value in settings.items()})
    monkeypatch.setattr(sandbox_trial, "_KERNEL_SETTINGS", world.root)
    monkeypatch.setattr(sandbox_trial, "_CONTAINER_MARKS", [world.root] * container)
    assert advice in remedy(complaint) if advice else remedy(complaint) is None


def test_the_macos_profile_opens_the_copy_after_it_hides_the_home_and_by_the_same_operation(inside, monkeypatch):
    inside.commit({})
    copy = inside.okstra_home / "copy"
    monkeypatch.setattr(sys, "platform", "darwin")
    (_, _, profile), _ = Sandbox().confine([], CommandSite(copy, copy, inside.root), os.environ, inside.folder / "tmp")

    def last_rule_for(path):
        rules = [rule for rule in profile.splitlines() if re.match(r"\(\w+ file-read\*", rule)]
        return [rule for rule in rules if any(map(path.is_relative_to, re.findall('subpath "(.*?)"', rule)))][-1]

    assert "file-read-data" not in profile
    assert profile.count("(") == profile.count(")")
    for shown in (copy / "cart.py", inside.root / ".git/objects/x"):
        assert last_rule_for(shown).startswith("(allow")
    for hidden in (inside.home / ".ssh", inside.root / ".git/config"):
        assert last_rule_for(hidden).startswith("(deny file-read* (with errno ENOENT)")
