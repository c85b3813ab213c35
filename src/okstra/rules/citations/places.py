"""How agents, compilers, stack traces and code hosts spell a place. Whether one is a citation is decided elsewhere."""

import heapq
import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import Literal, NamedTuple


class Lines(NamedTuple):
    first: int
    last: int | None = None

    @property
    def end(self) -> int:
        return self.last or self.first

    def overlaps(self, other: "Lines") -> bool:
        return self.first <= other.end and other.first <= self.end


class Mention(NamedTuple):
    """Something that is spelled like a place."""

    start: int
    end: int
    path_start: int
    path: str
    lines: tuple[Lines, ...]
    form: Literal["plain", "call", "traceback", "row", "url"]
    """`call` is `a.c(12)`, which may as well be code."""


def lines_between(first: int, last: int | None) -> Lines:
    """An end before the start says nothing."""
    return Lines(first, last if last and last >= first else None)


_N = "[0-9]{1,9}+"
_DASH = r"(?:[-–—‑~]|\.\.)"
_COLUMN = rf"(?:[:.C]{_N})"
_RANGE = rf"L?({_N})({_COLUMN})?(?:[ ]?(?:{_DASH}|to|through)[ ]?L?({_N})({_COLUMN})?)?"
_TIGHT = rf"(?>L?{_N}{_COLUMN}?(?:{_DASH}L?{_N}{_COLUMN}?)?)"
_LOOSE = rf"(?>L?{_N}{_COLUMN}?(?:[ ]?(?:{_DASH}|to|through)[ ]?L?{_N}{_COLUMN}?)?)"
_AND = r"(?:,?[ ](?:and|&)[ ]|,[ ]?)"
# After a space, a number is another line only where no noun follows it: not in "a.py:12, 30 users".
_PAUSE = r"(?=[,)\]`*]|[.:;](?!\S)|[ ]and[ ]|[ ]*$)"
_LIST = rf"(?:{_LOOSE}{_PAUSE}|{_TIGHT})(?:,{_TIGHT}(?![A-Za-z_]|\.\w)|{_AND}{_LOOSE}{_PAUSE}){{0,20}}"
_LONG_LIST = rf"{_LOOSE}(?:{_AND}{_LOOSE}){{0,20}}"
_LINE = r"(?i:lines?|ln\.?|zeile|ligne|l[ií]nea|linha|строка)"

_PATH_CHARACTER = r"[\w./\\@~+%$…-]"
_PATH = rf"(?:<\w[\w -]{{1,24}}>|(?:[A-Za-z]:(?=[\\/]))?{_PATH_CHARACTER}{{1,400}}+)"
# Chinese and Japanese leave no space after a name: `a.py第12行`.
_BEFORE_PARTICLE = r"[^\x00-\x7f]{0,80}+[A-Za-z0-9_./-]{1,400}+(?=[的の第])"
_CLOSERS = r"""[`'"’”*\])]{0,3}"""
# The last two are Vim's `a.py|12 col 5|`, and JSON's `"a.py", "line": 12`.
_JOINT = r"""(?:[:：]~?|\#|†|\?plain=1\#|\|(?=[0-9]+[ ]col[ ])|,\s{0,40}"(?i:line|start_?line|line_?number)":[ ]?)"""
_SUFFIX = rf"""
    (?: {_JOINT} (?P<listed>{_LIST})                                 # a.py:12  a.py:12:5  a.py:12,30-34  a.py#L12-L20
      | \#lines-(?P<bitbucket>{_N}(?::{_N})?)
      | (?P<colon>:[ ]?)?[(\[] (?P<paired>{_N})(?:,[ ]?{_N}){{0,3}} [)\]]       # a.cs(12,5)  A.java:[12,5]
        (?:-\((?P<paired_end>{_N}),{_N}\))?                                         # a.hs:(12,5)-(14,2)
      | (?:[ ]?[,:–—-][ ]?|[ ]|(?=\(lines?[ ][0-9])) (?P<bracket>[(\[])? (?:(?:at|on|in|around|near)[ ]|~)?
        (?: (?i:lines)[ ]?[:=]?[ ]?~?(?P<several>{_LONG_LIST})       # a.py (lines 12, 30 and 34)
          | (?:{_LINE}[ ]?[:=]?[ ]?~?|(?=L[0-9])) (?P<worded>{_LIST}) )             # a.pl line 12  a.py L12
        (?(bracket)[)\]]?)
      | [ ]?[的の（(]?[ ]?第?[ ]?(?P<counted>{_TIGHT})[ ]?(?:行|행|번째[ ]줄)
    ) (?![A-Za-z0-9]|\.[0-9])
"""
# These two are slow to compile, and most runs need neither.
_PLACE = rf"""(?xm)
    (?<![A-Za-z0-9_](?!<)) (?=[\w./\\@~+%$…<-])                    # only where a word begins, and neither
    (?![a-z]++[ ][^0-9(\["] | [A-Za-z0-9_]++(?:[ ]=|\([^0-9l])) (?:  # a plain one ("the log on line 3") nor code
      (?P<url>[A-Za-z][A-Za-z+-]{{1,20}}://[^\s<>"'`)\]]*+)
    | File[ ]"(?P<traced>[^"\n]{{1,400}})",[ ]lines?[ ](?P<traced_lines>{_TIGHT})
    | (?:{_LINE}[ ]|(?=L[0-9]))(?P<leading>{_LONG_LIST})[ ](?:of|in)[ ](?:the[ ])?(?:file[ ])?
      [`'"*]{{0,3}}(?P<trailing>{_PATH})`?
    | (?<=```) (?P<fence_lines>{_N}:{_N}):(?P<fence_path>[^\n`]{{1,400}}+)                # ```12:20:a.py
    | (?:(?<!{_PATH_CHARACTER})|(?=<)) (?![0-9]++:) (?P<path>{_PATH}|{_BEFORE_PARTICLE}) {_CLOSERS} {_SUFFIX}
    )
"""
_URL_PLACE = rf"(?x)(?P<path>[^?#]{{1,600}}?){_SUFFIX}"
_LAST_BREAK = re.compile(rf"(?!{_PATH_CHARACTER}).({_PATH_CHARACTER}*+)$")
_PLAIN_PATH = re.compile(f"{_PATH_CHARACTER}*+")
_RANGES = re.compile(_RANGE)
# ESLint and stylelint name a file on a line of its own, and under it give a row to each `line:column`.
_ROW = re.compile(rf"[ ]++(?P<place>(?P<line>{_N}):{_N})[ ]{{2,}}+(?:error|warning|[✖⚠×‼])[ ].*+\n?")
_HEADING = re.compile(rf"^(?P<path>\S.{{0,400}}+)\n(?={_ROW.pattern})", re.MULTILINE)


def mentions(text: str) -> Iterator[Mention]:
    """In order. They may overlap, as in `see line 12 of a.py`, where `see` could be the file."""
    return heapq.merge(_inline(text), _tabled(text))


def _tabled(text: str) -> Iterator[Mention]:
    for heading in _HEADING.finditer(text):
        position = heading.end()
        while row := _ROW.match(text, position):
            position = row.end()
            if line := int(row["line"]):  # 0:0 is about the whole file
                yield Mention(*row.span("place"), heading.start(), heading["path"].rstrip(), (Lines(line),), "row")


def _inline(text: str) -> Iterator[Mention]:
    position, pattern = 0, re.compile(_PLACE)
    while found := pattern.search(text, position):
        position = found.end()
        if found["url"]:
            if place := re.compile(_URL_PLACE).match(text, found.start(), found.end()):
                yield Mention(*place.span(), place.start(), place["path"], _suffix_lines(place), "url")
        elif found["traced"]:
            yield Mention(
                *found.span(), found.start("traced"), found["traced"], _listed(found["traced_lines"]), "traceback"
            )
        elif found["fence_path"]:
            lines = _listed(found["fence_lines"].replace(":", "-"))
            yield Mention(*found.span(), found.start("fence_path"), found["fence_path"].rstrip(), lines, "plain")
        elif found["trailing"]:
            path = found["trailing"].rstrip(".…")
            end = found.end() - (len(found["trailing"]) - len(path))
            yield Mention(found.start(), end, found.start("trailing"), path, _listed(found["leading"]), "plain")
        else:
            is_call = found["paired"] and not found["colon"] and not text.startswith(":", found.end())
            yield Mention(
                *found.span(), found.start(), found["path"], _suffix_lines(found), "call" if is_call else "plain"
            )
            position = found.end("path")


def after_breaks(paths: Iterable[str]) -> set[str]:
    """How mentions of these paths begin where a space or a bracket breaks one up: `docs` for `my docs/a.md`."""
    last_breaks = map(_LAST_BREAK.search, filterfalse(_PLAIN_PATH.fullmatch, paths))
    return {last_break[1].partition("/")[0] for last_break in last_breaks if last_break}


def _suffix_lines(found: re.Match[str]) -> tuple[Lines, ...]:
    if found["paired"]:
        return (lines_between(int(found["paired"]), int(found["paired_end"] or 0)),)
    spelled = found["listed"] or found["several"] or found["worded"] or found["counted"]
    return _listed(spelled or found["bitbucket"].replace(":", "-"))


def _listed(spelled: str) -> tuple[Lines, ...]:
    if spelled.isdecimal():
        return (Lines(int(spelled)),)
    # In `12:5-20` the range is one of columns.
    return tuple(
        lines_between(int(first), int(last) if last and (last_column or not column) else None)
        for first, column, last, last_column in _RANGES.findall(spelled)
    )
