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
_PLAIN_CODE = rb"[a-z]{3}[ (.][ -~]{12}"  # UTF-16 has no such run of bytes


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
    return data.decode(_encoding(data), errors="replace")


def _encoding(data: bytes) -> str:
    import chardet

    guess = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data), compat_names=False)
    name = guess["encoding"] or ""
    if name.startswith(("utf-16", "utf-32")) and _holds_wide_text(data, name):
        return name
    if _is_utf8_with_strays(data):
        return "utf-8"
    believed = guess["confidence"] >= _CONFIDENT or re.search(_NOT_WESTERN, data)
    return name if believed and name and not name.startswith("utf") else "cp1252"


def _holds_wide_text(data: bytes, encoding: str) -> bool:
    """A NUL or two can make ordinary code pass for UTF-16, in which it would look like one line of Chinese."""
    keeps_its_lines = 2 * data.decode(encoding, errors="replace").count("\n") > data.count(b"\n") or b"\n" not in data
    return (keeps_its_lines or data.startswith((b"\xff\xfe", b"\xfe\xff"))) and not re.search(_PLAIN_CODE, data)


def _is_utf8_with_strays(data: bytes) -> bool:
    """Agents read such a file as UTF-8. In an older encoding, hardly a word is valid UTF-8 by chance."""
    words = set(re.findall(rb"[\x80-\xff]+", data))
    return 10 * sum("\ufffd" not in word.decode(errors="replace") for word in words) >= len(words)


def read_text(path: Path, what: str) -> str:
    """A file that the user named; `what` says which, as in `the brief`."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise Refused(f"Cannot read {what}, {path}: {error.strerror}.", "Check the path.") from error
