"""The tutorial's `console` blocks are typed into one shell, and must print what they show."""

import re
import subprocess

import pytest

from tests.docs.pages import blocks
from tests.support.world import OKSTRA


def steps():
    """Each command, and the lines shown under it."""
    typed = "".join(blocks("docs/tutorial.md", "console"))
    return [(step[0], step[1:]) for step in map(str.splitlines, re.split(r"(?m)^\$ ", typed)[1:])]


def pattern(lines):
    """The lines in order, with anything between them, however they are wrapped. `…` stands for anything."""
    pieces = [" ".join(piece.split()) for line in lines for piece in line.split("…")]
    return ".*?".join(map(re.escape, filter(None, pieces)))


@pytest.mark.slow
def test_the_tutorial_goes_as_it_is_told(world):
    world.provide("bwrap")
    (world.bin / "okstra").symlink_to(OKSTRA)
    script = "".join(f'{command}\necho "<ended $?>"\n' for command, _ in steps())

    printed = subprocess.check_output(
        ["bash", "-c", script], cwd=world.root, env=world.env, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT
    )

    ended = re.findall(r"(?s)(.*?)<ended (\d+)>", printed.decode())
    for (command, shown), (output, code) in zip(steps(), ended, strict=True):
        assert code == (command.partition("# exits ")[2] or "0"), f"{command}\n{output}"
        assert re.search(pattern(shown), " ".join(output.split())), f"{command}\n{output}"
