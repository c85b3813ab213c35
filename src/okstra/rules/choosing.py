"""Which of several names the user has typed."""

import re
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")

# Words, numbers, and the signs that change their meaning: `-1` is not `1`, `1.5` not `15`, and `C++` not `C`.
_TELLING = re.compile(r"[^\W\d_]+[+#]*|(?:(?<!\w)-|\.)?\d+|[%$€£¥₩<>=+*/|&^~]|!(?=[\w=(])|\.\.(?=/)")


def named(words: str, names: Sequence[tuple[str, T]]) -> T | None:
    """The first that has this very name, else the only one whose name differs just in case and punctuation."""
    if exact := [each for name, each in names if name.split() == words.split()]:
        return exact[0]
    said = _TELLING.findall(words.casefold())
    alike = [each for name, each in names if said and _TELLING.findall(name.casefold()) == said]
    return alike[0] if alike and all(each == alike[0] for each in alike) else None
