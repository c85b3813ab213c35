"""Where a brief comes from: a file, standard input, or the words on the command line."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from okstra.model.errors import Refused
from okstra.store.layout import Project
from okstra.store.text import decode

BRIEF_LIMIT = 1_000_000
_LOOKS_LIKE_A_PATH = re.compile(r"\S*([/\\]\S*|\.[A-Za-z]\w{0,9})")


@dataclass(frozen=True)
class BriefSource:
    text: str
    path: Path | None = None
    typed: bool = False
    """Given as words, so it is about the code as the user has it now, uncommitted work included."""

    def path_in(self, project: Project) -> str | None:
        return project.relative(self.path) if self.path and self.path.is_relative_to(project.root) else None


def read_brief(argument: str) -> BriefSource:
    if argument == "-":
        return BriefSource(_read(sys.stdin.buffer, "on standard input"))
    if os.path.exists(argument):  # noqa: PTH110 (Path.exists raises for a sentence too long to be a file name)
        return brief_file(Path(argument))
    if _LOOKS_LIKE_A_PATH.fullmatch(argument):
        raise Refused(f"There is no file {argument}.", "Check the path, or ask in a sentence.")
    return typed_brief(argument)


def typed_brief(words: str) -> BriefSource:
    return BriefSource(_checked(words.encode(errors="surrogateescape"), "that you gave"), typed=True)


def brief_file(path: Path) -> BriefSource:
    try:
        with path.open("rb") as file:
            return BriefSource(_read(file, str(path)), path.resolve())
    except OSError as error:
        raise Refused(f"Cannot read the brief {path}: {error.strerror}.", "Give a text file, or a sentence.") from error


def _read(stream: BinaryIO, where: str) -> str:
    return _checked(stream.read(BRIEF_LIMIT + 1), where)


def _checked(data: bytes, where: str) -> str:
    if len(data) > BRIEF_LIMIT:
        fix = "Shorten it: put long logs in the repository, and name them in the brief."
        raise Refused(f"The brief {where} is over the limit of 1 MB ({BRIEF_LIMIT:,} bytes).", fix)
    text = decode(data)
    if "\0" in text:
        raise Refused(f"The brief {where} is not text.", "Save it as plain text or Markdown.")
    if not text.strip():
        raise Refused(f"The brief {where} is empty.", "Say what goes wrong, or what you want to know or build.")
    return text
