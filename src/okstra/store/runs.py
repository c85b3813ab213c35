"""A run's manifest, inputs and record on disk."""

import re
from pathlib import Path
from typing import TypeVar

from okstra.model.base import Model, replace
from okstra.model.errors import Damaged
from okstra.model.manifest import Amendment, Inputs, RunManifest
from okstra.store.files import read_model, write_file, write_model
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.ledger import Ledger
from okstra.store.project import FORMAT_VERSION, too_new
from okstra.text import digest

M = TypeVar("M", bound=Model)
_START_AFRESH = "Restore it from a backup, or start the phase afresh with `okstra run`."


class _Versioned(Model):
    schema_version: int = FORMAT_VERSION


def read_versioned(path: Path, kind: type[M], fix: str) -> M:
    """Read a stored record, and refuse one that a newer okstra wrote."""
    if read_model(path, _Versioned, fix).schema_version > FORMAT_VERSION:
        raise too_new(path)
    return read_model(path, kind, fix)


def next_run(task: TaskFiles, task_type: str) -> RunFiles:
    """A new run's files, under a number that no file has, so that it inherits nothing that was left or planted."""
    numbered = re.compile(rf"-{re.escape(task_type)}-(\d+)\b")
    names = (path.name for path in task.run(task_type, 0).folder.glob("*/*"))
    return task.run(task_type, 1 + max((int(seq) for name in names for seq in numbered.findall(name)), default=0))


def write_inputs(files: RunFiles, inputs: Inputs) -> dict[str, str]:
    """Store a run's inputs, and return their digests for the manifest."""
    write_file(files.file("instruction-set", "brief", ".md"), inputs.brief.text, sync=False)
    write_model(_inputs_path(files), inputs)
    return {"brief": inputs.brief.sha256, "inputs": digest(_inputs_path(files).read_bytes())}


def read_inputs(task: TaskFiles, manifest: RunManifest) -> Inputs:
    path = _inputs_path(task.run(manifest.task_type, manifest.first_seq))
    inputs = read_model(path, Inputs, _START_AFRESH)
    if digest(path.read_bytes()) != manifest.digests.get("inputs"):
        raise Damaged(f"{path} has changed since the run began.", _START_AFRESH)
    return inputs


def read_manifest(files: RunFiles) -> RunManifest:
    """The manifest with all that the user has changed on resuming."""
    manifest = read_versioned(files.manifest, RunManifest, _START_AFRESH)
    for change in amendments(files):
        manifest = replace(
            manifest,
            settings=change.settings,
            roster=change.roster,
            decisions=[*manifest.decisions, *change.decisions],
            caveats=manifest.caveats if change.caveats is None else change.caveats,
            detour_from=change.detour_from or manifest.detour_from,
        )
    return manifest


def amendments(files: RunFiles) -> Ledger[Amendment]:
    return Ledger(files.file("manifests", "amendments", ".jsonl"), Amendment)


def _inputs_path(files: RunFiles) -> Path:
    return files.file("instruction-set", "inputs", ".json")
