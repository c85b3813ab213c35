"""Finding JSON in a model's text.

Slips that leave no doubt are mended: stray or missing commas, other quotation marks, bare keys, comments, Python's
constants, raw line breaks and unescaped quotation marks in a string. Nothing is ever completed. Repair libraries
close whatever is open, which would turn half an answer into a whole one.
"""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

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
