"""The guides' `console` blocks are typed into a shell, and must print what they show."""

import re
import subprocess

import pytest

from tests.docs.pages import PAGES, blocks
from tests.support.world import OKSTRA

# The pages that share one demo, and so one shell, in the order in which they are typed.
WALKS = {
    "review": ["README.md", *(f"docs/{name}.md" for name in ("review", "ci", "agents", "fix", "settings", "security"))],
    "failure": ["docs/failure.md"],
    "feature": ["docs/feature.md"],
}


def steps(pages):
    """Each command, and the lines shown under it. A command that the next page repeats is typed once."""
    typed = "".join(block for page in pages for block in blocks(page, "console"))
    found = []
    for command, *shown in map(str.splitlines, re.split(r"(?m)^\$ ", typed)[1:]):
        if found and found[-1][0] == command:
            found[-1][1].append(shown)
        else:
            found.append((command, [shown]))
    return found


def pattern(lines):
    """The lines in order, with anything between them, however they are wrapped. `…` stands for anything."""
    pieces = [" ".join(piece.split()) for line in lines for piece in line.split("…")]
    return ".*?".join(map(re.escape, filter(None, pieces)))


def test_every_page_that_shows_output_is_walked():
    assert {page for page in PAGES if blocks(page, "console")} == {page for pages in WALKS.values() for page in pages}


@pytest.mark.slow
@pytest.mark.parametrize("walk", WALKS)
def test_the_guides_go_as_they_are_told(world, walk):
    world.provide("bwrap")
    (world.bin / "okstra").symlink_to(OKSTRA)
    typed = steps(WALKS[walk])
    script = "".join(f'{command}\necho "<ended $?>"\n' for command, _ in typed)

    printed = subprocess.check_output(
        ["bash", "-c", script], cwd=world.root, env=world.env, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT
    )

    ended = re.findall(r"(?s)(.*?)<ended (\d+)>", printed.decode())
    for (command, excerpts), (output, code) in zip(typed, ended, strict=True):
        assert code == (command.partition("# exits ")[2] or "0"), f"{command}\n{output}"
        for shown in excerpts:
            assert re.search(pattern(shown), " ".join(output.split())), f"{command}\n{output}"
