"""A first and a second review with ever more findings in one file, which has moved down a line in between."""

import resource
import sys

from support.worlds import new_world

from tests.support.scripted import Agents, finding, finds, record_of


def cpu_of_children():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed_review(world, agents, lines, first_line):
    places = ({"path": "big.py", "line": number, "quote": line} for number, line in enumerate(lines, first_line))
    found = finds(*(finding(f"Row {n} is not checked", evidence=[place]) for n, place in enumerate(places)))
    agents.script("alpha", analyse=[finds(), found | {"when": f"+{lines[0]}\n"}])
    world.write({"big.py": "\n" * (first_line - 1) + "\n".join(lines) + "\n"})
    started = cpu_of_children()
    result = world.json("review", "--quick", code=None)
    return cpu_of_children() - started, record_of(result)["finalVerdict"]["headline"]


def measure(count):
    with new_world() as world:
        agents = Agents(world)
        agents.add("alpha")
        lines = [f"row_{number} = read({number})" for number in range(count)]
        first, _ = timed_review(world, agents, lines, 1)
        second, headline = timed_review(world, agents, lines, 2)
        assert f"{count} still open" in headline, headline
        print(f"{count:6} findings: first review {first:5.1f} s of CPU, second {second:5.1f} s")


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (200, 2_000, 20_000)):
        measure(count)
