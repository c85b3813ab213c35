"""Finding the answer in a model's reply: a whole JSON object, alone, in a fence or amid prose.

Nothing is mended or completed, and nothing inside or before a broken answer is taken in its place.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Generic

from pydantic import ValidationError

from okstra.agents.schema import strict_schema
from okstra.model.base import Answer, faults
from okstra.model.calls import A
from okstra.model.words import folded
from okstra.text import counted, one_line, printable

_MOST_LEVELS = 64
_MOST_BROKEN_VALUES = 2000
_MOST_FAULTS = 20
_TOO_DEEP = f"The answer is nested more than {_MOST_LEVELS} levels deep."
_CUT_OFF = "The JSON is cut off before its end. Send the whole answer, shorter if need be."
# What is meant as an object, valid or not. Also only its brace or its fence, when the text stops there.
_OPENING = re.compile(
    r"""(?:\[\s*+)?\{\s*+(?:(?P<quote>["'“])|\}|\w{1,80}+\s*+:|//|/\*|\Z) | \[\s*+\[\s*+["'] | ```json\s*+\Z""", re.X
)
_STRUCTURE = re.compile(
    r"""(?P<open>[\[{]) | (?P<close>[\]}]) | (?P<fence>\n[ \t]*+```)
      | (?P<quote>["'])(?:(?!(?P=quote))[^\\\n]|\\.)*+(?:(?P=quote)|(?P<unclosed>))""",
    re.X,
)
_KEY = re.compile(r"""\b(\w++)["'”]?\s*+:""")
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
class ParsedAnswer(Generic[A]):
    answer: A
    repaired: bool = False
    """The answer had to be taken out of a wrapper, such as `{"result": ...}`."""
    given: Mapping[str, object] = field(default_factory=dict, compare=False, repr=False)
    """The object as it was sent, with the keys that the answer has no field for."""


@dataclass(frozen=True)
class _JsonValue:
    start: int
    end: int
    value: Any


def read_answer(given: object, answer_type: type[A], *, prompt: str = "") -> ParsedAnswer[A]:
    """Read a worker's text, or the value that its CLI already parsed. An echo of `prompt` is passed over."""
    try:
        text = _own_words(given, prompt) if isinstance(given, str) else json.dumps(given)
        found = _last_attempt(text, answer_type)
    except RecursionError as error:
        raise OversizedAnswer([_TOO_DEEP]) from error
    if _is_too_deep(found.value):
        raise OversizedAnswer([_TOO_DEEP])
    value = _unwrapped(found.value, answer_type)
    if not isinstance(value, dict) or (value and not _has_own_key(value, answer_type)):
        keys = ", ".join(each.alias or name for name, each in answer_type.model_fields.items())
        raise InvalidAnswer([f"The answer must be one JSON object with the keys {keys}."])
    try:
        answer = answer_type.model_validate(value)
    except ValidationError as error:
        raise InvalidAnswer(faults(error)) from error
    return ParsedAnswer(answer, value is not found.value, value)


def _own_words(text: str, prompt: str) -> str:
    if "\x1b" in text:
        text = printable(text)
    echo = prompt.strip()
    return text.replace(echo, "\n") if echo else text


def _last_attempt(text: str, answer_type: type[Answer]) -> _JsonValue:
    last: _JsonValue | str | None = None  # a string says what is wrong
    anything: _JsonValue | None = None
    for found in _values(text, answer_type):
        if isinstance(found, str):
            last = found
        elif not _is_schema(found.value):
            anything = found if found.value else anything
            last = _successor(last, found, text, answer_type)
    last = last or anything
    if last is None:
        raise NoAnswer("The reply holds no JSON answer.")
    if isinstance(last, str):
        raise InvalidAnswer([last])
    return last


def _values(text: str, answer_type: type[Answer]) -> Iterator[_JsonValue | str]:
    """Yield each outermost JSON value in order, and for a broken answer what is wrong with it."""
    decoder, position, broken = json.JSONDecoder(), 0, 0
    while opening := _OPENING.search(text, position):
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            if (broken := broken + 1) > _MOST_BROKEN_VALUES:
                raise OversizedAnswer([f"The reply has over {_MOST_BROKEN_VALUES:,} pieces of broken JSON."]) from error
            fault, position = _fault(opening, error.pos, answer_type)
            yield from filter(None, [fault])
        except ValueError as error:
            raise InvalidAnswer(["The JSON holds a number that is too long."]) from error
        else:
            yield _JsonValue(opening.start(), position, value)


def _fault(opening: re.Match[str], fault_at: int, answer_type: type[Answer]) -> tuple[str | None, int]:
    """Say what is wrong with a broken value, and where to read on. Code that merely has a brace is no fault."""
    text, start = opening.string, opening.start()
    if not text[max(fault_at, opening.end()) :].strip():
        return _CUT_OFF, len(text)
    line, _, later_lines = text[fault_at:].partition("\n")
    seen = text[start:fault_at] + line if opening["quote"] else opening[0]
    is_presented = _is_presented(start, text)
    is_last = opening["quote"] and not later_lines.strip()
    if not (is_presented or is_last or _has_own_key(_KEY.findall(seen), answer_type)):
        return None, max(fault_at, start + 1)
    end, is_closed = _extent(text, start)
    if not is_closed:
        return _CUT_OFF, end
    body = text[start:end]
    if _has_own_key(_KEY.findall(body), answer_type) or (is_presented and (opening["quote"] == '"' or "[" in body)):
        return f"The JSON is not valid at: {one_line(text[fault_at : fault_at + 40])}", end
    return None, end


def _extent(text: str, start: int) -> tuple[int, bool]:
    """Find where a broken value ends, and whether it is closed there or only stopped by a fence or the text's end."""
    depth, in_string = 0, False
    for mark in _STRUCTURE.finditer(text, start):
        depth += (mark.lastgroup == "open") - (mark.lastgroup == "close")
        in_string = in_string or mark.lastgroup == "unclosed"  # from here on, a fence may be one that it quotes
        if depth <= 0 or (mark.lastgroup == "fence" and not in_string):
            return mark.end(), depth <= 0
    return len(text), False


def _successor(
    last: _JsonValue | str | None, found: _JsonValue, text: str, answer_type: type[Answer]
) -> _JsonValue | str | None:
    """Decide whether a later value takes the place of the last attempt at an answer."""
    if not _has_own_key(_keys(_unwrapped(found.value, answer_type)), answer_type):
        return found if _is_presented(found.start, text) and _is_misshapen_answer(found.value, answer_type) else last
    if _GOES_ON.match(text, found.end):
        return "The JSON goes on after its closing brace. Check the brackets."
    if last is None or _is_presented(found.start, text):
        return found
    # In mid-sentence it may be a remark about the answer: "with nothing wrong I would have sent {...}".
    is_shorter = isinstance(last, _JsonValue) and found.end - found.start < last.end - last.start
    if isinstance(last, _JsonValue) and is_shorter and _is_presented(last.start, text):
        return last if found.value == last.value else "The reply holds more than one answer. Send one."
    return found


def _is_presented(start: int, text: str) -> bool:
    """Whether a value begins a line, or follows a colon, a full stop or a tag, rather than standing in mid-sentence."""
    lead = text[max(0, start - 80) : start].rpartition("\n")[2].rstrip(" \t\ufeff")
    return not lead or lead.endswith((":", ".", ">", "}", "```", "```json"))


def _is_misshapen_answer(value: object, answer_type: type[Answer]) -> bool:
    """Whether a value is meant as the answer, as opposed to a status line or a scrap of settings."""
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


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(_MOST_LEVELS):
        containers = (
            each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
        )
        level = [inner for container in containers for inner in container]
    return any(isinstance(each, dict | list) for each in level)
