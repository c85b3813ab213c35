"""Telling what is new in a change from what an earlier review saw, by digests alone.

A file's patch is cut into pieces of a few changed lines. Where it is cut depends on the lines themselves, and a
piece's digest holds no line number, file name or commit. So an edit makes only the pieces around it new.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, groupby
from typing import NamedTuple

from okstra.crosscheck.findings import Statement
from okstra.model.base import replace
from okstra.model.code import Files
from okstra.model.diff import FileChange, Omission, hunks_of
from okstra.review.records import News, ReviewInputs, Seen, SeenFile, Tracked
from okstra.review.rules.anchors import fingerprint

_LINES_A_PIECE = 8  # on average
_CONTEXT = 3
_BLOB_IDS = re.compile(r"^index \w+\.\.\w+.*\n", re.MULTILINE)
_PLAIN_HEADER = re.compile(r"diff --git .*\n--- .*\n\+\+\+ .*\n")


class _Row(NamedTuple):
    """A line of a patch, with its sign, and the numbers that it has or would have on the two sides."""

    hunk: int
    old: int
    new: int
    text: str


class _Piece(NamedTuple):
    digest: str
    rows: range
    """Empty for what the header says: that the file is new, gone or renamed, or has another mode."""


class _Patch:
    """One file's patch, in pieces."""

    def __init__(self, change: FileChange) -> None:
        hunks = list(hunks_of(change))
        self.change, self._header = change, hunks[0].file_header
        self._rows: list[_Row] = []
        for number, hunk in enumerate(hunks):
            old, new = hunk.old_lines.start, hunk.lines.start
            for text in hunk.text.split("\n")[1:-1]:
                self._rows.append(_Row(number, old, new, text or " "))
                old, new = old + (text[:1] in " -"), new + (text[:1] in " +")

    @cached_property
    def pieces(self) -> list[_Piece]:
        """Each digest takes in the nearest line on either side, so that code which has moved is new."""
        kept = [row.text[1:] if row.text[0] in " +" and row.text[1:].strip() else "" for row in self._rows]
        above, below = _last_so_far(kept), _last_so_far(kept[::-1])[::-1]
        header = _BLOB_IDS.sub("", self._header)
        pieces = [] if _PLAIN_HEADER.fullmatch(header) else [_Piece(fingerprint(header), range(0))]
        for rows in self._cuts():
            lines = (self._rows[index].text for index in rows)
            pieces.append(_Piece(fingerprint(above[rows.start], *lines, below[rows.stop]), rows))
        return pieces

    @cached_property
    def digests(self) -> list[str]:
        return [piece.digest for piece in self.pieces]

    def only(self, digests: Collection[str]) -> FileChange:
        """The change, with only these pieces and the lines around them in its patch."""
        if all(digest in digests for digest in self.digests):
            return self.change
        chosen = (piece.rows for piece in self.pieces if piece.rows and piece.digest in digests)
        shown = {index for rows in chosen for index in range(rows.start - _CONTEXT, rows.stop + _CONTEXT)}
        runs = groupby(enumerate(self._rows), lambda each: (each[0] in shown, each[1].hunk))
        hunks = (_as_hunk([row for _, row in rows]) for (is_shown, _), rows in runs if is_shown)
        return replace(self.change, patch=self._header + "".join(hunks))

    def _cuts(self) -> Iterator[range]:
        start = 0
        for index, row in enumerate(self._rows):
            following = self._rows[index + 1] if index + 1 < len(self._rows) else None
            same_kind = following and (following.hunk, following.text[0]) == (row.hunk, row.text[0])
            if not same_kind or zlib.crc32(row.text.encode()) % _LINES_A_PIECE == 0:
                if row.text[0] != " ":
                    yield range(start, index + 1)
                start = index + 1


def find_news(
    given: ReviewInputs,
    base: Files,
    *,
    instructions: Callable[[str], str],
    quick: bool,
    last_changes: Callable[[], Sequence[FileChange]],
) -> News:
    """Compare the change with what was seen.

    `instructions` gives the digest for a file. `last_changes` only serves to show what is no longer there.
    """
    patches = {change.path: _Patch(change) for change in given.changes}
    remembered = {each.path: each for each in given.earlier.seen.files}
    was_called = _earlier_names(patches, remembered, given.digests)
    new, files = [], []
    lost: dict[str, set[str]] = {}
    for path, patch in patches.items():
        now = SeenFile(
            path=path,
            instructions=instructions(path),
            quick=quick,
            before=file_digest(base, patch.change.old_path or path),
            after=given.digests[path],
            pieces=patch.digests,
        )
        then = remembered.pop(was_called.get(path, path), None)
        if not then or then.instructions != now.instructions or (then.quick and not quick):
            new.append(patch.change)
            files.append(now)
            continue
        unseen, missing = _unseen(then, now), _taken_back(then, now)
        new += [patch.only(unseen)] if unseen else []
        lost |= {then.path: missing} if missing else {}
        files.append(replace(now, quick=quick if unseen or missing else then.quick, committed=_committed(then, now)))
    left_out = {each.path for each in given.not_reviewed}
    for path, then in remembered.items():
        now = replace(then, before=file_digest(base, path), after=given.digests[path], pieces=[])
        if path in left_out:
            files.append(then)
        elif missing := _taken_back(then, now):
            lost[path] = missing
        elif committed := _committed(then, now):
            files.append(replace(now, committed=committed))
    shown = {each.path: each for each in _as_they_were(lost, last_changes() if lost else [])}
    # Where it is not known what was taken back, the rest of that file's change has to stand on its own.
    unexplained = lost.keys() - shown.keys() - {was_called.get(change.path, change.path) for change in new}
    new += [patch.change for path, patch in patches.items() if was_called.get(path, path) in unexplained]
    taken_back = [shown.get(path) or FileChange(path=path, status="modified") for path in lost]
    return News(changes=new, taken_back=taken_back, files=files, renamed={old: now for now, old in was_called.items()})


def seen_after(given: ReviewInputs, history: Sequence[Tracked], statements: list[Statement], *, whole: bool) -> Seen:
    """What the next review may take as seen.

    A finding may have been closed by a mend that nobody saw. Taking that mend back would then look like no change at
    all, so in that case nothing counts as seen.
    """
    is_narrowed = any(each.reason == Omission.OUTSIDE_PATH for each in given.not_reviewed)
    closed_any = any(each.finding_id is None for each in history)
    if closed_any and (is_narrowed or not whole):
        return Seen()
    if not (whole and given.news):
        return given.earlier.seen
    outside = given.outside_digest or ("" if given.has_news else given.earlier.seen.outside)
    return Seen(files=given.news.files, outside=outside, statements=statements)


def _unseen(then: SeenFile, now: SeenFile) -> set[str]:
    """The pieces that nobody saw."""
    was_edited = then.after != now.after
    if was_edited and then.after == now.before:  # what was seen is the base now
        return set(now.pieces)
    unseen = set(Counter(now.pieces) - (Counter(then.pieces) | Counter(then.committed)))
    moved_between_like_lines = was_edited and then.before == now.before and not (unseen or _taken_back(then, now))
    return set(now.pieces) if moved_between_like_lines else unseen


def _taken_back(then: SeenFile, now: SeenFile) -> set[str]:
    return set() if _has_gone_into_the_base(then, now) else set(Counter(then.pieces) - Counter(now.pieces))


def _committed(then: SeenFile, now: SeenFile) -> list[str]:
    """The pieces that have left the diff but not the code. A review of the whole branch will meet them again."""
    if _has_gone_into_the_base(then, now):
        return sorted({*then.pieces, *then.committed}.difference(now.pieces))
    return then.committed if then.before == now.before else []


def _has_gone_into_the_base(then: SeenFile, now: SeenFile) -> bool:
    return then.before != now.before and then.after in (now.before, now.after)


def _earlier_names(
    patches: Mapping[str, _Patch], remembered: Mapping[str, SeenFile], now: Mapping[str, str]
) -> dict[str, str]:
    """By path, the name under which a renamed file was seen. Git cannot tell if that name was never committed."""
    vanished = [each for each in remembered.values() if each.path not in patches and not now[each.path]]
    holders = defaultdict(list)
    for each in vanished:
        for digest in each.pieces:
            holders[digest].append(each.path)
    free, names = {each.path for each in vanished}, {}
    for path, patch in patches.items():
        shared = Counter(old for digest in patch.digests for old in holders.get(digest, []))
        candidates = [patch.change.old_path, *(old for old, _ in shared.most_common())]
        if path not in remembered and (name := next((old for old in candidates if old in free), None)):
            names[path] = name
            free.remove(name)
    return names


def _as_they_were(lost: Mapping[str, set[str]], changes: Iterable[FileChange]) -> Iterator[FileChange]:
    for patch in (_Patch(change) for change in changes if change.path in lost):
        if lost[patch.change.path].issubset(patch.digests):
            yield patch.only(lost[patch.change.path])


def file_digest(code: Files, path: str) -> str:
    """Empty where there is no such file."""
    text = code.text(path)
    return "" if text is None else fingerprint(text)


def _last_so_far(lines: Iterable[str]) -> list[str]:
    """For each position, and for the end, the last line before it that is not empty."""
    return list(accumulate(lines, lambda last, line: line or last, initial=""))


def _as_hunk(rows: Sequence[_Row]) -> str:
    old, new = (sum(row.text[0] in signs for row in rows) for signs in (" -", " +"))
    return f"@@ -{rows[0].old},{old} +{rows[0].new},{new} @@\n" + "".join(f"{row.text}\n" for row in rows)
