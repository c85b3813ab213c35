"""A brief's lines, with code told from prose and HTML comments taken out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from okstra.rules.text import printable

# What pasting from a web page or joining two files leaves behind.
_INVISIBLE = {0xA0: " ", 0x200B: "", 0xFEFF: ""}
_FENCE = re.compile(r"(`{3,}+|~{3,}+)[^`]*|(\{(?:code|noformat))(?::[^}]*)?\}|(<pre)>", re.IGNORECASE)
_CLOSERS = {"{code": "{code}", "{noformat": "{noformat}", "<pre": "</pre>"}
_COMMENT_OR_CODE = re.compile(r"`[^`]*`|<!--")


class Line(NamedTuple):
    text: str
    is_code: bool = False


def scan(text: str) -> Iterator[Line]:
    """A fence or a comment that is never closed is plain text, so that a slip hides nothing."""
    lines = [line.rstrip() for line in printable(text).translate(_INVISIBLE).split("\n")]
    last_comment_end = max((index for index, line in enumerate(lines) if "-->" in line), default=-1)
    unclosed: set[str] = set()
    in_comment, index = False, 0
    while index < len(lines):
        closer = None if in_comment else _closer(lines[index])
        if closer and closer[:3] not in unclosed:
            if end := _fence_end(lines, index, closer):
                yield from (Line(line, is_code=True) for line in lines[index + 1 : end])
                yield Line("")
                index = end + 1
                continue
            unclosed.add(closer[:3])
        prose, in_comment = _without_comments(lines[index], in_comment, closes_later=index < last_comment_end)
        if not closer and (prose or not lines[index]):
            yield Line(prose)
        index += 1


def _closer(line: str) -> str | None:
    if not (fence := _FENCE.fullmatch(line.lstrip())):
        return None
    return fence[1] or _CLOSERS[(fence[2] or fence[3]).lower()]


def _fence_end(lines: list[str], start: int, closer: str) -> int | None:
    return next((index for index in range(start + 1, len(lines)) if lines[index].endswith(closer)), None)


def _without_comments(line: str, in_comment: bool, *, closes_later: bool) -> tuple[str, bool]:
    if not in_comment and "<!--" not in line:
        return line, False
    kept: list[str] = []
    position, last_end = 0, line.rfind("-->")
    while True:
        if in_comment:
            if position > last_end:
                return "".join(kept).rstrip(), True
            position = line.index("-->", position) + 3
        found = _COMMENT_OR_CODE.search(line, position)
        if not found:
            return "".join([*kept, line[position:]]).rstrip(), False
        in_comment = found[0] == "<!--" and (closes_later or found.end() <= last_end)
        kept.append(line[position : found.start() if in_comment else found.end()])
        position = found.end()
