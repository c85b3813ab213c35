"""A brief's lines as Markdown reads them, and the entries that they form.

Lists are read here and not by the Markdown parser, since an entry may as well be `•`, `(a)` or a plain line.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from markdown_it import rules_block

from okstra.model.markdown import block_parser, only_at, replace_rule
from okstra.model.words import folded
from okstra.text import printable

# What pasting from a web page or joining two files leaves behind.
_INVISIBLE = {0xA0: " ", 0x200B: "", 0xFEFF: ""}
# A tracker's ways to fence code, and a closing fence that was typed at the end of a line.
_WIKI_CODE = re.compile(r"^ *+\{(code|noformat)(?::[^}\n]*)?\}$((?:(?!\{\1).)*+)\{\1\}$", re.I | re.M | re.S)
_HTML_CODE = re.compile(r"^ *+<(pre)>$((?:(?!</?pre>).)*+)</pre>$", re.I | re.M | re.S)
_LATE_FENCE = re.compile(r"^(?![ >]*+(?:[-*+] |\d+[.)] )?```)([^`\n]++)(```)$", re.M)
_COMMENT_OR_CODE = re.compile(r"(`[^`\n]*`)|<!--(?:(?!<!--|-->).)*+-->", re.S)
_MARKER = re.compile(r"(?:[-*+–—]|\(?\d{1,3}[.)]|\(?[a-z]\)|[a-z]\.)\s+|[•◦▪‣·●○■]\s*")
_CHECKBOX = re.compile(r"\[([ xX])\]\s*")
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
    level: int = 0
    """That of the Markdown heading which it is, if any."""
    underline: str = ""


def scan(text: str) -> list[Line]:
    """Tell a brief's code and headings from its prose, and drop its comments, rules and tables' heads."""
    text = "\n".join(line.rstrip() for line in printable(text).translate(_INVISIBLE).split("\n"))
    for code in (_WIKI_CODE, _HTML_CODE):
        text = code.sub(r"~~~~~~~~\2\n~~~~~~~~", text)
    text = _LATE_FENCE.sub(r"\1\n\2", text)
    lines: list[Line | None] = [Line(line) for line in text.split("\n")]
    source = text.split("\n")
    for token in _PARSER.parse(text + "\n", {"last_comment_end": text.rfind("-->")}):
        start, end = token.map or (0, 0)
        if token.type == "fence":
            lines[start:end] = [None, *(Line(line, is_code=True) for line in source[start + 1 : end - 1]), Line("")]
        elif token.type == "heading_open" and "#" in token.markup and not source[start].startswith(("    ", "\t")):
            lines[start] = Line(source[start], level=len(token.markup))
        elif token.type == "heading_open" and "#" not in token.markup and len(source[end - 1].strip()) >= 3:
            heading = Line(source[end - 2], level=int(token.tag[1]), underline=source[end - 1].strip())
            lines[end - 2 : end] = [heading, Line("")]
        elif token.type in ("hr", "unclosed_fence"):
            lines[start] = Line("")
        elif token.type == "table_open":
            lines[start : start + 2] = [None, None]
    return list(_without_comments([line for line in lines if line is not None]))


def _without_comments(lines: Sequence[Line]) -> Iterator[Line]:
    for is_code, group in groupby(lines, lambda line: line.is_code):
        run = list(group)
        text = "\n".join(line.text for line in run)
        if not is_code:
            text = _COMMENT_OR_CODE.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
        for line, kept in zip(run, text.split("\n"), strict=True):
            if kept.strip() or not line.text:
                yield line._replace(text=kept.rstrip())


def _closed_fence(state: rules_block.StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read a fence, but pass over one that is never closed, so that a slip hides nothing."""
    if not rules_block.fence(state, line, end, True):
        return False
    if silent:
        return True
    mark = state.src[state.bMarks[line] + state.tShift[line]]
    unclosed = state.env.setdefault("unclosed", set())  # searching again for each would take quadratic time
    if mark not in unclosed:
        rules_block.fence(state, line, end, False)
        if state.tokens[-1].content.count("\n") == state.line - line - 2:
            return True
        state.tokens.pop()
        unclosed.add(mark)
    state.push("unclosed_fence", "", 0).map = [line, line + 1]
    state.line = line + 1
    return True


def _closed_comment(state: rules_block.StateBlock, line: int, end: int, silent: bool) -> bool:
    return state.bMarks[line] < state.env["last_comment_end"] and rules_block.html_block(state, line, end, silent)


_PARSER = block_parser("fence", "html_block", "heading", "lheading", "hr", "table")
_PARSER.options["html"] = True
replace_rule(_PARSER, "fence", _closed_fence)
replace_rule(_PARSER, "html_block", only_at("<!--", _closed_comment))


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
    """Group lines into entries. Wrapped lines, sub-bullets and code stay with theirs, unless `one_per_line`."""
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
    for line in lines:
        if line.is_code:
            yield line
        elif not line.text.startswith("||"):  # the head of a table in wiki markup
            text = _LAYOUT_TAG.sub("", _IMAGE.sub("", line.text))
            yield Line(text.lstrip("> ") if text.startswith(">") else text)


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
