"""Reading a plan's command as the shell would, as far as it is a plain list of programs."""

import re
import shlex
from itertools import groupby

_JOINS = ("&&", "|", ";")
# With any of these, the shell decides as it goes which programs run, or where it finds them.
_NOT_PLAIN = re.compile(r"\|\||[(){}`\n#]|<<|PATH=|pipefail")
_CHANGES_THE_SHELL = {".", "source", "eval", "alias", "if", "for", "while", "until", "case"}
_ASSIGNMENT = re.compile(r"\w+=")
_BARE_NAME = re.compile(r"\w[\w.+-]*")
_FILTERS = ("cat", "head", "tail", "tee")


def programs_of(command: str) -> list[str]:
    """The programs that a command needs on PATH, though it may stop before it reaches them or ignore their failure."""
    return [name for name in _first_words(_words(command)) if _BARE_NAME.fullmatch(name)]


def filter_at_the_end(command: str) -> str | None:
    """The filter that a command ends in, if the exit code is that filter's and so says nothing."""
    words = _words(command)
    is_piped = [word for word in words if word in _JOINS][-1:] == ["|"]
    return next((name for name in _first_words(words)[-1:] if is_piped and name in _FILTERS), None)


def _words(command: str) -> list[str]:
    """The command's words and operators, with all that is quoted blanked out. Empty unless it is plain."""
    unquoted = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", "?", command)
    if _NOT_PLAIN.search(unquoted) or {"'", '"', "\\"} & set(unquoted):
        return []
    lexer = shlex.shlex(unquoted, punctuation_chars=True)
    lexer.whitespace_split = True
    words = list(lexer)
    return words if _CHANGES_THE_SHELL.isdisjoint(_first_words(words)) else []


def _first_words(words: list[str]) -> list[str]:
    commands = (each for is_join, each in groupby(words, _JOINS.__contains__) if not is_join)
    return [next((word for word in each if word != "!" and not _ASSIGNMENT.match(word)), "") for each in commands]
