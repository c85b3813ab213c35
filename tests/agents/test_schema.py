import importlib
import json
import pkgutil
from itertools import filterfalse
from typing import Any, Literal, get_args

import pytest
from jsonschema import Draft7Validator, Draft202012Validator
from pydantic import Field, create_model

import okstra
from okstra.agents.schema import strict_schema
from okstra.crosscheck.answers import Analysis, RaisedFinding
from okstra.crosscheck.evidence import Citation
from okstra.fix.records import MendAnswer
from okstra.model.base import Answer, Model
from okstra.model.words import Severity

ACCEPTED = {"type", "description", "enum", "anyOf", "items", "properties", "required", "additionalProperties"}
OPENAI_MAX_DEPTH = 10


def subclasses(model):
    return {each for child in model.__subclasses__() for each in (child, *subclasses(child))}


def is_stored_only(answer):
    """A record that extends an answer with what okstra itself worked out. No model is asked for it."""
    kinds = [kind for field in answer.model_fields.values() for kind in (field.annotation, *get_args(field.annotation))]
    return answer.__base__ is not Answer and any(kind in subclasses(Model) - subclasses(Answer) for kind in kinds)


def assert_strict(schema, depth=0):
    assert set(schema) <= ACCEPTED
    assert ("type" in schema) != ("anyOf" in schema)
    if schema.get("type") == "object":
        depth += 1
        assert depth <= OPENAI_MAX_DEPTH
        assert (schema["required"], schema["additionalProperties"]) == (list(schema["properties"]), False)
    parts = [*schema.get("properties", {}).values(), *schema.get("anyOf", []), schema.get("items")]
    for part in filter(None, parts):
        assert_strict(part, depth)


def test_fields_are_left_out_by_their_place():
    schema = json.loads(strict_schema(Analysis, frozenset({"findings.proof", "*.external", "title"})))

    finding = schema["properties"]["findings"]["items"]
    assert finding["required"] == list(finding["properties"])
    assert "title" in finding["required"] and "proof" not in finding["required"]
    assert "external" not in json.dumps(schema)


def test_every_answer_in_the_product_has_a_strict_schema():
    for module in pkgutil.walk_packages(okstra.__path__, "okstra."):
        if module.name.split(".")[1] in ("model", "lead", "phases", "report", "app"):
            importlib.import_module(module.name)
    answers = [answer for answer in subclasses(Answer) if answer.__module__.startswith("okstra.")]
    assert Analysis in answers
    for answer in filterfalse(is_stored_only, answers):
        schema = json.loads(strict_schema(answer))
        Draft7Validator.check_schema(schema)
        assert schema["type"] == "object"
        assert_strict(schema)


def test_a_full_answer_fits_its_schema():
    answer = Analysis(findings=[RaisedFinding(title="t", evidence=[Citation(path="a.py", line=1)])])
    validator = Draft202012Validator(json.loads(strict_schema(Analysis)))
    assert validator.is_valid(answer.model_dump(mode="json"))
    assert not validator.is_valid({"findings": []})


def test_descriptions_are_kept_and_limits_are_told_in_words():
    class Rating(Answer):
        """One
        rating."""

        title: Literal["x"]
        default: Severity = Field(Severity.LOW, description="How bad.")
        score: int = Field(ge=0, le=5, description="Higher is better.")

    schema = json.loads(strict_schema(Rating))
    assert schema["description"] == "One rating."
    assert schema["properties"] == {
        "title": {"type": "string", "enum": ["x"]},
        "default": {"type": "string", "description": "How bad.", "enum": list(Severity)},
        "score": {"type": "integer", "description": "Higher is better. At least 0. At most 5."},
    }


@pytest.mark.parametrize("kind", [dict[str, int], list[dict[str, str]] | None, Any, tuple[int, str], list["Odd"]])  # noqa: F821
def test_a_model_that_cannot_be_expressed_is_named(kind):
    with pytest.raises(TypeError, match=r"Odd\.part"):
        strict_schema(create_model("Odd", __base__=Answer, part=(kind, ...)))


def test_a_field_that_an_answer_needs_stays_though_another_answer_does_without_it():
    def fields(answer_type):
        return json.loads(strict_schema(answer_type, frozenset({"findings.id"})))["properties"]["findings"]["items"]

    assert "id" not in fields(Analysis)["required"]
    assert "id" in fields(MendAnswer)["required"]
