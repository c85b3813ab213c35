"""The two bases of all records: `Model` for those that okstra makes, and `Answer` for those that models write."""

import dataclasses
import json
import re
from dataclasses import dataclass
from functools import cache
from types import NoneType
from typing import TYPE_CHECKING, Any, ClassVar, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic.fields import FieldInfo

from okstra.model.words import folded

BLOCKED = "blocked"
_NOTHING = {"", "none", "null", "nil", "no", "false", "na", "notblocked", "notapplicable", "0"}
# JSON can spell these, but no UTF-8 file or command line can hold them.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class Model(BaseModel):
    """A record that okstra itself makes."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
        defer_build=True,  # a command pays only for the models that it uses
    )


if TYPE_CHECKING:  # under this name, mypy checks every change against the record's fields
    from dataclasses import replace as replace
else:

    def replace(record, /, **changes):
        """A copy of a model or a dataclass, with some fields changed."""
        if isinstance(record, BaseModel):
            return record.model_copy(update=changes)
        return dataclasses.replace(record, **changes)


class Answer(Model):
    """A record that a model writes. Its schema is strict and its reading lenient.

    Docstrings and field descriptions go into the schema, so they are written for the model.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    other_keys: ClassVar[dict[str, tuple[str, ...]]] = {}
    """What else models call a field, by the field's name."""

    @classmethod
    def has_key(cls, key: str) -> bool:
        return folded(key) in _fields_by_key(cls)

    @model_validator(mode="before")
    @classmethod
    def _read_leniently(cls, given: Any) -> Any:
        given = cls._reshaped(given)
        if not isinstance(given, dict):
            return given
        fields = _fields_by_key(cls)
        tidy: dict[str, Any] = {}
        for key, value in given.items():
            field = fields.get(folded(str(key)))
            if field and (field.name not in tidy or (key == field.name and value)):
                tidy |= field.filled(value)
        if isinstance(tidy.get(BLOCKED), str):  # a worker that could not start has nothing to list
            return {field.name: [] for field in fields.values() if field.is_list and field.required} | tidy
        return tidy

    @classmethod
    def _reshaped(cls, given: Any) -> Any:
        """The value in this answer's own shape. Answers that models also write in another shape override it."""
        return given


def faults(error: ValidationError) -> list[str]:
    """One line a fault, such as `findings.0.title: Field required`."""
    found = error.errors(include_url=False, include_input=False)
    return [": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]])) for fault in found]


def means_nothing(value: Any) -> bool:
    """Whether a model's value stands for nothing: `false`, `""`, `"none"`, `"N/A"` and their like."""
    return not value or (isinstance(value, str) and folded(value) in _NOTHING)


@dataclass(frozen=True)
class _FieldSpec:
    """What reading needs to know about a field."""

    name: str
    required: bool
    nullable: bool
    is_list: bool
    is_text: bool

    @classmethod
    def of(cls, name: str, field: FieldInfo) -> Self:
        nullable = NoneType in get_args(field.annotation)
        kinds = get_args(field.annotation) if nullable else (field.annotation,)
        is_list = any(get_origin(kind) is list for kind in kinds)
        return cls(field.alias or name, field.is_required(), nullable, is_list, is_text=str in kinds)

    def filled(self, value: Any) -> dict[str, Any]:
        """The field's entry, or none where the value says that it was left out."""
        if self.name == BLOCKED and self.is_text and self.nullable:
            value = _obstacle(value)
        if value is None or (not self.is_text and not self.required and value in ("", {}, "null")):
            return {self.name: None} if self.nullable else {}
        if self.is_list and isinstance(value, str | dict) and value:
            value = _as_list(value)
        elif self.is_text and isinstance(value, list) and all(isinstance(line, str) for line in value):
            value = "\n".join(value)
        return {self.name: _storable(value)}


@cache
def _fields_by_key(model: type[Answer]) -> dict[str, _FieldSpec]:
    """An answer's fields, by the folded form of every key that names them."""
    fields = {name: _FieldSpec.of(name, field) for name, field in model.model_fields.items()}
    others = {folded(key): fields[name] for name, keys in model.other_keys.items() for key in keys}
    return others | {folded(field.name): field for field in fields.values()}


def _obstacle(value: Any) -> str | None:
    if means_nothing(value):
        return None
    if value is True:
        return "It gave no reason."
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _as_list(value: str | dict[str, Any]) -> Any:
    """The list that a lone entry stands for, or that a string encodes."""
    if isinstance(value, str) and value.startswith("["):
        try:
            return json.loads(value)
        except ValueError:
            pass
    return [value]


def _storable(value: Any) -> Any:
    if isinstance(value, list):
        return [_storable(entry) for entry in value]
    return _UNSTORABLE.sub("\ufffd", value) if type(value) is str else value
