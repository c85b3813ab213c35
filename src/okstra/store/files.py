"""Whole files: replaced atomically, and read with errors that name them."""

import codecs
import hashlib
import json
import os
import re
import stat
import threading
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
_PLAIN_CODE = re.compile(rb"[a-z]{3}[ (.][ -~]{12}")  # UTF-16 has no such run of bytes


def write_file(path: Path, content: str | bytes, *, sync: bool = True, private: bool = False) -> None:
    """Replace a file atomically, and keep its permissions. Skip `sync` only for what can be made again.

    A new file that is `private` can be read by its owner alone.
    """
    temporary = path.with_name(f".{os.getpid()}-{threading.get_native_id()}.tmp")
    try:
        with open_to_write(temporary, "wb") as file:
            if mode := _mode_of(path) or (0o600 if private else None):
                os.fchmod(file.fileno(), mode)
            write_whole(file, content.encode(errors="replace") if isinstance(content, str) else content, sync=sync)
        temporary.replace(path)
        if sync:
            _sync_folder(path.parent)
    except OSError as error:
        if temporary.exists():
            temporary.unlink()
        raise cannot_write(path, error) from error


def write_output(path: Path, content: str) -> None:
    """Write a file that the user named. A device or a pipe, such as /dev/stdout, is written to and not replaced."""
    if path.is_char_device() or path.is_fifo():
        path.write_bytes(content.encode(errors="replace"))
    else:
        write_file(path.resolve(), content, sync=False)


def open_to_write(path: Path, mode: str) -> IO[bytes]:
    """Open a file without a buffer, making its folder if need be."""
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


def _mode_of(path: Path) -> int | None:
    return stat.S_IMODE(path.stat().st_mode) if path.is_file() and not path.is_symlink() else None


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def file_digest(path: Path) -> str | None:
    """The SHA-256 of a file; None where there is no such file."""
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


def read_text(path: Path, what: str) -> str:
    """Read a file that the user named. `what` says which in an error, as in `the brief`."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise Refused(f"Cannot read {what}, {path}: {error.strerror}.", "Check the path.") from error


def decode(data: bytes) -> str:
    """Turn a user's file into text, whatever its encoding."""
    import chardet

    detected = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=["iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext"],  # these would claim valid UTF-8
        max_bytes=len(data) + 1,
        compat_names=False,
    )
    return _with_plain_line_endings(data.decode(detected["encoding"] or "utf-8", errors="replace"))


def decode_source(data: bytes) -> str:
    """Turn source code into text as the agents' tools do: as UTF-8, unless it opens as UTF-16 or UTF-32."""
    encoding = json.detect_encoding(data)  # it goes by the first four bytes alone
    text = data.decode(encoding, errors="replace")
    if not encoding.startswith("utf-8") and _hides_code(text, data):
        text = data.decode(errors="replace")
    return _with_plain_line_endings(text)


def _hides_code(text: str, data: bytes) -> bool:
    """Whether ordinary code only poses as UTF-16, in which a reviewer would see it as one line of Chinese."""
    has_mark = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    loses_lines = b"\n" in data and 2 * text.count("\n") <= data.count(b"\n")
    return (loses_lines and not has_mark) or bool(_PLAIN_CODE.search(data))


def _with_plain_line_endings(text: str) -> str:
    text = text.replace("\r\n", "\n")
    # Among ordinary lines, a stray carriage return starts no line for git, grep or an agent.
    return text.replace("\r", "\n") if text.count("\r") >= text.count("\n") else text
