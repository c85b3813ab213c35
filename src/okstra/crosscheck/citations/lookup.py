"""Looking a cited place up in the code, which is read and indexed only as far as citations need it."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import chain, filterfalse
from typing import Literal, NamedTuple

from okstra.crosscheck.citations.places import (
    ForeignPath,
    LineRange,
    after_breaks,
    as_root,
    document_name,
    foreign_path,
    relative_forms,
)
from okstra.crosscheck.citations.quotes import Quote, SourceFile
from okstra.crosscheck.evidence import Evidence, EvidenceStatus, Place
from okstra.model.code import BASE_FOLDER, Files
from okstra.text import printable

LONGEST_QUOTE = 2000
LONGEST_PATH = 400
MOST_CANDIDATES = 20
_MOST_FILES_TRIED = 500
_BEST_FIRST = list(EvidenceStatus)


class FileIndex:
    """One side of the code, searchable by the ending of a path."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._sources: dict[str, SourceFile | None] = {}
        self._endings: dict[str, dict[str, list[str]]] = {}

    def source(self, path: str) -> SourceFile | None:
        if path not in self._sources:
            text = self._files.text(path)
            self._sources[path] = None if text is None else SourceFile(text)
        return self._sources[path]

    def exact(self, forms: Sequence[str]) -> str | None:
        return next(filter(self.source, forms), None)

    def ending_in(self, forms: Sequence[str]) -> list[str]:
        """The files whose path ends so, in whole names, for the first form that has any."""
        return next((paths for form in forms if (paths := self._ending_in(_composed(form)))), [])

    def named_like(self, foreign: ForeignPath) -> list[str]:
        """The files that a path from another machine could be."""
        return [path for path in self._ending_in(foreign.names[-1]) if foreign.could_be(_composed(path))]

    def spellings(self) -> list[str]:
        """Every path as it is stored, and as a model would write it where that differs."""
        return [*self._paths, *map(_composed, filterfalse(str.isascii, self._paths))]

    def _ending_in(self, ending: str) -> list[str]:
        name = ending.rpartition("/")[2]
        if name not in self._by_name:
            return []
        if name not in self._endings:
            self._endings[name] = _by_ending(self._by_name[name])
        return self._endings[name].get(ending, [])

    @cached_property
    def _paths(self) -> Collection[str]:
        return self._files.paths()

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in self._paths:
            name = path.rpartition("/")[2]
            by_name[name if name.isascii() else _composed(name)].append(path)
        return by_name


def _by_ending(paths: list[str]) -> dict[str, list[str]]:
    by_ending = defaultdict(list)
    for path in sorted(paths):
        if printable(path) == path:  # a name in no known encoding could not be stored
            names = _composed(path).split("/")
            for skipped in range(len(names)):
                by_ending["/".join(names[skipped:])].append(path)
    return by_ending


def _composed(path: str) -> str:
    """macOS writes accents and Hangul decomposed, and models write them composed."""
    return unicodedata.normalize("NFC", path)


class Claim(NamedTuple):
    path: str
    lines: LineRange | None
    quote: Quote


class _Found(NamedTuple):
    """What became of a claim."""

    status: EvidenceStatus
    path: str
    lines: LineRange | None
    shown: tuple[SourceFile, LineRange, int] | None = None
    """The lines to show, and the column at which the quote begins."""
    claimed_path: str | None = None
    """Given if the place was corrected."""
    candidates: Sequence[str] = ()
    side: Literal["head", "base"] = "head"
    mapped: bool = False


class Lookup:
    """Judges a claimed place against the code, its base and the documents."""

    def __init__(
        self, head: Files, base: Files | None, documents: Mapping[str, str], roots: Sequence[str], *, excerpts: bool
    ) -> None:
        self._excerpts = excerpts
        self._head = FileIndex(head)
        self._base = FileIndex(base) if base is not None else None
        self._trees = [tree for tree in (self._head, self._base) if tree]
        self._documents = {name: SourceFile(text) for name, text in documents.items()}
        self._roots = sorted(map(as_root, roots), key=len, reverse=True)
        self._forms = cache(self._relative_forms)
        self.is_file = cache(self._is_file)

    def _is_file(self, spelled: str) -> bool:
        forms = self._forms(spelled)
        return spelled in self._documents or any(tree.exact(forms) for tree in self._trees)

    def ends_a_path(self, spelled: str) -> bool:
        forms = self._forms(spelled)
        if foreign := self._foreign(spelled):
            return any(foreign.suggests(path) for tree in self._trees for path in tree.named_like(foreign))
        return any(tree.ending_in(forms) for tree in self._trees)

    def follows_a_break(self, name: str) -> bool:
        """Whether a path has this name right after a space or a bracket, so that a mention may be only its end."""
        return name in self._after_breaks

    @cached_property
    def _after_breaks(self) -> set[str]:
        return after_breaks(chain(self._roots, *(tree.spellings() for tree in self._trees)))

    def judge(self, claim: Claim) -> Evidence:
        found = self._in_code(claim)
        name = document_name(claim.path) if self._documents else None
        if name and name in self._documents:
            found = min(found, _in_source(claim, name, self._documents[name], is_base=False), key=_rank)
        return _evidence(claim, found, with_excerpt=self._excerpts)

    def _relative_forms(self, spelled: str) -> list[str]:
        forms = relative_forms(spelled, self._roots) if len(spelled) <= LONGEST_PATH else []
        copies = (form for form in forms if self._base and form.startswith(f"{BASE_FOLDER}/"))
        return [*forms, *(form.partition("/")[2] for form in copies)]

    def _foreign(self, spelled: str) -> ForeignPath | None:
        is_inside = any(not form.startswith("~/") for form in self._forms(spelled))
        return None if is_inside or len(spelled) > LONGEST_PATH else foreign_path(_composed(spelled))

    def _in_code(self, claim: Claim) -> _Found:
        forms, foreign = self._forms(claim.path), self._foreign(claim.path)
        if not (forms or foreign):
            return _Found(EvidenceStatus.MISSING, claim.path, claim.lines)
        look = partial(_mapped_into, claim, foreign) if foreign else partial(_in_tree, claim, forms)
        now = look(self._head, is_base=False)
        if self._base is None or not now.status.wrong:
            return now
        before = look(self._base, is_base=True)
        is_better = before.status.checked if now.candidates else _rank(before) < _rank(now)
        return before._replace(side="base") if is_better else now


def external(described: str, quote: Quote) -> Evidence:
    return _evidence(Claim(described, None, quote), _Found(EvidenceStatus.EXTERNAL, described, None))


def _in_tree(claim: Claim, forms: Sequence[str], tree: FileIndex, *, is_base: bool) -> _Found:
    def judged(path: str) -> _Found | None:
        source = tree.source(path)
        return _in_source(claim, path, source, is_base=is_base) if source else None

    exact = tree.exact(forms)
    direct = judged(exact) if exact else None
    if direct and not (direct.status.wrong and claim.quote.wordings):
        return direct
    others = [path for path in tree.ending_in(forms) if path != exact]
    if direct is None and len(others) == 1:
        meant = judged(others[0])
    elif claim.quote.wordings and len(others) <= _MOST_FILES_TRIED:
        meant = _decided_by_quote([each for each in map(judged, others) if each])
    else:
        meant = None
    if meant:
        status = EvidenceStatus.RELOCATED if meant.status.checked else meant.status
        return meant._replace(status=status, claimed_path=forms[0])
    candidates = others[:MOST_CANDIDATES] if len(others) > 1 else []
    return direct or _Found(EvidenceStatus.MISSING, forms[0], claim.lines, candidates=candidates)


def _mapped_into(claim: Claim, foreign: ForeignPath, tree: FileIndex, *, is_base: bool) -> _Found:
    """Find a place from another machine: in the one file whose path ends most like it, or the one with the quote."""

    def judged(paths: Sequence[str]) -> list[_Found]:
        return [_in_source(claim, path, source, is_base=is_base) for path in paths if (source := tree.source(path))]

    shared = {path: foreign.shared(_composed(path)) for path in tree.named_like(foreign)}
    most = max(shared.values(), default=0)
    closest = [path for path in shared if shared[path] == most]
    is_plain = len(closest) == 1 and foreign.suggests(_composed(closest[0]))
    meant = next(iter(judged(closest)), None) if is_plain else None
    if claim.quote.wordings and not (meant and meant.status.checked) and len(shared) <= _MOST_FILES_TRIED:
        meant = _decided_by_quote(judged(closest)) or _decided_by_quote(judged(list(shared))) or meant
    if meant is None:
        candidates = closest[:MOST_CANDIDATES] if len(closest) > 1 else []
        return _Found(EvidenceStatus.MISSING, claim.path, claim.lines, candidates=candidates)
    status = EvidenceStatus.RELOCATED if meant.status.checked else meant.status
    return meant._replace(status=status, claimed_path=claim.path, mapped=True)


def _decided_by_quote(judged: list[_Found]) -> _Found | None:
    """The one file that has the quote, or the one that has it at the cited lines."""
    holding = [each for each in judged if each.status.checked]
    at_lines = [each for each in holding if each.status is EvidenceStatus.VERIFIED]
    best = at_lines or holding
    return best[0] if len(best) == 1 else None


def _in_source(claim: Claim, path: str, source: SourceFile, *, is_base: bool) -> _Found:
    cited = claim.lines
    exists = cited is None or source.has(cited)
    wordings = [wording for wording in claim.quote.wordings if not (is_base and wording.shows_change)]
    match = source.nearest(wordings, cited or LineRange(1))
    if match is None:
        status = EvidenceStatus.UNQUOTED if exists and claim.quote.slight else EvidenceStatus.MISMATCH
        return _Found(status, path, cited, cited and (source, cited, 0))
    shown = source, match.lines, match.column
    if cited is None or (exists and match.stands_at(cited)):
        return _Found(EvidenceStatus.VERIFIED, path, cited or match.lines, shown)
    return _Found(EvidenceStatus.RELOCATED, path, match.lines, shown, claimed_path=path)


def _rank(found: _Found) -> int:
    return _BEST_FIRST.index(found.status)


def _evidence(claim: Claim, found: _Found, *, with_excerpt: bool = False) -> Evidence:
    line, end_line = found.lines or (None, None)
    return Evidence(
        path=_shortened(found.path, LONGEST_PATH),
        line=line,
        end_line=end_line,
        status=found.status,
        quote=_shortened(claim.quote.text, LONGEST_QUOTE),
        claimed=_place(found.claimed_path, claim.lines) if found.claimed_path else None,
        mapped=found.mapped,
        candidates=list(found.candidates),
        side=found.side,
        excerpt=SourceFile.excerpt(*found.shown) if with_excerpt and found.shown else None,
    )


def _place(path: str, lines: LineRange | None) -> Place:
    line, end_line = lines or (None, None)
    return Place(path=path, line=line, end_line=end_line)


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
