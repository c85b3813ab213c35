"""Killing okstra in the middle of a run, and checking all that a resume promises."""

import json
import os
import signal
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.processes import is_alive
from tests.support.scripted import CART, DOUBT, FAILURE, REFUTE, Agents, finds, votes
from tests.support.world import World

RUN = ["run", FAILURE, "--task-type", "error-analysis", "--workers", "alpha,beta,gamma,report-writer"]
SOAK = int(os.environ.get("OKSTRA_SOAK", 0))
SECONDS_TO_DIE = 5 if SOAK else 15  # a soak holds okstra to its promise; the suite may meet an overloaded machine
DAEMON = f"{sys.executable} -IS -c 'import os, time; os.fork() or (os.setsid(), time.sleep(300))'"


class Crash:
    """A run with a retry, a daemon, an unconfined worker, uncommitted work, two rounds of votes and a writer."""

    def __init__(self, folder):
        self.world = World(folder)
        self.world.commit({"cart.py": CART})
        self.world.write({"notes.md": "Not committed.\n"})
        self.agents = Agents(self.world)
        mended = finds("Weight is None", "Rounding") | {"when": "validation errors"}
        self.agents.add("alpha", analyse=finds("Weight is None", "Tax twice") | {"shell": DAEMON, "sleep": 0.1})
        self.agents.add("beta", analyse=[mended, {"text": '{"findings": [{"tit'}], vote=votes(Tax=REFUTE, Lock=DOUBT))
        self.agents.add("gamma", {"read_only": False}, analyse=finds("Lock"), vote=votes(Rounding=DOUBT))
        self._deaths = []
        self.kills = 0

    def undisturbed(self):
        """What a run concludes, its checkpoints and how long it takes."""
        started = time.monotonic()
        printed = self.world.okstra(*RUN).stdout
        seconds, checkpoints = time.monotonic() - started, printed.count("PROGRESS: ")
        return self.conclusion(), checkpoints, seconds

    def kill(self, *, checkpoint=None, seconds=0, group=False):
        """Start or resume, and kill okstra or its process group."""
        args = ["resume"] if self._can_resume() else RUN
        with self.world.start(*args, start_new_session=True) as okstra:
            if checkpoint:
                next((n for n, _ in enumerate(_progress(okstra), 1) if n == checkpoint), None)
            time.sleep(seconds)
            family = psutil.Process(okstra.pid).children(recursive=True)
            with suppress(ProcessLookupError):
                (os.killpg if group else os.kill)(okstra.pid, signal.SIGKILL)
        self._deaths.append((time.monotonic(), [member.pid for member in family]))
        self.kills += okstra.returncode == -signal.SIGKILL

    def kill_at(self, checkpoint_id, args):
        with self.world.start(*args) as okstra:
            assert any(line.split()[1] == checkpoint_id for line in _progress(okstra))
            okstra.kill()
        self._deaths.append((time.monotonic(), []))

    def _can_resume(self):
        status = self.world.json("status")
        assert status.get("outcome") in (None, "interrupted", "completed")
        return status.get("outcome") is not None

    def conclusion(self):
        """Resume at once, while the dead run's workers may still be ending."""
        result = self.world.json("resume") if self._can_resume() else self.world.json(*RUN)
        record = json.loads(Path(result["record"]).read_bytes(), object_hook=_timeless)
        assert Path(result["html"]).exists()
        return record["outcome"], record["crossVerification"], record["errorAnalysis"]

    def paid_twice(self):
        finished = Counter((call.worker, call.call, call.prompt) for call in self.agents.finished())
        return [(worker, call) for (worker, call, _), count in finished.items() if count > 1]

    def survivors(self):
        """Those seen at a kill and any with this world's home, given their time to die."""
        give_up = max((moment for moment, _ in self._deaths), default=0) + SECONDS_TO_DIE
        while True:
            seen = [pid for _, family in self._deaths for pid in family]
            alive = [pid for pid in {*seen, *inhabitants(self.world)} if is_alive(pid)]
            if not alive or time.monotonic() > give_up:
                return alive
            time.sleep(0.05)


def inhabitants(world):
    """The processes that were started in this world."""
    everyone = psutil.process_iter(["environ"], ad_value=None)
    return [each.pid for each in everyone if (each.info["environ"] or {}).get("HOME") == str(world.home)]


def _timeless(fields):
    return {key: value for key, value in fields.items() if key != "durationMs"}


def _progress(okstra):
    return (line for line in okstra.stdout if line.startswith("PROGRESS: "))
