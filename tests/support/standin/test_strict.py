import json
import urllib.error
import urllib.request

import pytest

from tests.support.standin import StandIn, text


def closed(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def status_for(schema):
    body = json.dumps({"model": "m", "input": [], "text": {"format": {"schema": schema, "strict": True}}}).encode()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with StandIn([text("ok")]) as api:
        try:
            return direct.open(f"{api.url}/v1/responses", body).status
        except urllib.error.HTTPError as refusal:
            return refusal.code


def test_a_strict_schema_is_accepted():
    assert status_for(closed(a={"anyOf": [{"type": "array", "items": closed()}, {"type": "null"}]})) == 200


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "array", "items": closed()},
        closed(a={"type": "string"}) | {"required": []},
        closed(a={"type": "array", "items": {"type": "object", "properties": {}}}),
        closed(a={"oneOf": [{"type": "string"}]}),
        closed(a={}),
        closed(a={"$ref": "#/$defs/missing"}),
    ],
)
def test_one_that_the_real_api_would_refuse_is_refused(schema):
    assert status_for(schema) == 400
