"""Finding JSON in a model's text.

Slips that leave no doubt are mended: stray or missing commas, other quotation marks, bare keys, comments, Python's
constants, raw line breaks and unescaped quotation marks in a string. Nothing is ever completed. Repair libraries
close whatever is open, which would turn half an answer into a whole one.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Generic

from pydantic import ValidationError

from okstra.agents.schema import strict_schema
from okstra.model.base import Answer, faults
from okstra.model.calls import A
from okstra.model.words import folded
from okstra.text import counted, one_line, printable

MAX_DEPTH = 64
MAX_STEPS = 1_000_000
# Also the first few characters of an object, or only its fence, when the text stops there.
_OPENING = re.compile(
    r"""(?:\[\s*+)?\{\s*+(?:["'“}]|\w{1,80}+\s*+:|//|/\*|\Z) | \[\s*+\[\s*+["'] | ```json\s*+\Z""", re.VERBOSE
)
_TOKEN = re.compile(
    r"""\s*+(?: (?P<mark>[][{}:,]) | (?P<quote>["'“]) | (?P<number>-?[0-9]{1,99}+(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?)
              | (?P<word>\w++) | (?P<comment>//[^\n]*+|/\*(?s:.){0,500}?\*/) | (?P<other>\S) | (?P<end>\Z) )""",
    re.VERBOSE,
)
_CLOSING_QUOTE = {'"': re.compile('"'), "'": re.compile("'"), "“": re.compile("[“”]")}
_AFTER_STRING = re.compile(r"""[ \t]*+(?:[,:}\]\r\n]|/[/*]|\Z)""")
_ESCAPE = re.compile(r"""(\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))|\\'|["\\]""")
_MENDED_ESCAPES = {"\\'": "'", '"': '\\"', "\\": "\\\\"}
_STRUCTURE = re.compile(r"""(?P<open>[\[{])|(?P<close>[\]}])|"(?:[^"\\\n]|\\.){0,2000}"|(?P<fence>\n[ \t]*+```)""")
_CONSTANTS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}
_STRAY_QUOTE_REACH = 2000
_CHARACTERS_A_STEP = 256
_STEPS_A_VALUE = 15  # what the caller spends on weighing it
_MOST_FAULTS = 20
_QUOTED_KEY = re.compile(r"""[\[{\s]*+["'“]""")
_GOES_ON = re.compile(r"""\s*+(?:,\s*+["'{]|\]\s*+\})""")
_SCHEMA_KEY = re.compile(r'"(\w+)":\{')


class TooComplex(Exception):
    """The text is past a limit that keeps reading it quick and small."""


@dataclass(frozen=True)
class Whole:
    start: int
    end: int
    value: Any


@dataclass(frozen=True)
class Broken:
    start: int
    end: int
    cut_off: bool
    """It is never closed."""
    fault_at: int
    keys: Collection[str]
    """Those that were read before the fault."""


class _Unreadable(Exception):
    pass


def _plain_object(text: str) -> Whole | None:
    """The usual reply: one small, valid object and nothing else, which `json` reads many times as fast."""
    if text.startswith("{") and text.count("{") + text.count("[") <= MAX_DEPTH and len(text) < MAX_STEPS // 2:
        with suppress(ValueError):
            return Whole(0, len(text.rstrip()), json.loads(text))
    return None


class Scanner:
    """Yields each outermost object or list of objects, in order, in time linear in the text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._steps = 0.0
        self._position = self._token_start = self._depth = 0
        self._last_string: int | None = None
        self._suspect: int | None = None  # where the string just before the current token began
        self._keys: set[str] = set()

    def __iter__(self) -> Iterator[Whole | Broken]:
        plain = _plain_object(self._text)
        return iter([plain]) if plain else self._scan()

    def _scan(self) -> Iterator[Whole | Broken]:
        while opening := _OPENING.search(self._text, self._position):
            start = self._position = opening.start()
            self._spend(_STEPS_A_VALUE)
            self._depth, self._keys, self._last_string = 0, set(), None
            try:
                value = self._value(*self._next())
            except _Unreadable:
                yield self._broken(start, opening.end())
            else:
                yield Whole(start, self._position, value)

    def skip_rest(self, broken: Broken) -> bool:
        """Pass over what remains of a broken value, so that nothing inside it is found. True if it ever closes."""
        self._position = len(self._text)
        for mark in _STRUCTURE.finditer(self._text, broken.fault_at):
            self._spend(1)
            self._depth += (mark.lastgroup == "open") - (mark.lastgroup == "close")
            if self._depth <= 0 or mark.lastgroup == "fence":
                self._position = mark.end()
                break
        return self._depth <= 0

    def _broken(self, start: int, opening_end: int) -> Broken:
        self._spend((self._position - start) // _CHARACTERS_A_STEP)
        end = max(self._token_start, start + 1)
        cut_off = self._position == len(self._text) or opening_end == len(self._text)
        fault_at = start + len(self._text[start:end].rstrip())
        # What looked like a string may have been prose, with a real object beginning inside it.
        self._position = len(self._text) if cut_off else self._suspect or end
        return Broken(start, end, cut_off, fault_at, self._keys)

    def _value(self, kind: str, token: str) -> Any:
        if token == "{" and kind == "mark":
            return dict(self._member(*first) for first in self._entries("}"))
        if token == "[" and kind == "mark":
            return [self._value(*first) for first in self._entries("]")]
        if kind == "quote":
            return token
        if kind == "number":
            return int(token) if token.lstrip("-").isdigit() else float(token)
        if kind == "word" and token in _CONSTANTS:
            return _CONSTANTS[token]
        raise _Unreadable

    def _member(self, kind: str, key: str) -> tuple[str, Any]:
        if kind not in ("quote", "word"):
            raise _Unreadable
        self._keys.add(key)
        if self._next() != ("mark", ":"):
            raise _Unreadable
        return key, self._value(*self._next())

    def _entries(self, closer: str) -> Iterator[tuple[str, str]]:
        """The first token of each entry, up to the closing bracket."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise TooComplex(f"The answer is nested more than {MAX_DEPTH} levels deep.")
        while (token := self._next()) != ("mark", closer):
            if token != ("mark", ","):
                yield token
        self._depth -= 1

    def _next(self) -> tuple[str, str]:
        self._suspect, self._last_string = self._last_string, None
        kind = "comment"
        while kind == "comment":
            self._spend(1)
            match = _TOKEN.match(self._text, self._position)
            assert match and match.lastgroup
            kind, token = match.lastgroup, match[match.lastgroup]
            self._token_start, self._position = match.span(kind)
        return kind, self._string(token) if kind == "quote" else token

    def _string(self, opener: str) -> str:
        start = self._last_string = self._position
        end = self._string_end(opener)
        if end is None:
            self._position = len(self._text)
            raise _Unreadable
        self._position = end + 1
        return self._unescaped(self._text[start:end])

    def _string_end(self, opener: str) -> int | None:
        """The first closing mark after which JSON can go on. One that code follows, as in `say("hi")`, is content."""
        first = self._unescaped_mark(opener, self._position, len(self._text))
        end = first
        while first is not None and end is not None and not _AFTER_STRING.match(self._text, end + 1):
            reach = first + _STRAY_QUOTE_REACH
            line_end = self._text.find("\n", end, reach)
            end = self._unescaped_mark(opener, end + 1, reach if line_end < 0 else line_end)
        return first if end is None else end

    def _unescaped_mark(self, opener: str, start: int, stop: int) -> int | None:
        while mark := _CLOSING_QUOTE[opener].search(self._text, start, stop):
            before = self._text[start : mark.start()]
            if (len(before) - len(before.rstrip("\\"))) % 2 == 0:
                self._spend(1)
                return mark.start()
            self._spend(0.25)
            start = mark.end()
        return None

    def _unescaped(self, body: str) -> str:
        if "\\" not in body:
            return body
        try:
            return str(json.loads(f'"{body}"', strict=False))
        except ValueError:
            self._spend(body.count("\\") / 4)
            mended = _ESCAPE.sub(lambda found: found[1] or _MENDED_ESCAPES[found[0]], body)
            return str(json.loads(f'"{mended}"', strict=False))

    def _spend(self, steps: float) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooComplex(f"The answer has more than {MAX_STEPS:,} parts.")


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
    """The JSON had to be mended or unwrapped."""
    given: Mapping[str, object] = field(default_factory=dict, compare=False, repr=False)
    """The object as it was sent, with the keys that the answer has no field for."""


def read_answer(given: object, answer_type: type[A], *, prompt: str = "") -> ParsedAnswer[A]:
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
    return ParsedAnswer(answer, value is not found.value or not _is_json(text[found.start : found.end]), value)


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
