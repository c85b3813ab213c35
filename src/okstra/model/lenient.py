"""Fitting the values that models write to the fields of an answer."""

import json
import re
from dataclasses import dataclass
from types import NoneType
from typing import Any, Self, get_args, get_origin

from pydantic.fields import FieldInfo

from okstra.model.words import folded

BLOCKED = "blocked"

_NOTHING = {"", "none", "null", "nil", "no", "false", "na", "notblocked", "notapplicable", "0"}
# JSON can spell these, but no UTF-8 file or command line can hold them.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class Slot:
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


def means_nothing(value: Any) -> bool:
    """`false`, `""`, `"none"`, `"N/A"` and their like."""
    return not value or (isinstance(value, str) and folded(value) in _NOTHING)


def _obstacle(value: Any) -> str | None:
    if means_nothing(value):
        return None
    if value is True:
        return "It gave no reason."
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _as_list(value: str | dict[str, Any]) -> Any:
    """A lone entry, or the whole list encoded as a string."""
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
