"""Okstra and its peers, each set up to do its usual job with scripted agents."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import tomlkit

from support import CHECKOUT
from tests.support.scripted import FAILURE, Agents, finds
from tests.support.world import OKSTRA

# An agent's script runs while its time passes, so that a call lasts just as long under every tool.
_PACED = """#!/bin/sh
case "$*" in *--version|*--orkestra-detect) exec "$@";; esac
: > "{starts}/$$"
sleep {seconds} &
"$@"
wait
"""


class Pace:
    """Makes every call last `seconds`, and notes when each began."""

    def __init__(self, world, seconds):
        self.seconds = seconds
        self.program = str(world.bin / "paced")
        self._starts = world.folder / "starts"
        self._starts.mkdir()
        (world.bin / "paced").write_text(_PACED.format(starts=self._starts, seconds=seconds))
        (world.bin / "paced").chmod(0o755)

    def starts(self):
        return sorted(note.stat().st_mtime for note in self._starts.iterdir())

    def critical_path(self):
        """The longest chain of calls of which each began after the one before had ended."""
        chain = []
        for start in self.starts():
            if not chain or start > chain[-1] + 0.99 * self.seconds:
                chain.append(start)
        return len(chain) * self.seconds


class Okstra:
    name, program = "okstra", OKSTRA

    def job(self, world, pace, workers=3):
        """All analyse, one groups the findings, all vote, one writes."""
        agents, names = Agents(world), [f"agent{number}" for number in range(workers)]
        for number, name in enumerate(names):
            own = [f"A defect that only {name} saw"] if number < 3 else []
            agents.add(name, analyse=finds("Weight is None", *own))
        settings = world.okstra_home / "config.toml"
        providers = tomllib.loads(settings.read_text())["providers"]
        for provider in providers.values():
            provider["command"].insert(0, pace.program)
        settings.write_text(tomlkit.dumps({"providers": providers}))
        return [
            self.program,
            "run",
            FAILURE,
            "--task-type",
            "error-analysis",
            "--workers",
            ",".join([*names, "report-writer"]),
        ]


class Floor:
    name, program = "floor", Path(sys.executable)

    def job(self, world, pace, workers=3):
        """Okstra's calls, and no more than must surround them."""
        return [self.program, CHECKOUT / "benchmarks/support/floor.py", pace.program, str(workers)]


class Jury:
    name, program = "ai-jury", CHECKOUT / ".tools/peers/ai-jury/bin/jury"

    def job(self, world, pace, workers=3):
        """All review the last commit, all debate, one verifies, one sums up."""
        finding = {"severity": "major", "file": "cart.py", "line": 2, "claim": "Weight is None", "confidence": "high"}
        review = f"I read cart.py:2.\n```json\n{json.dumps([finding])}\n```\nVerdict: REQUEST CHANGES"
        seat = {
            "vendor": "cli",
            "command": pace.program,
            "extra_args": ["sh", "-c", 'cat >/dev/null; echo "$0"', review],
        }
        agents = [seat | {"name": f"agent{number}"} for number in range(workers)]
        settings = world.folder / "jury.toml"
        settings.write_text(tomlkit.dumps({"jury": {"chair": "agent0"}, "agent": agents}))
        world.commit({"cart.py": "def total(cart):\n    return sum(item.weight for item in cart)\n"})
        return [self.program, "--config", settings, "--commit", "HEAD", "--no-min-vendors"]


class Orkestra:
    name, program = "orkestra", CHECKOUT / ".tools/peers/orkestra-runtime/bin/orkestra"

    _ADD_TASKS = """
import pathlib, sys
from orkestra.app import build_app
from orkestra.schemas.task import Assignment, TaskSpec
store = build_app(pathlib.Path.cwd(), offline=True).store
for n in range(int(sys.argv[1])):
    task = TaskSpec(key=f"more-{n}", title="More", kind="implement", description=f"FAKE:write:more{n}.py:pass")
    store.add_task(store.latest_run().run_id, task, Assignment(primary="agent0", reviewers=["agent1"]))
"""

    def job(self, world, pace, workers=3):
        """Its own plan of three tasks, each done and then reviewed, and one more task for each further worker."""
        python = str(self.program.with_name("python"))
        agent = {"adapter": "external", "command": [pace.program, python, "-m", "orkestra.adapters.fake_worker"]}
        settings = {
            "version": 1,
            "project": {"name": "shop"},
            "agents": {f"agent{number}": agent for number in range(3)},
            "director": {"agent": "agent0"},
            "policy": {"max_concurrency": 3},
            "probes": {"mode": "off"},
        }
        world.commit(
            {".gitignore": ".orkestra/\n", "SPEC.md": FAILURE, ".orkestra/config.toml": tomlkit.dumps(settings)}
        )
        if workers > 3:
            for argv in ([self.program, "plan", "--offline"], [python, "-c", self._ADD_TASKS, str(workers - 3)]):
                subprocess.run(argv, cwd=world.root, env=world.env, check=True, capture_output=True)
        return [self.program, "run", "--offline"]
