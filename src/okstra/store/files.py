"""Whole files: replaced atomically, and read with errors that name them."""

import os
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeVar

from okstra.model.errors import Damaged, Failed, Refused
from okstra.store.layout import okstra_home

if TYPE_CHECKING:
    from okstra.model.base import Model

M = TypeVar("M", bound="Model")
MARKER = "project.json"
"""The file that shows a project's `.okstra/` to be okstra's."""
RUN_FOLDERS = ("tasks", "reviews", "code-reviews")
# A few Western words fit several encodings about equally well. So a weak guess counts only beside one of these signs.
_CONFIDENT = 0.15
_NOT_WESTERN = rb"""(?x)
      [\x80-\xff]{4} | (?<![A-Za-z]) [\xa1-\xff]{2} (?![A-Za-z])    # a word with no plain letter
    | [\x81\x82\x83\x8d\x8f\x90\x9d]                                # no character, or hardly one, in Windows-1252
    | [A-Za-z] [\xa3\xa5\xb3\xb9\xbe\xbf] [a-z\xa1-\xff]            # a symbol inside a word
"""
_PLAIN_CODE = rb"[a-z]{3}[ (.][ -~]{12}"  # UTF-16 has no such run of bytes


def write_file(path: Path, content: str | bytes, *, sync: bool = True) -> None:
    """Readers see the old content or the new, never a part. Skip `sync` only for what can be made again."""
    aside = path.with_name(f".{os.getpid()}-{threading.get_native_id()}.tmp")
    try:
        with open_to_write(aside, "wb") as file:
            write_whole(file, content.encode(errors="replace") if isinstance(content, str) else content, sync=sync)
        aside.replace(path)
        if sync:
            _sync_folder(path.parent)
    except OSError as error:
        if aside.exists():
            aside.unlink()
        raise cannot_write(path, error) from error


def write_output(path: Path, content: str) -> None:
    """A file that the user named. A device or a pipe, such as /dev/stdout, is written to and not replaced."""
    if path.is_char_device() or path.is_fifo():
        path.write_bytes(content.encode(errors="replace"))
    else:
        write_file(path.resolve(), content, sync=False)


def open_to_write(path: Path, mode: str) -> IO[bytes]:
    """Its folder is made if need be. It has no buffer, which would double the system calls of a small write."""
    try:
        return path.open(mode, buffering=0)
    except FileNotFoundError:
        make_folder(path.parent)
        return path.open(mode, buffering=0)


def make_folder(folder: Path) -> None:
    """Make a folder and those above it, but never bring back an `.okstra/` that was deleted or moved under a run."""
    above = (each.parent for each in (folder, *folder.parents) if each.name in RUN_FOLDERS)
    store = next((each for each in above if each.name == ".okstra" and each != okstra_home()), None)
    if store and not (store / MARKER).exists():
        raise project_gone(store.parent)
    folder.mkdir(parents=True, exist_ok=True)


def project_gone(root: Path) -> Failed:
    if not root.exists():
        return Failed(
            f"The project {root} was moved or deleted while okstra was running.",
            "If you moved it, go on at its new place with: okstra resume",
        )
    return Failed(
        f"{root / '.okstra'} was deleted while okstra was running, and its tasks with it; `git clean -x` does that.",
        "Start the task again. Its branches and its stages' worktrees are still there.",
    )


def write_whole(file: IO[bytes], data: bytes, *, sync: bool) -> None:
    while data:
        data = data[file.write(data) :]
    if sync:
        os.fsync(file.fileno())


def cannot_write(path: Path, error: OSError) -> Failed:
    return Failed(f"Cannot write {path}: {error.strerror}.", "Free some space or mend the permissions, then try again.")


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def file_digest(path: Path) -> str | None:
    """None where there is no such file."""
    import hashlib

    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_model(path: Path, model: "Model", *, sync: bool = True) -> None:
    write_file(path, serialised(model), sync=sync)


def serialised(model: "Model") -> str:
    return model.model_dump_json(indent=2) + "\n"


def read_model(path: Path, kind: type[M], fix: str = "Restore it from a backup, or delete it.") -> M:
    from pydantic import ValidationError

    from okstra.model.base import faults

    try:
        return kind.model_validate_json(path.read_bytes())
    except OSError as error:
        raise Damaged(f"Cannot read {path}: {error.strerror}.", fix) from error
    except ValidationError as error:
        raise Damaged(f"{path} is damaged ({faults(error)[0]}).", fix) from error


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
