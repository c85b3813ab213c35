"""A zip file for a bug report.

Any free text may quote the user's code: an agent's error output, a reason, even a task's name. So unless text is asked
for, the bundle is built from a list of fields that hold none, rather than by striking out what looks private.
"""

import io
import json
import os
import platform
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from okstra import __version__
from okstra.agents.error_log import error_log
from okstra.agents.redaction import users_redactor
from okstra.insight.stats import STOPPED
from okstra.insight.survey import ListedRun, TaskScan
from okstra.model.errors import Damaged, Refused
from okstra.model.events import Checkpoint, LoggedEvent
from okstra.model.secrets import without_secrets
from okstra.store.files import write_file
from okstra.store.layout import RunFiles
from okstra.store.ledger import Ledger
from okstra.store.runs import read_manifest
from okstra.workspace.lines import last_bytes

T = TypeVar("T")

MOST_RUNS = 20
_MOST_BYTES_A_FILE = 1_000_000
_OF_AN_ERROR = {"at", "kind", "cause", "step", "worker", "provider", "model", "exit_code", "duration_ms"}
_OF_A_WORKER = {"id", "provider", "model", "effort", "confined", "runner"}


@dataclass(frozen=True)
class Bundle:
    path: str | None
    """None when nothing has gone wrong."""
    runs: int
    runs_left_out: int
    includes_text: bool
    files: list[str]


def error_bundle(scan: TaskScan, output: Path | None, *, with_text: bool) -> Bundle:
    """Zip what is known of the latest runs that went wrong."""
    troubled = scan.gather(lambda runs: [run for run in runs if run.outcome in STOPPED or run.files.errors.exists()])
    latest = sorted(troubled, key=lambda run: run.started_at, reverse=True)[:MOST_RUNS]
    if not latest:
        return Bundle(None, 0, 0, with_text, [])
    if output and output.exists():
        raise Refused(f"{output} exists already.", "Name another file with --output.")
    members = {"about.json": _as_json(_about())}
    for number, run in enumerate(latest, 1):
        members[f"run-{number}/run.json"] = _as_json(_facts(run))
        members |= {f"run-{number}/{name}": text for name, text in (_texts(run) if with_text else ())}
    content = _zipped(members)
    path = output.absolute() if output else Path(tempfile.mkdtemp(prefix="okstra-")) / "okstra-errors.zip"
    write_file(path, content, sync=False)
    return Bundle(str(path), len(latest), len(troubled) - len(latest), with_text, list(members))


def _about() -> dict[str, str]:
    return {"okstra": __version__, "python": platform.python_version(), "system": platform.platform()}


def _facts(run: ListedRun) -> dict[str, object]:
    files = run.files
    events = _readable(lambda: Ledger(files.events, LoggedEvent).tail(_MOST_BYTES_A_FILE))
    errors = _readable(lambda: list(error_log(files)))
    return {
        "taskType": files.task_type,
        "seq": files.seq,
        "outcome": run.outcome,
        "manifest": _of_manifest(files),
        "errors": [error.model_dump(mode="json", include=_OF_AN_ERROR) for error in errors],
        "checkpoints": [f"{each.at:%FT%TZ} {each.event.id}" for each in events if isinstance(each.event, Checkpoint)],
    }


def _readable(entries: Callable[[], list[T]]) -> list[T]:
    with suppress(Damaged):  # which must not keep the rest from being reported
        return entries()
    return []


def _of_manifest(files: RunFiles) -> object:
    with suppress(Damaged):  # which may be the very bug
        manifest = read_manifest(files)
        return {
            "okstraVersion": manifest.okstra_version,
            "firstSeq": manifest.first_seq,
            "roster": [worker.model_dump(mode="json", include=_OF_A_WORKER) for worker in manifest.roster.everyone],
            "settings": {key: value for key, value in manifest.settings if isinstance(value, int | float)},
        }
    return "damaged"


def _texts(run: ListedRun) -> Iterator[tuple[str, str]]:
    """The end of each of the run's files. A link may lead anywhere, so none is followed."""
    files, own = run.files, run.files.task.project.folder.resolve()
    yield "reason.txt", run.headline
    for path in sorted(files.folder.glob(f"*/*-{files.task_type}-{files.seq:03}.*")):
        if path.is_file() and path.resolve().is_relative_to(own) and path.suffix != ".html":
            yield f"{path.parent.name}/{path.name}", last_bytes(path, _MOST_BYTES_A_FILE)


def _zipped(members: dict[str, str]) -> bytes:
    redact, content = users_redactor(), io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, without_secrets(redact(text), os.environ))
    return content.getvalue()


def _as_json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"
