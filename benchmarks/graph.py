"""Whole reviews of small commits in Django: the one that first builds the graph, then with it and without in turn.

It downloads Django's source once, into `.tools`. To use a copy of your own: graph.py django-5.2.20.tar.gz
"""

import subprocess
import sys
import tarfile
from pathlib import Path

from support import CHECKOUT
from support.meter import measure
from support.worlds import new_world

from tests.support.scripted import Agents, finds
from tests.support.world import OKSTRA

VERSION = "5.2.20"
EDITED, LINE = "django/utils/text.py", "    value = str(value)\n    if allow_unicode:\n"
IN_TURN = [("small commit", "--graph"), ("no graph", "--no-graph")]


def download():
    archive = CHECKOUT / f".tools/django-{VERSION}.tar.gz"
    if not archive.exists():
        pip = [CHECKOUT / ".tools/uv/bin/pip", "download", "-q", "--no-deps", "--no-binary", "django"]
        subprocess.run([*pip, "--dest", archive.parent, f"django=={VERSION}"], check=True)
    return archive


def review(world, label, flag):
    """Commit a new line in `slugify`, and review that commit with agents who answer at once."""
    text = (world.root / EDITED).read_text()
    world.commit({EDITED: text.replace(LINE, f"    value = value or {label!r}\n{LINE}")})
    cost = measure(world, [OKSTRA, "review", "HEAD~1..HEAD", "--no-prove", flag])
    assert cost.code == 0, cost.output
    assert ("gives hints on 1 symbol" in cost.output) == (flag == "--graph"), cost.output
    return cost


def main(archive):
    with new_world() as world, tarfile.open(archive) as source:
        members = (each for each in source if each.isfile())
        world.commit({each.name.partition("/")[2]: source.extractfile(each).read() for each in members})
        agents = Agents(world)
        for name in ("alpha", "beta"):
            agents.add(name, analyse=finds())
        review(world, "warming up", "--no-graph")
        for number, (label, flag) in enumerate([("first build", "--graph"), *IN_TURN * 3]):
            cost = review(world, f"commit {number}", flag)
            print(f"{label:14} {cost.seconds:6.1f} s  {cost.all_cpu:6.1f} s of CPU", flush=True)
        entries = list(world.okstra_home.glob("graph-cache/*/*/*"))
        print(f"The cache holds {len(entries):,} files, {sum(each.stat().st_size for each in entries) / 1e6:.0f} MB.")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else download())
