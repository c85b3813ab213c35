"""CPU time of the listings and statistics, start-up included, in a project of 1,000 tasks.

Each task is a copy of the one that `okstra demo bug` leaves: three analysers, a round of votes, a record.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

OKSTRA = Path(sys.executable).with_name("okstra")
TASKS = 1000
TRIES = 3
COMMANDS = (
    *("status", "task-list", "stats", "token-usage", "time-report", "log-report", "error-report", "error-zip"),
    *("scorecard", "schedule general"),
)


def okstra(folder, *args):
    """The CPU seconds that the command took, and what it printed."""
    env = {"PATH": str(folder / "bin"), "HOME": str(folder), "OKSTRA_HOME": str(folder / "home"), "TMPDIR": str(folder)}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([OKSTRA, *args], env=env, capture_output=True, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def build(folder):
    (folder / "bin").mkdir()
    (folder / "bin/git").symlink_to(shutil.which("git"))
    okstra(folder, "demo", "bug", "--dir", folder)
    (task,) = (runs.parent for runs in folder.glob("project/.okstra/tasks/general/*/runs"))
    for number in range(1, TASKS):
        shutil.copytree(task, task.with_name(f"task-{number}"), copy_function=os.link)
    return ["--project-root", folder / "project"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        where = build(folder)
        assert len(json.loads(okstra(folder, "token-usage", "--json", *where)[1])["byTask"]) == TASKS
        for command in sys.argv[1:] or COMMANDS:
            text, as_json = (
                min(okstra(folder, *command.split(), *form, *where)[0] for _ in range(TRIES))
                for form in ([], ["--json"])
            )
            print(f"{command:17} {text:5.2f} s of CPU, {as_json:5.2f} s with --json")
