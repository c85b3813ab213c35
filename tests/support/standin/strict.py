"""What OpenAI's strict mode demands of a schema. Codex forwards any schema; only the real API would object."""

_FORBIDDEN = (
    *("allOf", "oneOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas", "patternProperties"),
    *("propertyNames", "unevaluatedProperties", "prefixItems", "contains", "uniqueItems", "default"),
)


def schema_fault(schema):
    """Why the API would answer 400, or None."""
    if schema.get("type") != "object" or "anyOf" in schema:
        return "the root must be an object"
    return next(_faults(schema, "#", schema.get("$defs", {})), None)


def _faults(schema, where, definitions):
    yield from (f"{where}: '{key}' is not permitted" for key in _FORBIDDEN if key in schema)
    if "$ref" in schema:
        if len(schema) > 1:
            yield f"{where}: $ref cannot have other keywords"
        if schema["$ref"] != "#" and schema["$ref"].removeprefix("#/$defs/") not in definitions:
            yield f"{where}: $ref leads nowhere"
    elif "type" not in schema and "anyOf" not in schema:
        yield f"{where}: a schema must have a 'type'"
    if "object" in schema.get("type", ""):
        if schema.get("additionalProperties") is not False:
            yield f"{where}: 'additionalProperties' must be false"
        if set(schema.get("required", [])) != set(schema.get("properties", {})):
            yield f"{where}: 'required' must list every property"
    if "array" in schema.get("type", "") and "items" not in schema:
        yield f"{where}: an array must have 'items'"
    for name, part in _parts(schema):
        yield from _faults(part, f"{where}/{name}", definitions)


def _parts(schema):
    yield from schema.get("properties", {}).items()
    yield from schema.get("$defs", {}).items()
    yield from enumerate(schema.get("anyOf", []))
    if "items" in schema:
        yield "items", schema["items"]
