"""An unchanged review in 5,000 files; and two reviews of ever more findings, whose code moves down in between."""

import resource
import sys
import time
from statistics import median

from support.worlds import new_world

from tests.support.scripted import CART, Agents, finding, finds, record_of

# As many as one answer may hold. The lines are so long that each file is a part of the diff, with a call of its own.
FINDINGS_A_FILE = 2_000
PADDING = "#" * 50


def cpu_of_children():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed_review(world, agents, count, first_line):
    steps = [finds()]
    for start in range(0, count, FINDINGS_A_FILE):
        path, rows = f"rows{start}.py", range(start, min(start + FINDINGS_A_FILE, count))
        lines = [f"row_{row} = read({row})  {PADDING}" for row in rows]
        world.write({path: "\n" * (first_line - 1) + "\n".join(lines) + "\n"})
        places = ({"path": path, "line": number, "quote": line} for number, line in enumerate(lines, first_line))
        found = (finding(f"Row {row} is not checked", evidence=[at]) for row, at in zip(rows, places, strict=True))
        steps.append(finds(*found) | {"when": f"+{lines[0]}\n"})
    agents.script("alpha", analyse=steps)
    started = cpu_of_children()
    result = world.json("review", "--quick", "--workers", "alpha", code=None)
    return cpu_of_children() - started, record_of(result)["finalVerdict"]["headline"]


def measure(count):
    with new_world() as world:
        agents = Agents(world)
        agents.add("alpha")
        first, _ = timed_review(world, agents, count, first_line=1)
        second, headline = timed_review(world, agents, count, first_line=2)
        assert f"review: {count} still open." in headline, headline
        print(f"{count:6} findings: first review {first:5.1f} s of CPU, second {second:5.1f} s")


def unchanged(files=5_000, most=2):
    with new_world(files) as world:
        agents = Agents(world)
        for name in ("alpha", "beta"):
            agents.add(name)
        world.write({"cart.py": CART + "RATE = 2\n"})
        world.okstra("review")
        paid, costs = len(agents.calls()), []
        for _ in range(3):
            started, cpu = time.perf_counter(), cpu_of_children()
            world.okstra("review", "--fail-on", "high", code=4)
            costs.append((time.perf_counter() - started, cpu_of_children() - cpu))
        assert len(agents.calls()) == paid
        seconds, cpu = map(median, zip(*costs, strict=True))
        verdict = "holds" if seconds <= most else "MISSED"
        print(
            f"An unchanged review in {files:,} files: {seconds:.2f} s ({cpu:.2f} s of CPU), at most {most}: {verdict}"
        )


if __name__ == "__main__":
    unchanged()
    for count in map(int, sys.argv[1:] or (200, 1_000)):
        measure(count)
