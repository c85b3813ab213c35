"""A brief's lines, with code told from prose and HTML comments taken out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from okstra.model.words import folded
from okstra.text import printable

# What pasting from a web page or joining two files leaves behind.
_INVISIBLE = {0xA0: " ", 0x200B: "", 0xFEFF: ""}
_FENCE = re.compile(r"(`{3,}+|~{3,}+)[^`]*|(\{(?:code|noformat))(?::[^}]*)?\}|(<pre)>", re.IGNORECASE)
_CLOSERS = {"{code": "{code}", "{noformat": "{noformat}", "<pre": "</pre>"}
_COMMENT_OR_CODE = re.compile(r"`[^`]*`|<!--")
_MARKER = re.compile(r"(?:[-*+–—]|\(?\d{1,3}[.)]|\(?[a-z]\)|[a-z]\.)\s+|[•◦▪‣·●○■]\s*")
_CHECKBOX = re.compile(r"\[([ xX])\]\s*")
_TABLE_RULE = re.compile(r"[|:\s]*+-[-|:\s]*+")
_IMAGE = re.compile(r"!\[[^\[\]]*\]\([^()]*\)|<img\b[^<>]*>|!\w[^!\s]*\.(?:png|jpe?g|gif)(?:\|[^!]*)?!", re.I)
_LAYOUT_TAG = re.compile(r"</?(?:details|summary|p|br|ul|ol|li)\s?/?>", re.I)
_NOTHING = {"", "none", "na", "noresponse", "nothing", "tbd", "todo", "notapplicable"}
_TEMPLATE_TEXT = "aclearandconcisedescription"
_WRAPPED_FROM = 60
ITEM_ID = re.compile(
    r"[*_`\[(]{0,3}(E[BO]|PB)[-_ ‑–]?(\d{1,6})(?![^\W_])[*_`\])]{0,3}\s*([:.)|–—-]?)[*_]{0,2}\s*", re.I
)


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


@dataclass
class Entry:
    parts: list[str]
    indent: int = 0
    is_bullet: bool = False
    unticked: bool = False

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.parts).split())


def read_entries(lines: Sequence[Line], *, one_per_line: bool = False) -> list[Entry]:
    """Wrapped lines, sub-bullets and code stay with their entry, unless the section holds values, one to a line."""
    entries: list[Entry] = []
    after_gap = True
    for line in _without_layout(lines):
        if not line.text.strip():
            after_gap = True
            continue
        entry = Entry([line.text]) if line.is_code else _entry(line.text)
        if entries and not one_per_line and (line.is_code or _continues(entries[-1], entry, after_gap)):
            entries[-1].parts += ["-", *entry.parts] if entry.is_bullet else entry.parts
        else:
            entries.append(entry)
        after_gap = False
    return [entry for entry in entries if _says_something(entry)]


def _without_layout(lines: Sequence[Line]) -> Iterator[Line]:
    for line, following in zip_longest(lines, lines[1:], fillvalue=Line("")):
        if line.is_code:
            yield line
        elif not (_is_table_rule(line.text) or _is_table_rule(following.text) or line.text.startswith("||")):
            text = _LAYOUT_TAG.sub("", _IMAGE.sub("", line.text))
            yield Line(text.lstrip("> ") if text.startswith(">") else text)


def _is_table_rule(text: str) -> bool:
    return "|" in text and bool(_TABLE_RULE.fullmatch(text))


def _entry(line: str) -> Entry:
    text = line.lstrip()
    indent = len(line[: len(line) - len(text)].expandtabs(4))
    if text.startswith("|"):
        return Entry([" | ".join(filter(None, map(str.strip, text.split("|"))))], is_bullet=True)
    marker = _MARKER.match(text)
    text = text[marker.end() :] if marker else text
    if box := _CHECKBOX.match(text):
        return Entry([text[box.end() :]], indent, is_bullet=True, unticked=box[1] == " ")
    return Entry([text], indent, is_bullet=bool(marker))


def _continues(above: Entry, entry: Entry, after_gap: bool) -> bool:
    text, before = entry.parts[0], above.parts[-1]
    if ITEM_ID.match(text):
        return False
    if (above.is_bullet and entry.indent >= above.indent + 2) or ITEM_ID.fullmatch(before):
        return True
    if entry.is_bullet:
        return before.endswith(":") and not above.is_bullet and bool(ITEM_ID.match(above.parts[0]))
    if after_gap:
        return False
    sentence_is_open = not before.endswith((".", "!", "?", ":", "。"))
    return sentence_is_open and (
        len(before) >= _WRAPPED_FROM or (text[0].islower() and not above.parts[0][:1].islower())
    )


def _says_something(entry: Entry) -> bool:
    words = folded(entry.text)
    is_lead_in = entry.text.endswith(":") and not ITEM_ID.match(entry.text)
    return not (words in _NOTHING or words.startswith(_TEMPLATE_TEXT) or is_lead_in)
