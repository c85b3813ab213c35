"""`--graph`: who calls what in the snapshot, and the short extract of it that every analyser gets.

Calls across files are matched by name, with no types, so the extract is a hint. Nothing is ever judged by it.
"""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from identify.identify import tags_from_filename

from okstra.crosscheck.briefing import Briefing
from okstra.crosscheck.context import Run
from okstra.crosscheck.controls import TEST_FILE
from okstra.model.base import Model
from okstra.model.diff import FileChange, hunks_of
from okstra.model.errors import OkstraError, explained
from okstra.model.events import Notice
from okstra.store.installation import require_extra
from okstra.text import counted, first_few, one_line
from okstra.workspace.git.snapshots import SnapshotFiles
from okstra.workspace.symbols import CallSite, Outline, Symbol, language_of, read_outlines

_MOST_CHARACTERS = 6_000
_MOST_CALLERS, _MOST_TESTS, _MOST_CALLEES = 8, 4, 6
# A name with more definitions says nothing about which of them a call means.
_MOST_NAMESAKES = 3
_FILES_WORTH_PROGRESS = 20
_CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "constructor", "initialize", "__construct", "init")
_OWN_INSTANCE = ("self", "cls", "this", "super")
_COMMENTS = ("/*", "* ", "*/", "//", "# ")
_NOT_CODE = {"binary", "gitignore", "ini", "json", "markdown", "plain-text", "rst", "toml", "xml", "yaml"}
_LOOKS_LIKE_CODE = re.compile(r"\w*(?:_|[a-z][A-Z])\w*|\w+(?=[(`]|\.\w)|(?<=[`.])\w+")


class Extract(Model):
    text: str = ""
    """For the analysers."""
    notice: str
    """For the user."""


class Definition(NamedTuple):
    path: str
    symbol: Symbol

    @property
    def name(self) -> str:
        return ".".join(filter(None, [self.symbol.owner, self.symbol.name]))


class Link(NamedTuple):
    """The other end of a call. The fields are in the order of sorting."""

    is_guess: bool
    path: str
    line: int
    name: str


async def with_graph(run: Run, changes: Sequence[FileChange] | None = None) -> Run:
    """The run, briefed on the symbols that `changes` touch, or else on those that its brief names."""
    if not run.settings.graph or changes == []:
        return run
    # Journaled, so that prompts repeat even if the library is upgraded, installed or removed before resuming.
    key = ["graph", run.commit, *(change.patch for change in changes or [])]
    extract = await run.agents.once(key, Extract, partial(_extract, run, changes))
    run.progress(Notice(text=extract.notice))
    return run.knowing(graph=extract.text)


def previewed(briefing: Briefing) -> tuple[Briefing, list[str]]:
    """The briefing of a dry run, and what to tell the user. It builds no graph, since that fills the cache."""
    if not briefing.settings.graph:
        return briefing, []
    notice = _missing_library()
    return (briefing, [notice]) if notice else (briefing.knowing(graph="(The extract goes here.)"), [])


def _missing_library() -> str | None:
    try:
        require_extra("graph", "--graph")
    except OkstraError as error:
        return f"The run goes on without the code graph. {error.problem} {error.fix}"
    return None


async def _extract(run: Run, changes: Sequence[FileChange] | None) -> Extract:
    if notice := _missing_library():
        return Extract(notice=notice)
    paths = sorted(await asyncio.to_thread(run.code.paths))
    wanted = [change.path for change in changes if not change.left_out] if changes else paths
    if not any(map(language_of, wanted)):
        unknown = sorted({PurePosixPath(path).suffix or PurePosixPath(path).name for path in wanted})
        return Extract(notice=f"The run goes on without the code graph, which cannot read: {first_few(unknown)}.")
    try:
        outlines = await read_outlines(run.code, paths, partial(_show_progress, run))
        before = await _outlines_before(run, changes or [])
    except (OkstraError, OSError, ImportError) as error:
        return Extract(notice=f"The run goes on without the code graph. {explained(error).problem}")
    graph = await asyncio.to_thread(Graph, outlines)
    subjects = (
        _changed(graph, changes, before)
        if changes
        else _named(graph, run.inputs.brief.text, run.briefing.options.paths)
    )
    code = (path for path in wanted if path in outlines or (changes and not tags_from_filename(path) & _NOT_CODE))
    unread = [path for path in code if not outlines.get(path, before.get(path))]
    return await asyncio.to_thread(_written, graph, subjects, unread)


def _show_progress(run: Run, done: int, total: int) -> None:
    if total >= _FILES_WORTH_PROGRESS and done < total:
        run.progress(Notice(text=f"Building the code graph: {done:,} of {counted(total, 'new file')} read."))


async def _outlines_before(run: Run, changes: Sequence[FileChange]) -> dict[str, Outline | None]:
    if not (changes and run.base):
        return {}
    with await asyncio.to_thread(SnapshotFiles, run.files.task.project, run.base) as base:
        paths = [change.old_path or change.path for change in changes if not change.left_out]
        return await read_outlines(base, paths, partial(_show_progress, run))


class Graph:
    """The outlines of a snapshot's files, linked by name."""

    def __init__(self, outlines: Mapping[str, Outline | None]) -> None:
        self.files = {path: outline for path, outline in outlines.items() if outline}
        self.definitions: dict[str, list[Definition]] = defaultdict(list)
        self._calls: dict[str, list[tuple[str, CallSite]]] = defaultdict(list)
        self._ancestors = cache(self._find_ancestors)
        for path, outline in self.files.items():
            for symbol in outline.symbols:
                self.definitions[symbol.name].append(Definition(path, symbol))
            for call in outline.calls:
                self._calls[call.name].append((path, call))

    def callers(self, callee: Definition) -> Iterator[Link]:
        """The calls that may reach a definition. To call a type is to call its constructor."""
        symbol = callee.symbol
        types = self.definitions[symbol.owner] if symbol.name in (*_CONSTRUCTORS, symbol.owner) else []
        for target in (callee, *(each for each in types if each.path == callee.path)):
            for path, call in self._calls[target.symbol.name]:
                found, is_guess = self._resolve(path, call)
                overrides = not symbol.is_local and any(self._overrides(target, each) for each in found)
                caller = self._caller(path, call)
                if (target in found or (overrides and call.receiver != "super")) and caller != callee:
                    yield Link(is_guess or target not in found, path, call.line, caller.name if caller else "")

    def callees(self, caller: Definition) -> Iterator[Link]:
        for call in self.files[caller.path].calls:
            if self._caller(caller.path, call) == caller:
                found, is_guess = self._resolve(caller.path, call)
                if len(found) == 1 and found != [caller] and (not is_guess or self._closeness(caller.path, found[0])):
                    yield Link(is_guess, found[0].path, found[0].symbol.line, found[0].name)

    def _caller(self, path: str, call: CallSite) -> Definition | None:
        return None if call.caller is None else Definition(path, self.files[path].symbols[call.caller])

    def _resolve(self, path: str, call: CallSite) -> tuple[list[Definition], bool]:
        """The definitions that a call may mean, and whether that is only a guess."""
        if call.callee is not None:
            return [Definition(path, self.files[path].symbols[call.callee])], False
        reachable = [each for each in self.definitions[call.name] if _can_reach(path, each)]
        if named := self._named_by_receiver(path, call, reachable):
            found = self._closest(path, named)
            return found, len(found) > 1
        if call.receiver in _OWN_INSTANCE:  # it is inherited from outside the project
            return [], True
        fitting = [each for each in reachable if bool(each.symbol.owner) == (call.receiver is not None)]
        found = self._closest(path, fitting or reachable)
        needed = 1 if call.receiver is None else 2  # `x.get()` is mostly a dictionary's
        if len(fitting or reachable) > _MOST_NAMESAKES and self._closeness(path, found[0]) < needed:
            return [], True
        return found, not (fitting and call.receiver is None and len(found) == 1)

    def _named_by_receiver(self, path: str, call: CallSite, candidates: Sequence[Definition]) -> list[Definition]:
        """Those that belong to the type or module before the dot, or to the nearest of that type's ancestors."""
        caller = self._caller(path, call)
        kind = caller.symbol.owner if caller and call.receiver in _OWN_INSTANCE else call.receiver
        if not kind:
            return []
        for owner in [kind, *self._ancestors(kind)][call.receiver == "super" :]:
            if found := [each for each in candidates if each.symbol.owner == owner]:
                return found
        return [each for each in candidates if not each.symbol.owner and kind in _modules(each.path)]

    def _closest(self, path: str, candidates: Sequence[Definition]) -> list[Definition]:
        closeness = [self._closeness(path, each) for each in candidates]
        best = max(closeness, default=0)
        return [each for each, near in zip(candidates, closeness, strict=True) if near == best]

    def _closeness(self, path: str, definition: Definition) -> int:
        """2 for what a file defines or names the type of, 1 for what is in a module that it imports, else 0."""
        mentions, owner = self.files[path].mentions, definition.symbol.owner
        if definition.path == path or (owner and owner in mentions):
            return 2
        return int(mentions >= _import_words(definition.path))

    def _overrides(self, method: Definition, other: Definition) -> bool:
        return other.symbol.owner in self._ancestors(method.symbol.owner) and method.symbol.name not in _CONSTRUCTORS

    def _find_ancestors(self, name: str) -> list[str]:
        found = [name]
        for kind in found:
            bases = (base for each in self.definitions.get(kind, []) for base in each.symbol.bases)
            found += [base for base in dict.fromkeys(bases) if base not in found]
        return found[1:]


@cache
def _modules(path: str) -> tuple[str, ...]:
    """The names by which a file may be imported: those of its folders, and last its own."""
    *folders, stem = PurePosixPath(path).with_suffix("").parts
    return tuple(folders) if folders and stem in ("__init__", "index", "mod") else (*folders, stem)


@cache
def _import_words(path: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", _modules(path)[-1].lower()))


@cache
def _kind_of(path: str) -> tuple[str | None, bool]:
    return language_of(path), bool(TEST_FILE.search(path))


def _can_reach(path: str, definition: Definition) -> bool:
    (language, is_test), (its_language, of_a_test) = _kind_of(path), _kind_of(definition.path)
    is_visible = not definition.symbol.is_local and (is_test or not of_a_test)
    return definition.path == path or (language == its_language and is_visible)


def _changed(
    graph: Graph, changes: Sequence[FileChange], before: Mapping[str, Outline | None]
) -> Iterator[tuple[Definition, str]]:
    """Each definition that the change touches, and how. The graph learns the removed ones, so that calls find them."""
    for change in changes:
        old, new = before.get(change.old_path or change.path), graph.files.get(change.path)
        if change.left_out or not (new or change.status == "deleted"):
            continue
        was = {(each.owner, each.name): each for each in (old.symbols if old else [])}
        now = {(each.owner, each.name): each for each in (new.symbols if new else [])}
        touched = {*_enclosing(was.values(), _lines(change, "-")), *_enclosing(now.values(), _lines(change, "+"))}
        for name, symbol in was.items():
            if name not in now and not symbol.is_local:
                graph.definitions[symbol.name].append(gone := Definition(change.old_path or change.path, symbol))
                yield gone, "removed"
        for name, symbol in now.items():
            if name in touched or (change.old_path and not symbol.owner):
                how = "new" if name not in was else "changed" if name in touched else "moved"
                yield Definition(change.path, symbol), how


def _lines(change: FileChange, sign: str) -> Iterator[int]:
    """The numbers of the lines that it removes (`-`) or adds (`+`), but for blanks and comments."""
    for hunk in hunks_of(change):
        side = [line for line in hunk.text.split("\n")[1:] if line.startswith((sign, " "))]
        numbers = hunk.lines if sign == "+" else hunk.old_lines
        for number, line in zip(numbers, side, strict=False):
            if line[0] == sign and (text := line[1:].strip()) and not f"{text} ".startswith(_COMMENTS):
                yield number


def _enclosing(symbols: Iterable[Symbol], lines: Iterable[int]) -> Iterator[tuple[str, str]]:
    """The innermost definition around each line that can be called from outside."""
    inner_first = sorted((each for each in symbols if not each.is_local), key=lambda each: -each.line)
    for line in lines:
        if found := next((each for each in inner_first if each.line <= line <= each.end), None):
            yield found.owner, found.name


def _named(graph: Graph, brief: str, paths: Sequence[str]) -> Iterator[tuple[Definition, str]]:
    """The definitions that a brief names: as code, by their file, and last as a plain word."""
    words, as_code = dict.fromkeys(re.findall(r"\w+", brief)), set(_LOOKS_LIKE_CODE.findall(brief))

    def called(word: str) -> list[Definition]:
        found = [each for each in graph.definitions.get(word, []) if not each.symbol.is_local]
        found = [each for each in found if not TEST_FILE.search(each.path)] or found * (word in as_code)
        found = [each for each in found if each.symbol.owner in words] or found
        return found if len(found) <= _MOST_NAMESAKES else []

    spelt = {*re.findall(r"[\w./-]+\w", brief), *paths}
    files = (path for path in graph.files if any(f"/{path}".endswith(f"/{name}") for name in spelt))
    found = [
        *(each for word in words if word in as_code for each in called(word)),
        *(Definition(path, symbol) for path in files for symbol in graph.files[path].symbols if not symbol.owner),
        *(each for word in words for each in called(word) if not each.symbol.owner),
    ]
    return ((each, "") for each in {(each.path, each.name): each for each in found}.values())


def _written(graph: Graph, subjects: Iterable[tuple[Definition, str]], unread: Sequence[str]) -> Extract:
    """Describe the subjects for as long as there is room: what callers may have relied on first, and tests last."""
    ranked = sorted(subjects, key=lambda each: (bool(TEST_FILE.search(each[0].path)), each[1] in ("new", "moved")))
    entries, room, cut = [], _MOST_CHARACTERS, 0
    for number, (definition, how) in enumerate(ranked):
        if (room := room - len(entry := _entry(graph, definition, how))) < 0:
            cut = len(ranked) - number
            break
        entries += [entry] if entry else []
    left_out = f" It cannot read: {first_few(unread)}." if unread else ""
    if not entries:
        return Extract(notice=f"The code graph has nothing to add here.{left_out}")
    ending = [f"Cut short: {counted(cut, 'more symbol')} did not fit."] if cut else []
    ending += [f"Not in the graph: {first_few(unread)}"] if unread else []
    shown = counted(len(entries), "symbol") + (f" of {len(entries) + cut:,}" if cut else "")
    return Extract(text="\n".join(entries + ending), notice=f"The code graph gives hints on {shown}.{left_out}")


def _entry(graph: Graph, definition: Definition, how: str) -> str:
    """A definition with its callers, tests and callees. Nothing if it has none, or is a test that nobody calls."""
    callers, is_gone = sorted(set(graph.callers(definition))), how == "removed"
    if not callers and TEST_FILE.search(definition.path):
        return ""
    tests = [each for each in callers if TEST_FILE.search(each.path)]
    callers = [each for each in callers if not TEST_FILE.search(each.path)]
    rows = {
        "still called by" if is_gone else "called by": _listed(callers, _MOST_CALLERS),
        "called in tests": _listed(tests, _MOST_TESTS),
        "calls": "" if is_gone else _listed(sorted(set(graph.callees(definition))), _MOST_CALLEES),
    }
    place = f"removed from {definition.path}" if is_gone else f"{definition.path}:{definition.symbol.line} {how}"
    heading = f"{one_line(definition.name, 100)} ({one_line(place, 300)})"
    lines = [f"  {label}: {text}" for label, text in rows.items() if text]
    return "\n".join([heading, *lines]) if lines else ""


def _listed(links: Sequence[Link], most: int) -> str:
    """The first call from each place, by file: `a.py f:3, g:9?; b.py :12`."""
    first = {(link.path, link.name): link for link in reversed(links)}
    shown = sorted(sorted(first.values())[:most], key=lambda link: (link.path, link.line))
    by_file = (
        f"{one_line(path, 200)} "
        + ", ".join(f"{one_line(link.name, 100)}:{link.line}{'?' * link.is_guess}" for link in group)
        for path, group in groupby(shown, lambda link: link.path)
    )
    return "; ".join([*by_file, *([f"and {len(first) - most:,} more"] if len(first) > most else [])])
