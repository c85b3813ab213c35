"""Having the installed okstra review a case, and reading what that cost."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from okstra.agents.journal import Begun, Journal
from okstra.model.errors import Failed
from okstra.report.record import Record
from okstra.run.published import read_record
from okstra.store.catalog import tasks_in
from okstra.store.layout import REVIEWS, RunFiles
from okstra.store.project import open_project
from okstra.store.tasks import read_task
from okstra.text import one_line

OKSTRA = Path(sys.executable).with_name("okstra")


def review(repository: Path, flags: Sequence[str], log: Path) -> Record:
    """Review the last commit, or go on with the review that was begun. One that is not whole raises `Failed`."""
    command = ["resume"] if _runs(repository) else ["review", "HEAD^1..HEAD", *flags, "--prove"]
    with log.open("a") as progress:
        done = subprocess.run(
            [OKSTRA, *command, "--json", "--project-root", repository],
            cwd=repository,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=progress,
        )
    if not (path := json.loads(done.stdout or "{}").get("record")):
        raise Failed(f"okstra ended with exit code {done.returncode} and no report.", f"See {log}.")
    record = read_record(Path(path))
    # One agent alone is always inconclusive, so the outcome does not tell whether anything went wrong.
    if gap := next((caveat for caveat in record.caveats if caveat.kind in ("call-failed", "unseen-code")), None):
        raise Failed(one_line(gap.text, 200))
    return record


def prompt_sizes(repository: Path) -> list[int]:
    """The bytes of the prompt of each call that was made, failed ones and retries included."""
    runs = _runs(repository)
    histories = [history for run in runs for history in Journal(run).histories.values()]
    return [_prompt_size(attempt.begun, runs) for history in histories for attempt in history.attempts]


def _prompt_size(begun: Begun, runs: list[RunFiles]) -> int:
    name = f"{begun.worker.id}-{begun.step}"
    names = [f"{name}-retry", name] if begun.is_retry else [name]
    files = (run.file("prompts", each, ".md") for each in names for run in reversed(runs))
    return next(file.stat().st_size for file in files if file.exists())


def _runs(repository: Path) -> list[RunFiles]:
    tasks = [task for task in tasks_in(open_project(repository), REVIEWS) if task.manifest.exists()]
    return [task.run(run.task_type, run.seq) for task in tasks for run in read_task(task).runs]
