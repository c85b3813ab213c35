"""Small things done to text and to lists."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import TypeVar

T = TypeVar("T")
_MOST_NAMED = 5
_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_SLUG = 60
# Words, numbers, and the signs that change their meaning: `-1` is not `1`, `1.5` not `15`, and `C++` not `C`.
_SIGNIFICANT = re.compile(r"[^\W\d_]+[+#]*|(?:(?<!\w)-|\.)?\d+|[%$€£¥₩<>=+*/|&^~]|!(?=[\w=(])|\.\.(?=/)")


def printable(text: str) -> str:
    """The text without escape sequences, control characters or direction overrides."""
    return text if text.isprintable() else _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text))


def one_line(text: str, width: int | None = None) -> str:
    """Printable text on one line, cut with an ellipsis at `width`."""
    line = " ".join(printable(text).split())
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def counted(count: int, noun: str, plural: str = "") -> str:
    """A number with its noun: `1 file`, `2 files`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def first_few(names: Sequence[object], *, most: int = _MOST_NAMED) -> str:
    """A list in words, cut short: `a, b, c, d, e and 3 more`."""
    shown, others = names[:most], names[most:]
    return ", ".join(one_line(str(name), 200) for name in shown) + (f" and {len(others):,} more" if others else "")


def time_covered(spans: Iterable[tuple[int, int]]) -> int:
    """The time that the spans cover, each a start and a length, with overlaps counted once."""
    total = reached = 0
    for start, length in sorted(spans):
        total += max(0, start + length - max(start, reached))
        reached = max(reached, start + length)
    return total


def size_in_words(size: int) -> str:
    units = ((10**9, "GB"), (10**6, "MB"), (10**3, "kB"))
    return next((f"{size / unit:.1f} {name}" for unit, name in units if size >= unit), f"{size} B")


def duration(milliseconds: float) -> str:
    """A length of time for people: `4.2 s`, `3 min 5 s`, `1 h 2 min`."""
    if milliseconds < 9950:
        return f"{milliseconds / 1000:.1f} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def clock(moment: datetime) -> str:
    """A moment as every page and message gives it. It is in UTC, so that it reads the same wherever it was written."""
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def digest(content: str | bytes) -> str:
    """The SHA-256 of the content, in hexadecimal."""
    return hashlib.sha256(content.encode(errors="surrogatepass") if isinstance(content, str) else content).hexdigest()


def repeated(values: Iterable[T]) -> list[T]:
    """The values that occur more than once."""
    return [value for value, count in Counter(values).items() if count > 1]


def split_by_size(items: Iterable[T], size_of: Callable[[T], int], limit: int) -> list[list[T]]:
    """Split the items, in order, into parts of at most `limit`. An item over the limit is a part of its own."""
    parts: list[list[T]] = []
    room = 0
    for item in items:
        size = size_of(item)
        if not parts or size > room:
            parts.append([])
            room = limit
        parts[-1].append(item)
        room -= size
    return parts


def slug(name: str) -> str:
    """Lower-case ASCII words joined by hyphens. Where letters are lost, a digest keeps different names apart."""
    plain = unaccented(name)
    words = "-".join(re.findall(r"[a-z0-9]+", plain))
    loses_letters = any(not char.isascii() and unicodedata.category(char)[0] in "LNS" for char in plain)
    return with_digest(words, name) if loses_letters or not 0 < len(words) <= _LONGEST_SLUG else words


def named(words: str, names: Sequence[tuple[str, T]]) -> T | None:
    """The first that has this very name, else the only one whose name differs just in case and punctuation."""
    if exact := [each for name, each in names if name.split() == words.split()]:
        return exact[0]
    given = _SIGNIFICANT.findall(words.casefold())
    alike = [each for name, each in names if given and _SIGNIFICANT.findall(name.casefold()) == given]
    return alike[0] if alike and all(each == alike[0] for each in alike) else None


def unaccented(name: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", name).casefold() if not unicodedata.combining(char))


def with_digest(words: str, identity: str) -> str:
    same_however_typed = " ".join(unicodedata.normalize("NFKC", identity).casefold().split())
    tail = digest(same_however_typed)[:8]
    return f"{words[: _LONGEST_SLUG - len(tail) - 1].rstrip('-')}-{tail}".lstrip("-")
