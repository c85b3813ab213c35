"""What calls cost okstra itself: CPU for each, memory, large answers, floods of output, and the limits."""

import asyncio
import json
import os
import resource
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from okstra.lead.progress import Progress
from tests.support.calls import Desk
from tests.support.scripted import CART, FAILURE, Agents, finding, finds
from tests.support.world import World

MIB = 1 << 20
ANSWER = json.dumps(finds("Weight is None")["answer"])
ALONE = ["--quick", "--no-convergence", "--workers", "alpha,beta"]


@contextmanager
def new_world():
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder).resolve())
        world.provide("yes")
        world.commit({"cart.py": CART})
        yield world


def watchdogs_of(process):
    return [child for child in process.children() if "watchdog" in " ".join(child.cmdline())]


def cpu_of(processes):
    return sum(times.user + times.system for times in (process.cpu_times() for process in processes))


def measure(world, *args):
    """A whole run under a 1 GiB cap on memory. The CPU is okstra's own; the memory is sampled every 20 ms."""
    cap = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))}
    started, peaks = time.monotonic(), [0, 0, 0]
    with (world.folder / "out").open("w") as out, world.start(*args, stdout=out, stderr=out, **cap) as run:
        okstra = psutil.Process(run.pid)
        while okstra.status() != psutil.STATUS_ZOMBIE:
            with suppress(psutil.Error):
                sizes = [each.memory_full_info() for each in [okstra, *watchdogs_of(okstra)]]
                sample = sizes[0].rss, sum(size.rss for size in sizes), sum(size.pss for size in sizes)
                peaks = list(map(max, peaks, sample))
            time.sleep(0.02)
        cpu, seconds = cpu_of([okstra]), time.monotonic() - started
    own, together, shared_once = (f"{peak / MIB:4.0f}" for peak in peaks)
    return f"{run.returncode:4} {seconds:7.2f} {cpu:6.2f} {own:>7} {together:>9} {shared_once:>7}"


def printing(label, script):
    with new_world() as world:
        agents = Agents(world)
        agents.add("alpha", {"command": ["sh", "-c", script]})
        agents.add("beta")
        print(f"{label:34}{measure(world, 'run', FAILURE, *ALONE)}")


def answering(label, count, size=0):
    answer = f"{{'findings': [{{'title': 'x' * (1 + {size})}}] * {count}}}"
    printing(label, f'python3 -IS -c "import json; print(json.dumps({answer}))"')


def whole_run(label, count, **step):
    with new_world() as world:
        agents = Agents(world)
        for name in ("alpha", "beta", "gamma"):
            raised = (finding(f"Defect {number} that {name} saw in the cart") for number in range(count))
            agents.add(name, analyse=finds(*raised) | step, group={"answer": {"groups": []}})
        print(f"{label:34}{measure(world, 'run', FAILURE)}")


def refusal(label, text, *args):
    with new_world() as world:
        Agents(world).add("alpha")
        world.write({"new.md": text})
        print(f"{label:34}{measure(world, *args)}")


def cpu_a_call(batches=100):
    """In batches of three, with a 4 kB prompt, the journal, the event log and the guard."""
    with new_world() as world, ExitStack() as cleanup:
        os.environ.clear()
        os.environ.update(world.env)
        desk = Desk(world, cleanup)
        worker = {"command": ["sh", "-c", f"echo '{ANSWER}'"]}
        calls = [desk.call(name, provider=worker, prompt="Why? " * 800) for name in "abc"]
        dispatcher = desk.sitting(events=Progress(desk.files, lambda _: None))

        async def ask(steps):
            for step in steps:
                outcomes = await dispatcher.ask_all(replace(call, step=f"step-{step}") for call in calls)
                assert all(outcome.answer for outcome in outcomes)
            return time.process_time(), cpu_of(watchdogs_of(psutil.Process()))

        before, after = asyncio.run(ask(["first"])), asyncio.run(ask(range(batches)))
        own, watchdogs = ((end - start) * 1000 / (3 * batches) for start, end in zip(before, after, strict=True))
        print(f"\nCPU for each further call: okstra {own:.1f} ms, its watchdog {watchdogs:.1f} ms")


print(f"{'':34}exit  wall s  CPU s RSS MiB +watchdogs  as PSS")
whole_run("3 analysers, 5 findings each", 5, sleep=1)
whole_run("3 analysers, 200 findings each", 200)
whole_run("3 analysers, 2,000 findings each", 2_000)
printing("200 MB in short lines, an answer", f"yes {'log line ' * 9} | head -c 200000000; echo; echo '{ANSWER}'")
printing("200 MB in one line, an answer", f"head -c 200000000 /dev/zero; echo; echo '{ANSWER}'")
printing("200 MB on standard error", f"yes {'log line ' * 9} | head -c 200000000 >&2; echo '{ANSWER}'")
printing("past 256 MB of output", "yes")
answering("past 2,000 findings", 2_001)
answering("past 16 MB of answer", 17, 1_000_000)
refusal("past 1 MB of brief", "x" * 1_000_001, "run", "new.md")
refusal("past 20 MB of diff", "A line of text.\n" * 1_300_000, "review")
refusal("past 16 workers", FAILURE, "run", "new.md", "--workers", ",".join(["alpha"] * 17))
cpu_a_call()
