"""What each source file defines and calls, as the graphify library reads it. The results are cached by blob id.

The library runs in child processes (this module, run as a program), since it is slow and its grammars are native code.
It gets one file at a time, under a neutral name in an empty folder, so it finds no settings of the repository's.
"""

import asyncio
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from okstra.model.errors import Failed
from okstra.store.files import write_file
from okstra.store.layout import okstra_home
from okstra.text import one_line, split_by_size
from okstra.workspace.folders import scratch_folder
from okstra.workspace.git.snapshots import SnapshotFiles
from okstra.workspace.git.withheld import holds_credentials
from okstra.workspace.process import Limits, run_process
from okstra.workspace.threads import entered_in_thread

# By the name of the library's extractor. Those left out know no calls, or start a preprocessor.
_SUFFIXES = {
    "python": ".py",
    "js": ".js .jsx .mjs .cjs .ts .tsx .mts .cts",
    "go": ".go",
    "rust": ".rs",
    "java": ".java",
    "kotlin": ".kt",
    "scala": ".scala",
    "csharp": ".cs",
    "cpp": ".c .h .cc .cpp .cxx .hpp",
    "ruby": ".rb",
    "php": ".php",
    "swift": ".swift",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_CACHE_FORMAT = 2
_LARGEST_FILE = 1_000_000
_BYTES_A_PROCESS = 1_500_000
_MOST_PROCESSES = 4
_LIMITS = Limits(seconds=600, memory_bytes=4e9)
_STARTS_A_STATEMENT = re.compile(r"\s*[\w@]")


@dataclass(frozen=True, slots=True)
class Symbol:
    """A function, method or type."""

    name: str
    owner: str
    """The type or function that it is defined in, if any."""
    is_local: bool
    """Whether that is a function."""
    line: int
    end: int
    bases: list[str]


@dataclass(frozen=True, slots=True)
class CallSite:
    name: str
    line: int
    caller: int | None
    """An index into the file's symbols; None at the top level."""
    callee: int | None = None
    """Likewise, if the library found it in this file."""
    receiver: str | None = None
    """What stands before the dot, or its type. Empty if that is not known, and None if there is no dot."""


@dataclass(frozen=True, slots=True)
class Outline:
    """All that is known of one file."""

    symbols: list[Symbol]
    calls: list[CallSite]
    mentions: frozenset[str]
    """The names that it uses, and in lower case the words in the paths that it imports."""


_OUTLINE = TypeAdapter(Outline)


def graph_cache() -> Path:
    return okstra_home() / "graph-cache"


def language_of(path: str) -> str | None:
    return (
        None if path.endswith((".min.js", ".d.ts", ".d.mts", ".d.cts")) else _LANGUAGES.get(PurePosixPath(path).suffix)
    )


async def read_outlines(
    code: SnapshotFiles, paths: Sequence[str], on_progress: Callable[[int, int], None]
) -> dict[str, Outline | None]:
    """Outline the source files among `paths`; None for one that is too large, or that the library could not read.

    `on_progress` is told how many of the files that the cache lacked are done, and how many those are.
    """
    keys = await asyncio.to_thread(_keys, code, paths)
    known = await asyncio.to_thread(lambda: {key: found for key in set(keys.values()) if (found := _load(_entry(key)))})
    missing = {key: path for path, key in keys.items() if key not in known}
    async with entered_in_thread(scratch_folder()) as folder:
        sizes = await asyncio.to_thread(lambda: dict(_copy_out(code, missing, folder)))
        slots, done = asyncio.Semaphore(min(os.cpu_count() or 1, _MOST_PROCESSES)), list[str]()

        async def read(batch: list[str]) -> None:
            async with slots:
                known.update(await _parse(folder, batch))
            done.extend(batch)
            on_progress(len(done), len(sizes))

        if sizes:
            on_progress(0, len(sizes))
        batches = split_by_size(sizes, sizes.__getitem__, _BYTES_A_PROCESS)
        for error in filter(None, await asyncio.gather(*map(read, batches), return_exceptions=True)):
            raise error
    return {path: known.get(key) for path, key in keys.items()}


def _keys(code: SnapshotFiles, paths: Sequence[str]) -> dict[str, str]:
    """Name each source file by its content, and by its suffix, which chooses the grammar."""
    sources = (path for path in paths if language_of(path) and not holds_credentials(path, b""))
    return {path: blob + PurePosixPath(path).suffix for path in sources if (blob := code.blob_id(path))}


@cache
def _reader_version() -> str:
    return f"{version('graphifyy')}-{_CACHE_FORMAT}"


def _entry(key: str) -> Path:
    return graph_cache() / _reader_version() / key[:2] / f"{key}.json"


def _load(file: Path) -> Outline | None:
    try:
        return _OUTLINE.validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return None


def _copy_out(code: SnapshotFiles, paths: Mapping[str, str], folder: Path) -> Iterator[tuple[str, int]]:
    for key, path in paths.items():
        text = code.text(path)
        if text is not None and len(text) <= _LARGEST_FILE:
            yield key, (folder / key).write_bytes(text.encode(errors="replace"))


async def _parse(folder: Path, keys: Sequence[str]) -> dict[str, Outline]:
    room, log = folder / f"{keys[0]}.room", folder / f"{keys[0]}.log"
    room.mkdir()
    argv = [sys.executable, "-P", "-m", __name__, *keys]
    env = {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "HOME", "LD_"))}
    ended = await run_process(argv, cwd=room, env=env, stdin=None, stdout=log, stderr=None, limits=_LIMITS)
    if ended.code != 0:
        last_words = log.read_text(errors="replace").strip().rpartition("\n")[2]
        raise Failed(f"The graph library failed: {one_line(last_words, 200) or ended.code or ended.ending}.")
    return await asyncio.to_thread(lambda: dict(_keep(room, keys)))


def _keep(room: Path, keys: Sequence[str]) -> Iterator[tuple[str, Outline]]:
    for key in keys:
        if outline := _load(result := room / f"{key}.json"):
            with suppress(Failed):  # the cache only saves time
                write_file(_entry(key), result.read_bytes(), sync=False)
            yield key, outline


def _outline_files(keys: Sequence[str]) -> None:
    """The child's work: outline those files of the parent folder, into this one."""
    library = import_module("graphify.extract")
    for key in keys:
        extract = getattr(library, f"extract_{language_of(key)}")
        source = Path("..", key).rename(f"source{Path(key).suffix}")
        with suppress(Exception):  # one odd file costs only its own outline
            found = extract(source)
            if "error" not in found:
                lines = source.read_bytes().decode().split("\n")
                Path(f"{key}.json").write_bytes(_OUTLINE.dump_json(_outline(found, lines, source.name)))
        source.unlink()


def _outline(found: Mapping[str, Any], lines: Sequence[str], file_name: str) -> Outline:
    """Put the library's nodes, edges and unresolved calls into our own records."""
    nodes = [node for node in found["nodes"] if node["file_type"] == "code" and node["label"] != file_name]
    labels = {node["id"]: str(node["label"]) for node in nodes}
    names = {node: label.removesuffix("()").replace("::", ".").rpartition(".")[2] for node, label in labels.items()}
    owners = {edge["target"]: edge["source"] for edge in _edges(found, "method", "contains")}
    callables = {node["id"] for node in nodes if node.get("_callable") or node["label"].endswith("()")}
    callables.update(owners.values())
    defined = [node for node in nodes if node["id"] in callables and node["source_file"] == file_name and _line(node)]
    index = {node["id"]: number for number, node in enumerate(defined)}
    calls = sorted(_calls(found, names, index), key=lambda call: (call.line, call.name))
    last_calls = {call.caller: call.line for call in calls}
    inherits = [edge for edge in _edges(found, "inherits", "extends", "implements") if edge["target"] in names]
    symbols = [
        Symbol(
            name=names[node["id"]],
            owner=names.get(owners.get(node["id"]), ""),
            is_local=labels.get(owners.get(node["id"]), "").endswith("()"),
            line=_start(lines, _line(node)),
            end=_end(lines, _line(node), last_calls.get(number, 0)),
            bases=[names[edge["target"]] for edge in inherits if edge["source"] == node["id"]],
        )
        for number, node in enumerate(defined)
    ]
    imported = (word for edge in _edges(found, "imports", "imports_from") for word in edge["target"].split("_"))
    used = (name for node, name in names.items() if node not in index)
    return Outline(symbols, calls, frozenset([*imported, *used, *(call.name for call in calls)]))


def _calls(found: Mapping[str, Any], names: Mapping[str, str], index: Mapping[str, int]) -> Iterator[CallSite]:
    for edge in _edges(found, "calls", "indirect_call"):
        if name := names.get(edge["target"]):
            yield CallSite(name, _line(edge), index.get(edge["source"]), index.get(edge["target"]))
    # After `from a.b import c as d`, `d()` is `b.c()`.
    imported = {
        alias: (name, edge["_python_import_module"].rpartition(".")[2])
        for edge in _edges(found, "imports_from")
        for name, alias in edge.get("_python_import_bindings", [])
    }
    for call in found.get("raw_calls", []):
        name, receiver = call.get("callee"), _receiver(call)
        if receiver is None:
            name, receiver = imported.get(name, (name, None))
        if name and not call.get("indirect"):
            yield CallSite(name, _line(call), index.get(call["caller_nid"]), receiver=receiver)


def _edges(found: Mapping[str, Any], *relations: str) -> list[Any]:
    return [edge for edge in found["edges"] if edge["relation"] in relations]


def _line(item: Mapping[str, Any]) -> int:
    number = re.search(r"\d+", item.get("source_location") or "")
    return int(number[0]) if number else 0


def _receiver(call: Mapping[str, Any]) -> str | None:
    named = call.get("receiver_type") or call.get("receiver") or call.get("scope_qualifier")
    return str(named) if named else "" if call.get("is_member_call") else None


def _start(lines: Sequence[str], first: int) -> int:
    """A definition's first line, decorators included."""
    return next((n for n in range(first, 1, -1) if not lines[n - 2].lstrip().startswith("@")), 1)


def _end(lines: Sequence[str], first: int, last_call: int) -> int:
    """Estimate a definition's last line from indentation, since the library gives only its first."""

    def depth(line: str) -> int:
        return len(line) - len(line.lstrip())

    head = next((n for n in range(first, len(lines)) if not lines[n - 1].lstrip().startswith("@")), first)
    end, own = max(head, last_call), depth(lines[min(head, len(lines)) - 1])
    for number in range(end + 1, len(lines) + 1):
        line = lines[number - 1]
        if depth(line) <= own and _STARTS_A_STATEMENT.match(line):
            break
        if line.strip() and depth(line) > own:
            end = number
    return end


if __name__ == "__main__":
    _outline_files(sys.argv[1:])
