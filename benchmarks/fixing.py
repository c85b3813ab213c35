"""A fix from three verified patches in a large repository, beyond the time that the checks themselves take."""

import sys
import time

from support.worlds import new_world

from tests.support.fixing import RIGHT, WRONG, found, limit, shipping, states, tax
from tests.support.scripted import Agents, record_of


def timed(world, *args):
    started = time.perf_counter()
    result = world.json("fix", *args)
    return time.perf_counter() - started, result


def measure(files):
    with new_world(files) as world:
        world.provide("bwrap")
        agents = Agents(world)
        agents.add("alpha")
        agents.add("beta")
        world.commit({"cart.py": RIGHT})
        world.write({"cart.py": WRONG})
        found(world, agents, tax(), shipping(), limit())
        calls = len(agents.calls())
        fixing, result = timed(world)
        applying, _ = timed(world, "--apply")
        assert states(result) == ["proved-fixed"] * 3
        assert (len(agents.calls()), (world.root / "cart.py").read_text()) == (calls, RIGHT)
        checks = sum(each["check"]["durationMs"] for each in record_of(result)["fix"]["findings"]) / 1000
        print(f"{files:6} files: fix {fixing - checks:4.2f} s beyond its checks, then --apply {applying:4.2f} s")


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (5_000,)):
        measure(count)
