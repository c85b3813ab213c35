"""Text as people save it."""

import codecs
from pathlib import Path

from okstra.model.errors import Refused


def decode(data: bytes) -> str:
    """Text with no byte-order mark and with `\\n` for every line ending."""
    try:
        text = data.removeprefix(codecs.BOM_UTF8).decode()
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        best = from_bytes(data).best()
        text = str(best) if best else data.decode("latin-1")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, what: str) -> str:
    """A file that the user named; `what` says which, as in `the brief`."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise Refused(f"Cannot read {what}, {path}: {error.strerror}.", "Check the path.") from error
