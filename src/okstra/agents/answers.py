"""Reading a worker's answer out of whatever it printed.

The answer is the last thing in the text that is meant as one. If that is cut off or invalid, so is the reply:
anything valid before it is an echoed example or a draft.
"""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Generic

from pydantic import ValidationError

from okstra.agents.loose_json import Broken, Scanner, TooComplex, Whole
from okstra.agents.schema import strict_schema
from okstra.model.base import Answer, faults
from okstra.model.calls import A
from okstra.model.words import folded
from okstra.rules.text import counted, one_line, printable

_MOST_FAULTS = 20
_QUOTED_KEY = re.compile(r"""[\[{\s]*+["'“]""")
_GOES_ON = re.compile(r"""\s*+(?:,\s*+["'{]|\]\s*+\})""")
_SCHEMA_KEY = re.compile(r'"(\w+)":\{')


class NoAnswer(Exception):
    """The text holds nothing like JSON."""


class InvalidAnswer(Exception):
    """The answer is cut off, or does not fit its schema. The faults are worded for the worker."""

    def __init__(self, faults: list[str]) -> None:
        more = len(faults) - _MOST_FAULTS
        self.faults = faults[:_MOST_FAULTS] + [f"… and {counted(more, 'more fault')}"] * (more > 0)
        super().__init__("; ".join(self.faults))


class OversizedAnswer(InvalidAnswer):
    """The answer is past a limit, which its one fault names. Asking again would not help."""


@dataclass(frozen=True)
class Reading(Generic[A]):
    answer: A
    repaired: bool = False
    """The JSON had to be mended or unwrapped."""
    given: Mapping[str, object] = field(default_factory=dict, compare=False, repr=False)
    """The object as it was sent, with the keys that the answer has no field for."""


def read_answer(given: object, answer_type: type[A], *, prompt: str = "") -> Reading[A]:
    """`given` is the worker's text, or the value that its CLI already parsed. An echo of `prompt` is passed over."""
    try:
        text = _own_words(given, prompt) if isinstance(given, str) else json.dumps(given)
        found = _last_attempt(text, answer_type)
    except (TooComplex, RecursionError) as error:
        raise OversizedAnswer([str(error)]) from error
    value = _unwrapped(found.value, answer_type)
    if not isinstance(value, dict) or (value and not _has_own_key(value, answer_type)):
        keys = ", ".join(each.alias or name for name, each in answer_type.model_fields.items())
        raise InvalidAnswer([f"The answer must be one JSON object with the keys {keys}."])
    try:
        answer = answer_type.model_validate(value)
    except ValidationError as error:
        raise InvalidAnswer(faults(error)) from error
    return Reading(answer, value is not found.value or not _is_json(text[found.start : found.end]), value)


def _own_words(text: str, prompt: str) -> str:
    if "\x1b" in text:
        text = printable(text)
    echo = prompt.strip()
    return text.replace(echo, "\n") if echo else text


def _last_attempt(text: str, answer_type: type[Answer]) -> Whole:
    last: Whole | str | None = None  # a string says what is wrong
    anything: Whole | None = None
    scanner = Scanner(text)
    for found in scanner:
        if isinstance(found, Broken):
            last = _fault(found, text, scanner, answer_type) or last
        elif not _is_schema(found.value):
            anything = found if found.value else anything
            last = _successor(last, found, text, answer_type)
    last = last or anything
    if last is None:
        raise NoAnswer("The reply holds no JSON answer.")
    if isinstance(last, str):
        raise InvalidAnswer([last])
    return last


def _fault(found: Broken, text: str, scanner: Scanner, answer_type: type[Answer]) -> str | None:
    """None for code or prose that merely has a brace in it."""
    cut_off = "The JSON is cut off before its end. Send the whole answer, shorter if need be."
    if found.cut_off:
        return cut_off
    if _has_own_key(found.keys, answer_type):
        if not scanner.skip_rest(found):
            return cut_off
    elif not (_QUOTED_KEY.match(text, found.start) and _is_presented(found, text)):
        return None
    return f"The JSON is not valid at: {one_line(text[found.end : found.end + 40])}"


def _successor(last: Whole | str | None, found: Whole, text: str, answer_type: type[Answer]) -> Whole | str | None:
    if not _has_own_key(_keys(_unwrapped(found.value, answer_type)), answer_type):
        return found if _is_presented(found, text) and _is_misshapen_answer(found.value, answer_type) else last
    if _GOES_ON.match(text, found.end):
        return "The JSON goes on after its closing brace. Check the brackets."
    if last is None or _is_presented(found, text):
        return found
    # In mid-sentence it may be a remark about the answer: "with nothing wrong I would have sent {...}".
    if isinstance(last, Whole) and _is_presented(last, text) and found.end - found.start < last.end - last.start:
        return last if found.value == last.value else "The reply holds more than one answer. Send one."
    return found


def _is_presented(found: Whole | Broken, text: str) -> bool:
    """It begins a line, or follows a colon, a full stop or a tag, rather than standing in mid-sentence."""
    lead = text[max(0, found.start - 80) : found.start].rpartition("\n")[2].rstrip(" \t\ufeff")
    return not lead or lead.endswith((":", ".", ">", "}", "```", "```json"))


def _is_misshapen_answer(value: object, answer_type: type[Answer]) -> bool:
    """As opposed to a status line or a scrap of settings."""
    if not isinstance(value, dict) or not value:
        return True
    known = _words_of(answer_type)
    return any(isinstance(part, list) or folded(key) in known for key, part in value.items())


@cache
def _words_of(answer_type: type[Answer]) -> set[str]:
    return {*map(folded, _SCHEMA_KEY.findall(strict_schema(answer_type))), "error"}


def _unwrapped(value: object, answer_type: type[Answer]) -> object:
    """The answer inside `{"result": ...}`."""
    if isinstance(value, dict) and len(value) == 1 and not _has_own_key(value, answer_type):
        [inner] = value.values()
        if _has_own_key(_keys(inner), answer_type):
            return inner
    return value


def _keys(value: object) -> Collection[str]:
    return value if isinstance(value, dict) else ()


def _has_own_key(keys: Iterable[str], answer_type: type[Answer]) -> bool:
    return any(map(answer_type.has_key, keys))


def _is_schema(value: object) -> bool:
    return isinstance(value, dict) and value.get("type") == "object" and "properties" in value


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True
