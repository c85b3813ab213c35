"""JSON Schemas of the files that scripts read, generated from their models."""

from typing import Any

from pydantic import BaseModel, create_model

from okstra.model.manifest import RunManifest
from okstra.model.questions import Response
from okstra.model.record import Record
from okstra.model.task import TaskManifest
from okstra.phases import load_phase, phase_names


def json_schema(name: str) -> dict[str, Any]:
    models: dict[str, type[BaseModel]] = {
        "run-manifest": RunManifest,
        "task-manifest": TaskManifest,
        "response": Response,
    }
    model = models.get(name) or _record_with_deliverables()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}


def _record_with_deliverables() -> type[BaseModel]:
    fields: dict[str, Any] = {
        name.replace("-", "_"): (load_phase(name).deliverable_type | None, None) for name in phase_names()
    }
    return create_model("Record", __base__=Record, **fields)
