"""An answer's JSON Schema, in the subset that both Claude Code and OpenAI's strict mode accept."""

import json
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from okstra.model.base import Answer

Schema = dict[str, Any]

# Vendors differ on which limits they accept as keywords, so the model is told in words and validation enforces them.
_LIMITS = {
    "minimum": "At least {}.",
    "maximum": "At most {}.",
    "exclusiveMinimum": "More than {}.",
    "exclusiveMaximum": "Less than {}.",
    "minItems": "{} or more entries.",
    "maxItems": "At most {} entries.",
    "maxLength": "At most {} characters.",
    "pattern": "Must match {}",
    "format": "Format: {}.",
}
_NOT_BLANK = r"\S"


@cache
def strict_schema(answer_type: type[Answer], without: frozenset[str] = frozenset()) -> str:
    """The answer's schema as compact JSON. Raises TypeError for a model that the subset cannot express.

    `without` names fields to leave out, by their keys from the top: `findings.proof`, or `*.external` for any depth.
    One that the answer cannot do without stays, since another kind of answer may have a field of the same name.
    """
    schema = answer_type.model_json_schema()
    strict = _strict(schema, schema.get("$defs", {}), answer_type.__name__, ())
    _require_all_but(strict, without, "")
    return json.dumps(strict, separators=(",", ":"))


def _require_all_but(schema: Schema, unwanted: frozenset[str], prefix: str) -> None:
    """Drop the optional fields that are unwanted, and require all the others, as strict mode does."""
    for part in [schema["items"]] if "items" in schema else schema.get("anyOf", []):
        _require_all_but(part, unwanted, prefix)
    if "properties" not in schema:
        return
    for key, part in list(schema["properties"].items()):
        if key not in schema["required"] and any(fnmatchcase(prefix + key, pattern) for pattern in unwanted):
            del schema["properties"][key]
        else:
            _require_all_but(part, unwanted, f"{prefix}{key}.")
    schema["required"] = list(schema["properties"])


def _strict(schema: Schema, definitions: Schema, where: str, within: tuple[str, ...]) -> Schema:
    """One part of a schema in the strict subset.

    Definitions are written out in place, since a `$ref` may have no description beside it.
    """
    if reference := schema.get("$ref"):
        if reference in within:
            raise _inexpressible(where, "contains itself")
        definition = definitions[reference.rpartition("/")[2]]
        described = " ".join(filter(None, [definition.get("description"), schema.get("description")]))
        return _strict(definition | {"description": described}, definitions, where, (*within, reference))

    strict = _own_keywords(schema)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        strict["anyOf"] = [_strict(choice, definitions, where, within) for choice in choices]
    elif "type" not in schema:
        raise _inexpressible(where, "has no single type")
    elif schema["type"] == "array":
        strict["items"] = _strict(schema.get("items", {}), definitions, f"{where}[]", within)
    elif schema["type"] == "object":
        if "properties" not in schema or schema.get("additionalProperties"):
            raise _inexpressible(where, "is an open mapping")
        parts = {
            key: _strict(part, definitions, f"{where}.{key}", within) for key, part in schema["properties"].items()
        }
        strict |= {"properties": parts, "required": schema.get("required", []), "additionalProperties": False}
    return strict


def _own_keywords(schema: Schema) -> Schema:
    limits = [words.format(schema[key]) for key, words in _LIMITS.items() if schema.get(key) not in (None, _NOT_BLANK)]
    keywords = {
        "type": schema.get("type"),
        "description": " ".join([*schema.get("description", "").split(), *limits]),
        "enum": [schema["const"]] if "const" in schema else schema.get("enum"),
    }
    return {key: value for key, value in keywords.items() if value}


def _inexpressible(where: str, why: str) -> TypeError:
    return TypeError(f"{where} {why}, which a strict schema cannot express. Use a list of answers with named fields.")
