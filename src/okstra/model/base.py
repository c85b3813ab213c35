"""What all records share: frozen, snake case in Python, camel case on disk."""

from functools import cache
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from okstra.model.lenient import BLOCKED, Slot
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

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    other_keys: ClassVar[dict[str, tuple[str, ...]]] = {}
    """What else models call a field, by the field's name."""

    @classmethod
    def has_key(cls, key: str) -> bool:
        return folded(key) in _slots(cls)

    @model_validator(mode="before")
    @classmethod
    def _read_leniently(cls, given: Any) -> Any:
        given = cls._reshaped(given)
        if not isinstance(given, dict):
            return given
        slots = _slots(cls)
        tidy: dict[str, Any] = {}
        for key, value in given.items():
            slot = slots.get(folded(str(key)))
            if slot and (slot.name not in tidy or (key == slot.name and value)):
                tidy |= slot.filled(value)
        if isinstance(tidy.get(BLOCKED), str):  # a worker that could not start has nothing to list
            return {slot.name: [] for slot in slots.values() if slot.is_list and slot.required} | tidy
        return tidy

    @classmethod
    def _reshaped(cls, given: Any) -> Any:
        """For an answer that models also write in some other shape."""
        return given


@cache
def _slots(model: type[Answer]) -> dict[str, Slot]:
    """By the folded form of every key that names them."""
    fields = {name: Slot.of(name, field) for name, field in model.model_fields.items()}
    others = {folded(key): fields[name] for name, keys in model.other_keys.items() for key in keys}
    return others | {folded(slot.name): slot for slot in fields.values()}


def faults(error: ValidationError) -> list[str]:
    """One line a fault, such as `findings.0.title: Field required`."""
    found = error.errors(include_url=False, include_input=False)
    return [": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]])) for fault in found]
