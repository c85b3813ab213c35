"""What calls cost okstra itself: CPU for each, memory, large answers, floods of output, and the limits."""

import asyncio
import json
import os
import resource
import time
from contextlib import ExitStack
from dataclasses import replace

import psutil
from support.meter import MIB, cpu_of, measure, watchdogs_of
from support.worlds import new_world

from okstra.crosscheck.progress import Progress
from tests.support.calls import Desk
from tests.support.scripted import ANALYSE, FAILURE, Agents, finding, finds
from tests.support.world import OKSTRA

ANSWER = json.dumps(finds("Weight is None")["answer"])
ALONE = ["--quick", "--no-convergence", "--workers", "alpha,beta"]


def row(label, world, *args):
    """A whole run under a 1 GiB cap on memory."""
    cap = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))}
    cost = measure(world, [OKSTRA, *args], memory=True, **cap)
    memory = f"{cost.peaks.own:7.0f} {cost.peaks.together:9.0f} {cost.peaks.shared_once:7.0f}"
    print(f"{label:34}{cost.code:4} {cost.seconds:7.2f} {cost.own_cpu:6.2f} {memory}")


def printing(label, script):
    with new_world() as world:
        world.provide("yes")
        agents = Agents(world)
        agents.add("alpha", {"command": ["sh", "-c", script]})
        agents.add("beta")
        row(label, world, *ANALYSE, *ALONE)


def answering(label, count, size=0):
    answer = f"{{'findings': [{{'title': 'x' * (1 + {size})}}] * {count}}}"
    printing(label, f'python3 -IS -c "import json; print(json.dumps({answer}))"')


def whole_run(label, count):
    with new_world() as world:
        agents = Agents(world)
        for name in ("alpha", "beta", "gamma"):
            raised = (finding(f"Defect {number} that {name} saw in the cart") for number in range(count))
            agents.add(name, analyse=finds(*raised), group={"answer": {"groups": []}})
        row(label, world, *ANALYSE)


def refusal(label, text, *args):
    with new_world() as world:
        Agents(world).add("alpha")
        world.write({"new.md": text})
        row(label, world, *args)


def cpu_a_call(batches=100):
    """In batches of three, with a 4 kB prompt, the journal, the event log and the guard."""
    with new_world() as world, ExitStack() as cleanup:
        os.environ.clear()
        os.environ.update(world.env)
        desk = Desk(world, cleanup)
        worker = {"command": ["sh", "-c", f"echo '{ANSWER}'"]}
        calls = [desk.call(name, provider=worker, prompt="Why? " * 800) for name in "abc"]
        dispatcher = desk.new_dispatcher(events=Progress(desk.files, lambda _: None))

        async def ask(steps):
            for step in steps:
                outcomes = await dispatcher.ask_all(replace(call, step=f"step-{step}") for call in calls)
                assert all(outcome.answer for outcome in outcomes)
            return time.process_time(), cpu_of(watchdogs_of(psutil.Process()))

        before, after = asyncio.run(ask(["first"])), asyncio.run(ask(range(batches)))
        own, watchdogs = ((end - start) * 1000 / (3 * batches) for start, end in zip(before, after, strict=True))
        print(f"\nCPU to dispatch one call: okstra {own:.1f} ms, its watchdog {watchdogs:.1f} ms")


print(f"{'':34}exit  wall s  CPU s RSS MiB +watchdogs  as PSS")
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
