"""An answer's JSON Schema, in the subset that both Claude Code and OpenAI's strict mode accept."""

import json
from functools import cache
from typing import Any

from okstra.model.base import Answer

Schema = dict[str, Any]


@cache
def strict_schema(answer_type: type[Answer]) -> str:
    """Raises TypeError for a model that the subset cannot express."""
    schema = answer_type.model_json_schema()
    return json.dumps(_strict(schema, answer_type.__name__), separators=(",", ":"))


def _strict(schema: Schema, where: str) -> Schema:
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    strict: Schema = {key: schema[key] for key in ("type", "description", "enum") if key in schema}
    for key in ("$defs", "properties"):
        if key in schema:
            strict[key] = {name: _strict(part, f"{where}.{name}") for name, part in schema[key].items()}
    if "items" in schema:
        strict["items"] = _strict(schema["items"], where)
    if "anyOf" in schema:
        strict["anyOf"] = [_strict(choice, where) for choice in schema["anyOf"]]
    if schema.get("type") == "object":
        if "properties" not in schema:
            raise TypeError(f"{where} is an open mapping, which a strict schema cannot express.")
        strict |= {"required": list(schema["properties"]), "additionalProperties": False}
    return strict
