"""What all records share: frozen, snake case in Python, camel case on disk."""

from functools import cache
from typing import Any, Self, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from okstra.model.words import folded


class Model(BaseModel):
    """A record that okstra itself makes."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
        defer_build=True,  # a command pays only for the models that it uses
    )

    def but(self, **changes: object) -> Self:
        """A copy with some fields changed."""
        return self.model_copy(update=changes)


class Answer(Model):
    """A record that a model writes. Its schema is strict and its reading lenient.

    Docstrings and field descriptions go into the schema, so they are written for the model.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=False)

    @model_validator(mode="before")
    @classmethod
    def _read_leniently(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = _fields_by_folded_name(cls)
        tidy = {}
        for key, value in given.items():
            name, is_list = fields.get(folded(str(key)), (None, False))
            if name and value is not None:
                tidy[name] = [value] if is_list and isinstance(value, str | dict) and value else value
        return tidy


@cache
def _fields_by_folded_name(model: type[BaseModel]) -> dict[str, tuple[str, bool]]:
    return {
        folded(field.alias or name): (field.alias or name, get_origin(field.annotation) is list)
        for name, field in model.model_fields.items()
    }


def faults(error: ValidationError) -> list[str]:
    """One line a fault, such as `findings.0.title: Field required`."""
    found = error.errors(include_url=False, include_input=False)
    return [": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]])) for fault in found]
