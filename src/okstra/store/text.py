"""Text as people save it."""

import re
from contextlib import suppress
from pathlib import Path

from okstra.model.errors import Refused

# A few Western words fit several encodings about equally well. So a weak guess counts only beside one of these signs.
_CONFIDENT = 0.15
_NOT_WESTERN = rb"""(?x)
      [\x80-\xff]{4} | (?<![A-Za-z]) [\xa1-\xff]{2} (?![A-Za-z])    # a word with no plain letter
    | [\x81\x82\x83\x8d\x8f\x90\x9d]                                # no character, or hardly one, in Windows-1252
    | [A-Za-z] [\xa3\xa5\xb3\xb9\xbe\xbf] [a-z\xa1-\xff]            # a symbol inside a word
"""


def decode(data: bytes) -> str:
    """Text with no byte-order mark and with `\\n` for every line ending."""
    text = _characters(data).removeprefix("\ufeff")
    if "\r" not in text:
        return text
    text = text.replace("\r\n", "\n")
    # Among ordinary lines, a stray carriage return starts no line for git, grep or an agent.
    return text.replace("\r", "\n") if text.count("\r") >= text.count("\n") else text


def _characters(data: bytes) -> str:
    if b"\0" not in data:  # UTF-16 with no byte-order mark can pass for UTF-8
        with suppress(UnicodeDecodeError):
            return data.decode()
    return data.decode(_guessed_encoding(data), errors="replace")


def _guessed_encoding(data: bytes) -> str:
    import chardet

    guess = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data), compat_names=False)
    believed = guess["confidence"] >= _CONFIDENT or re.search(_NOT_WESTERN, data)
    return guess["encoding"] if believed and guess["encoding"] else "cp1252"


def read_text(path: Path, what: str) -> str:
    """A file that the user named; `what` says which, as in `the brief`."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise Refused(f"Cannot read {what}, {path}: {error.strerror}.", "Check the path.") from error
