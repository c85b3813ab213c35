"""Killing okstra in the middle of a run or a fix, and checking all that a resume promises."""

import json
import os
import signal
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.fixing import RIGHT, WRONG, edits, found, limit, replaces, shipping, states, tax
from tests.support.processes import is_alive
from tests.support.scripted import CART, DOUBT, FAILURE, REFUTE, Agents, finds, votes
from tests.support.world import World

RUN = ["run", FAILURE, "--task-type", "error-analysis", "--workers", "alpha,beta,gamma,report-writer"]
SOAK = int(os.environ.get("OKSTRA_SOAK", 0))
SECONDS_TO_DIE = 5 if SOAK else 15  # a soak holds okstra to its promise; the suite may meet an overloaded machine
DAEMON = f"{sys.executable} -IS -c 'import os, time; os.fork() or (os.setsid(), time.sleep(300))'"


class _Killing:
    """A world in which okstra is killed, with what that must never cost."""

    def __init__(self, folder):
        self.world = World(folder)
        self.agents = Agents(self.world)
        self._deaths = []
        self.kills = 0

    def _kill(self, args, wait, *, group):
        """Start a command, and kill okstra or its process group when `wait(okstra)` returns."""
        with self.world.start(*args, start_new_session=True) as okstra:
            wait(okstra)
            family = []
            with suppress(ProcessLookupError, psutil.NoSuchProcess):
                family = psutil.Process(okstra.pid).children(recursive=True)
                (os.killpg if group else os.kill)(okstra.pid, signal.SIGKILL)
        self._deaths.append((time.monotonic(), [member.pid for member in family]))
        self.kills += okstra.returncode == -signal.SIGKILL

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


class Crash(_Killing):
    """A run with a retry, a daemon, an unconfined worker, uncommitted work, two rounds of votes and a writer."""

    def __init__(self, folder):
        super().__init__(folder)
        self.world.commit({"cart.py": CART})
        self.world.write({"notes.md": "Not committed.\n"})
        mended = finds("Weight is None", "Rounding") | {"when": "validation errors"}
        self.agents.add("alpha", analyse=finds("Weight is None", "Tax twice") | {"shell": DAEMON, "sleep": 0.1})
        self.agents.add("beta", analyse=[mended, {"text": '{"findings": [{"tit'}], vote=votes(Tax=REFUTE, Lock=DOUBT))
        self.agents.add("gamma", {"read_only": False}, analyse=finds("Lock"), vote=votes(Rounding=DOUBT))

    def undisturbed(self):
        """What a run concludes, its checkpoints and how long it takes."""
        started = time.monotonic()
        printed = self.world.okstra(*RUN).stdout
        seconds, checkpoints = time.monotonic() - started, printed.count("PROGRESS: ")
        return self.conclusion(), checkpoints, seconds

    def kill(self, *, checkpoint=None, seconds=0, group=False):
        """Start or resume, and kill okstra or its process group."""

        def wait(okstra):
            if checkpoint:
                next((n for n, _ in enumerate(_progress(okstra), 1) if n == checkpoint), None)
            time.sleep(seconds)

        self._kill(["resume"] if self._can_resume() else RUN, wait, group=group)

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


class FixCrash(_Killing):
    """A reviewed change whose fix takes a verified patch, an executor with a daemon, a repair and many files."""

    def __init__(self, folder):
        super().__init__(folder)
        self.world.provide("bwrap")
        self.world.commit({"cart.py": RIGHT, "notes.txt": "one\n", "old.txt": "gone\n"})
        self.world.write({"cart.py": WRONG})
        many = "mkdir new; for n in 1 2 3 4 5 6; do for m in 1 2 3 4 5 6; do echo $n > new/$n$m; done; done"
        first = edits(f"echo two >> notes.txt; {replaces('TAX = 2', 'TAX = 20')}; rm old.txt; {many}; {DAEMON}")
        repair = edits(f"echo three >> notes.txt; {replaces('LIMIT = 1', 'LIMIT = 100')}") | {"when": "+TAX = 20"}
        self.agents.add("alpha")
        self.agents.add("beta")
        self.agents.add("coder", {"read_only": False}, implement=[repair, first | {"sleep": 0.1}])
        self.world.configure('workers = "alpha,beta"\nexecutor = "coder"\nsandbox = false')
        found(self.world, self.agents, tax(patch=False), shipping(), limit(patch=False))

    def checkout(self):
        """The user's files, index and refs."""
        root = self.world.root
        paths = (path for path in root.rglob("*") if path.relative_to(root).parts[0] not in (".git", ".okstra"))
        files = {str(path.relative_to(root)): path.is_file() and path.read_text() for path in paths}
        return files, self.world.git("ls-files", "--stage"), self.world.git("for-each-ref")

    def kill(self, *args, seconds, group):
        self._kill(["fix", *args], lambda _: time.sleep(seconds), group=group)

    def kill_while_applying(self, *, seconds, group):
        """Count the seconds from when it turns to the user's files, which chance alone would seldom hit."""

        def wait(okstra):
            while okstra.poll() is None and not any(self.world.root.glob(".okstra/.locks/swap-*")):
                time.sleep(0.001)
            time.sleep(seconds)

        self._kill(["fix", "--apply"], wait, group=group)

    def conclusion(self, *, resume=False):
        """Go on at once, and apply the fix."""
        if resume and self.world.json("status")["outcome"] == "interrupted":
            self.world.okstra("resume")
        result = self.world.json("fix", "--apply")
        return states(result), Path(result["patch"]).read_text(), self.checkout()[0]


def inhabitants(world):
    """The processes that were started in this world."""
    everyone = psutil.process_iter(["environ"], ad_value=None)
    return [each.pid for each in everyone if (each.info["environ"] or {}).get("HOME") == str(world.home)]


def _timeless(fields):
    return {key: value for key, value in fields.items() if key != "durationMs"}


def _progress(okstra):
    return (line for line in okstra.stdout if line.startswith("PROGRESS: "))
