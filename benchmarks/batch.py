"""Whether a batch of ten times the briefs costs ten times the time, and no more memory. Argument: the smaller size."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

import tomlkit

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.scripted import CART, FAILURE, finds
from tests.support.world import World

BATCH = ("batch", "briefs", "--task-type", "error-analysis", "--quick", "--no-convergence", "--grouping", "local")
MAXRSS_A_MIB = 1 << (20 if sys.platform == "darwin" else 10)


def with_briefs(folder, count):
    """Two agents that answer at once, so that nearly all the time is okstra's."""
    world = World(folder)
    world.commit({"cart.py": CART})
    world.write({f"briefs/shop-{n:04}.md": f"# Failure\n\n{FAILURE}, in shop {n}.\n" for n in range(count)})
    agent = {"command": ["echo", json.dumps(finds("Weight is None")["answer"])], "read_only": True}
    world.configure(tomlkit.dumps({"providers": {"alpha": agent, "beta": agent}}))
    return world


def measure(world):
    """Seconds on the clock and of CPU, git's included, and the peak memory of the largest process."""
    started = time.monotonic()
    with (world.folder / "out").open("w") as out:
        batch = world.start(*BATCH, stdout=out, stderr=out)
        _, status, usage = os.wait4(batch.pid, 0)
    assert status == 0, (world.folder / "out").read_text()[-2000:]
    return time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / MAXRSS_A_MIB


def show(what, figures):
    print("{:22} {:7.1f} s  {:7.1f} s of CPU  {:5.0f} MiB".format(what, *figures), flush=True)


def first_time(count):
    with tempfile.TemporaryDirectory() as folder:
        world = with_briefs(Path(folder).resolve(), count)
        figures = measure(world)
        show(f"{count:,} briefs", figures)
        show("  again, all skipped", measure(world))
    return figures


def main(fewer):
    """A machine's speed drifts over minutes, so the small batch runs both before and after the large one."""
    before, large, after = map(first_time, (fewer, 10 * fewer, fewer))
    ratios = [more / mean(less) for more, *less in zip(large, before, after, strict=True)]
    print("Ten times the briefs: {:.1f} times the time, {:.1f} the CPU, {:.2f} the memory".format(*ratios))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
