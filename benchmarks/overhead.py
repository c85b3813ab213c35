"""What okstra adds to its agents' own time, beside ai-jury and orkestra-runtime. Name rows to measure only those."""

import os
import platform
import sys
from statistics import median

from support.meter import measure
from support.tools import Floor, Jury, Okstra, Orkestra, Pace
from support.worlds import new_world

OKSTRA, FLOOR, JURY, ORKESTRA = TOOLS = Okstra(), Floor(), Jury(), Orkestra()
QUICK_REPEATS, REPEATS, PAIRS = 7, 3, 7


def installed(*tools):
    return [tool for tool in tools or TOOLS if tool.program.exists()]


def succeed(world, argv, **options):
    cost = measure(world, argv, **options)
    assert cost.code == 0, cost.output
    return cost


def show(label, figures, form):
    cells = (form.format(figures[tool]) if tool in figures else "-" for tool in TOOLS)
    print(f"{label:47}" + "".join(f"{cell:>11}" for cell in cells), flush=True)


def judge(label, figure, most):
    print(f"  {label}: {figure:.3f}, at most {most}: {'holds' if figure <= most else 'MISSED'}", flush=True)


def compare_cpu(label, world, commands, rival, most):
    """In turns, so that a busy moment slows all alike. The first turn warms the caches."""
    turns = [{tool: succeed(world, argv).all_cpu for tool, argv in commands.items()} for _ in range(1 + QUICK_REPEATS)]
    figures = {tool: 1000 * median(turn[tool] for turn in turns[1:]) for tool in commands}
    show(f"{label}, CPU", figures, "{:.0f} ms")
    if rival in figures:
        judge(f"of {rival.name}'s", figures[OKSTRA] / figures[rival], most)


def version():
    with new_world() as world:
        commands = {tool: [tool.program, "--version"] for tool in installed(OKSTRA, JURY, ORKESTRA)}
        compare_cpu("--version", world, commands, JURY, 0.7)


def status():
    with new_world() as world:
        pace, tools = Pace(world, 0), installed(ORKESTRA, OKSTRA)
        for tool in tools:
            succeed(world, tool.job(world, pace))
        compare_cpu("status after one run", world, {tool: [tool.program, "status"] for tool in tools}, ORKESTRA, 0.5)


def whole_run(tool, *, seconds=0, files=1, workers=3, memory=False):
    """Its cost, how many calls it made, and their critical path."""
    with new_world(files) as world:
        pace = Pace(world, seconds)
        argv = tool.job(world, pace, workers)
        os.sync()
        return succeed(world, argv, memory=memory), len(pace.starts()), pace.critical_path()


def calls():
    """Start-up varies by as much as 26 calls cost, so this takes many pairs of runs."""
    pairs = {tool: [small_and_large(tool) for _ in range(1 if tool is ORKESTRA else PAIRS)] for tool in installed()}
    show("A small run, own CPU", {tool: median(small for small, _ in pairs[tool]) for tool in pairs}, "{:.0f} ms")
    further = {tool: median(each for _, each in pairs[tool]) for tool in pairs}
    show("Each further call, own CPU", further, "{:.1f} ms")
    judge("milliseconds", further[OKSTRA], 15)


def small_and_large(tool):
    """The milliseconds of a run with three workers, and of each call that thirteen more add."""
    (small, few, _), (large, many, _) = whole_run(tool, workers=3), whole_run(tool, workers=16)
    return 1000 * small.own_cpu, 1000 * (large.own_cpu - small.own_cpu) / (many - few)


def wall():
    runs = {tool: whole_run(tool, seconds=5, files=5_000) for tool in installed()}
    show("Critical path, 5 s a call", {tool: path for tool, (_, _, path) in runs.items()}, "{} s")
    added = {tool: cost.seconds - path for tool, (cost, _, path) in runs.items()}
    show("Wall time added, first run, 5,000 files", added, "{:.2f} s")
    judge("seconds", added[OKSTRA], 2)


def second():
    with new_world(50_000) as world:
        pace = Pace(world, 0)
        jobs = {tool: tool.job(world, pace) for tool in (OKSTRA, FLOOR)}
        for argv in jobs.values():
            succeed(world, argv)
        ours, floor, gits = map(median, zip(*(second_turn(world, pace, jobs, n) for n in range(REPEATS)), strict=True))
        show("Second run, 50,000 files, until the first call", {OKSTRA: ours, FLOOR: floor}, "{:.2f} s")
        print(f"  a fresh `git worktree add` takes {gits:.2f} s", flush=True)


def second_turn(world, pace, jobs, number):
    ours = until_first_call(world, pace, [*jobs[OKSTRA], "--task-id", f"another-{number}"])
    floor = until_first_call(world, pace, jobs[FLOOR])
    return ours, floor, succeed(world, ["git", "worktree", "add", "--detach", world.folder / f"plain-{number}"]).seconds


def until_first_call(world, pace, argv):
    os.sync()
    started = succeed(world, argv).started
    return min(start for start in pace.starts() if start > started) - started


def memory():
    peaks = {tool: whole_run(tool, seconds=1, memory=True)[0].peaks for tool in installed()}
    show("Peak memory, own process", {tool: peak.own for tool, peak in peaks.items()}, "{:.0f} MiB")
    show("With three watchdogs", {OKSTRA: peaks[OKSTRA].together}, "{:.0f} MiB")
    judge("MiB", peaks[OKSTRA].together, 80)


ROWS = {row.__name__: row for row in (version, status, calls, wall, second, memory)}

if __name__ == "__main__":
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    for absent in (tool for tool in TOOLS if tool not in installed()):
        print(f"{absent.name} is not installed, and is left out. `make bench` installs it where it can.")
    show("", {tool: tool.name for tool in TOOLS}, "{}")
    for name in sys.argv[1:] or ROWS:
        ROWS[name]()
