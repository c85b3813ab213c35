"""Names that are safe as a folder and inside a git branch name."""

import re
import unicodedata
from typing import TYPE_CHECKING

from okstra.rules.text import digest

if TYPE_CHECKING:  # listings use `slug`, and must not pay for importing pydantic
    from okstra.model.brief import Brief

_LONGEST = 60
_TITLE_WORDS = 5
# File names that say nothing about the task, such as `issue (2).md`.
_GENERIC_STEM = re.compile(
    r"(?:(?:my|new|brief|task|issue|bug|report|ticket|notes?|todo|readme|input|prompt|request|question|untitled|text"
    r"|document|te?mp|draft|copy|log|error|stack|trace|traceback|stacktrace|output|stdin|spec|feature)(?:-|$))*\d{0,2}"
)


def slug(name: str) -> str:
    """Lower-case ASCII words joined by hyphens. Where letters are lost, a digest keeps different names apart."""
    plain = _unaccented(name)
    words = "-".join(re.findall(r"[a-z0-9]+", plain))
    loses_letters = any(not char.isascii() and unicodedata.category(char)[0] in "LNS" for char in plain)
    return _with_digest(words, name) if loses_letters or not 0 < len(words) <= _LONGEST else words


def task_id_for(brief: "Brief", file_stem: str | None) -> str:
    if brief.task_id:
        return slug(brief.task_id)
    if len(brief.tickets) == 1:
        return slug(brief.tickets[0])
    if file_stem and not _GENERIC_STEM.fullmatch(slug(file_stem)):
        return slug(file_stem)
    words = re.findall(r"[a-z0-9]+", _unaccented(brief.title).replace("'", ""))
    # A file is edited between runs and stays the same task, provided that its title tells it from others.
    identity = brief.title if file_stem and len(brief.title.split()) > 2 else brief.text
    return _with_digest("-".join(words[:_TITLE_WORDS]), identity)


def _unaccented(name: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", name).casefold() if not unicodedata.combining(char))


def _with_digest(words: str, identity: str) -> str:
    same_however_typed = " ".join(unicodedata.normalize("NFKC", identity).casefold().split())
    tail = digest(same_however_typed)[:8]
    return f"{words[: _LONGEST - len(tail) - 1].rstrip('-')}-{tail}".lstrip("-")
