"""Reading a worker's answer."""

import json
from dataclasses import dataclass
from typing import Generic

from pydantic import ValidationError

from okstra.model.base import faults
from okstra.model.calls import A


class NoAnswer(Exception):
    """The text holds nothing like JSON."""


class InvalidAnswer(Exception):
    """The answer is cut off, or does not fit its schema. The faults are worded for the worker."""

    def __init__(self, faults: list[str]) -> None:
        super().__init__("; ".join(faults))
        self.faults = faults


@dataclass(frozen=True)
class Reading(Generic[A]):
    answer: A
    repaired: bool = False


def read_answer(given: object, answer_type: type[A]) -> Reading[A]:
    """`given` is the worker's text, or the value that its CLI already parsed."""
    try:
        if isinstance(given, str):
            if "{" not in given:
                raise NoAnswer("The reply holds no JSON.")
            given = json.JSONDecoder().raw_decode(given, given.index("{"))[0]
        return Reading(answer_type.model_validate(given))
    except ValidationError as error:
        raise InvalidAnswer(faults(error)) from error
    except json.JSONDecodeError as error:
        raise InvalidAnswer([f"Not valid JSON: {error}"]) from error
