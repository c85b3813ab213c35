"""What one command costs."""

import os
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

MIB = 1 << 20


@dataclass
class Peaks:
    """In MiB. `together` counts the pages that okstra and its watchdogs share once for each, and `shared_once` once."""

    own: float = 0
    together: float = 0
    shared_once: float = 0

    def sample(self, process):
        with suppress(psutil.Error):
            sizes = [each.memory_full_info() for each in [process, *watchdogs_of(process)]]
            self.own = max(self.own, sizes[0].rss / MIB)
            self.together = max(self.together, sum(size.rss for size in sizes) / MIB)
            self.shared_once = max(self.shared_once, sum(size.pss for size in sizes) / MIB)


@dataclass(frozen=True)
class Cost:
    code: int
    started: float
    seconds: float
    own_cpu: float
    all_cpu: float
    """With that of its children, such as git and the agents."""
    output: str
    peaks: Peaks


def measure(world, argv, *, memory=False, **popen):
    """Memory is sampled every 20 ms, which slows the command a little."""
    log, peaks = world.folder / "output", Peaks()
    with log.open("w") as out:
        started = time.time()
        streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": out}
        process = psutil.Popen(argv, cwd=world.root, env=world.env, **streams, **popen)
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | (os.WNOHANG if memory else 0)):
        peaks.sample(process)
        time.sleep(0.02)
    seconds, own_cpu = time.time() - started, cpu_of([process])
    _, status, usage = os.wait4(process.pid, 0)
    code = os.waitstatus_to_exitcode(status)
    return Cost(code, started, seconds, own_cpu, usage.ru_utime + usage.ru_stime, log.read_text(), peaks)


def watchdogs_of(process):
    return [child for child in process.children() if "watchdog" in " ".join(child.cmdline())]


def cpu_of(processes):
    return sum(times.user + times.system for times in (process.cpu_times() for process in processes))
