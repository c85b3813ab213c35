"""Text as people save it."""

import re
from contextlib import suppress
from pathlib import Path

from okstra.model.errors import Refused

# Left to choose among all that it knows, the library takes most Western text for Baltic or Central European.
_WIDE = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]
_LEGACY = ["cp1252", "cp1251", "cp932", "cp949", "gb18030", "big5"]
_NON_LATIN_WORD = rb"[\x80-\xff]{4}|[\x81-\x83]"  # the second is how kana begin in Shift JIS


def decode(data: bytes) -> str:
    """Text with no byte-order mark and with `\\n` for every line ending."""
    text = _characters(data).removeprefix("\ufeff")
    if "\r" not in text:
        return text
    text = text.replace("\r\n", "\n")
    # Among ordinary lines, a stray carriage return starts no line for git, grep or an agent.
    return text.replace("\r", "\n") if text.count("\r") >= text.count("\n") else text


def _characters(data: bytes) -> str:
    is_wide = b"\0" in data or data.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not is_wide:
        with suppress(UnicodeDecodeError):
            return data.decode()
    if is_wide or re.search(_NON_LATIN_WORD, data):
        from charset_normalizer import from_bytes

        if best := from_bytes(data, cp_isolation=_WIDE if is_wide else _LEGACY, preemptive_behaviour=False).best():
            return str(best)
    return data.decode("cp1252", errors="replace")


def read_text(path: Path, what: str) -> str:
    """A file that the user named; `what` says which, as in `the brief`."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise Refused(f"Cannot read {what}, {path}: {error.strerror}.", "Check the path.") from error
