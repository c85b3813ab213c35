"""A change between two commits, file by file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Literal, NamedTuple

from identify.identify import BINARY, TEXT, tags_from_filename

from okstra.model.base import Model
from okstra.model.manifest import Caveat
from okstra.model.words import Word
from okstra.text import counted, one_line, split_by_size

# With the prompt around it, a part stays well inside the smallest context window among the providers.
CHARACTERS_A_PART = 200_000
_LOCK_FILES_AND_BUNDLES = (
    *("*.lock", "*.lockfile", "*[-.]lock.json", "*-lock.yaml", "npm-shrinkwrap.json", "go.sum", "Package.resolved"),
    *("*.min.js", "*.min.mjs", "*.min.css", "*.bundle.js", "*.js.map", "*.css.map"),
)
_NO_CHARACTER = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f\x7f\ufffd]")
_LINE_OF_CODE = re.compile(r"[\t -~]{10,}\n")
_HUNK_START = re.compile(r"^(?=@@ -\d)", re.MULTILINE)
_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
# A pull request's comment shows twenty caveats, and 400 characters of each.
_NAMES_A_CAVEAT, _CAVEATS_A_REASON = 220, 5


class Omission(Word):
    """Why a changed file is not put before the agents."""

    OUTSIDE_PATH = "outside --path"
    EXCLUDED = "excluded"
    GENERATED = "generated"
    BINARY = "binary"
    LARGE_BUNDLE = "large lock file or bundle"
    SECRET = "untracked secret"

    OUTSIDE_PROJECT = "outside the project"
    UNREADABLE = "unreadable"
    TOO_LARGE = "too large"
    ENCRYPTED = "encrypted or secret"
    NOT_FETCHED = "not on this machine"
    HIDDEN = "hidden from git"

    @property
    def unseen(self) -> bool:
        """Whether it may be code that somebody should have read, so that the change cannot pass."""
        return self in REMEDIES


REMEDIES = {
    Omission.OUTSIDE_PROJECT: "Run okstra at the top of the repository, or put `../*` in `exclude`.",
    Omission.UNREADABLE: "Make it readable text, or put it in `exclude`.",
    Omission.TOO_LARGE: "Have git ignore it, or put it in `exclude`.",
    Omission.ENCRYPTED: "If it was only touched, run `git status`. Else read it yourself, and put it in `exclude`.",
    Omission.NOT_FETCHED: "Fetch the submodule's two commits or the LFS file, or put it in `exclude`.",
    Omission.HIDDEN: "Take off its assume-unchanged or skip-worktree mark, or put it in `exclude`.",
}


class FileChange(Model):
    path: str
    """From the project root, so one that lies outside it begins with `../`."""
    status: Literal["added", "modified", "deleted", "renamed"]
    old_path: str | None = None
    """Where a renamed file was."""
    binary: bool = False
    added: int = 0
    removed: int = 0
    patch: str = ""
    left_out: Omission | None = None
    """With this, it has no patch."""


class Hunk(NamedTuple):
    """One hunk of a file's patch, with the lines that it spans before and after."""

    old_path: str
    old_lines: range
    path: str
    lines: range
    file_header: str
    text: str


def unreadable(path: str, sample: str, *, was_text: bool) -> Omission | None:
    """Why a file with NULs cannot be read, if so. What looks like source is never excused as binary."""
    kinds, text = tags_from_filename(path), sample.replace("\0", "")
    seems_text = TEXT in kinds or was_text or _LINE_OF_CODE.match(text)
    is_source = text.startswith("#!") or (seems_text and BINARY not in kinds)  # README.gz is of both kinds
    tolerated = len(text) // (20 if is_source else 500)
    if len(_NO_CHARACTER.findall(text)) <= tolerated and (is_source or "\n" in text):
        return None
    return Omission.UNREADABLE if is_source else Omission.BINARY


def not_fetched(path: str) -> Omission:
    """Why a file of which only the name is known is left out."""
    return Omission.BINARY if BINARY in tags_from_filename(path) else Omission.NOT_FETCHED


def is_large_bundle(path: str, size: int) -> bool:
    """Whether it is a lock file or a bundle, and its patch of this size too large to read."""
    name = path.rpartition("/")[2]
    return size > CHARACTERS_A_PART and any(fnmatchcase(name, pattern) for pattern in _LOCK_FILES_AND_BUNDLES)


def omissions(changes: Sequence[FileChange]) -> dict[str, Omission]:
    return {change.path: change.left_out for change in changes if change.left_out}


def unseen_in_words(left_out: Mapping[str, Omission]) -> list[str]:
    """Names the files that keep a change from passing, and says what to do about them."""
    return [text for reason in Omission if reason.unseen for text in _naming(left_out, reason)]


def excused_caveats(left_out: Mapping[str, Omission]) -> list[Caveat]:
    """Names the files that nobody had to read."""
    texts = (text for reason in Omission if not reason.unseen for text in _naming(left_out, reason))
    return [Caveat(kind="not-reviewed", text=text) for text in texts]


def parts_of(changes: Sequence[FileChange]) -> list[str]:
    """The patches, in parts that each fit one prompt."""
    pieces = [piece for change in changes if not change.left_out for piece in _pieces(change.patch)]
    return ["".join(part) for part in split_by_size(pieces, len, CHARACTERS_A_PART)]


def excerpt_of(changes: Sequence[FileChange]) -> str:
    """As much of a diff as one prompt can carry."""
    return next(iter(parts_of(changes)), "")


def hunks_of(change: FileChange) -> Iterator[Hunk]:
    """Cut a file's patch into hunks. A patch that has none, such as a plain rename's, is one empty hunk."""
    header, *texts = _HUNK_START.split(change.patch)
    for text in texts or [""]:
        numbers = _HUNK_HEADER.match(text)
        old, old_count, new, count = map(int, numbers.groups("1")) if numbers else (0, 0, 0, 0)
        old_path = change.old_path or change.path
        yield Hunk(old_path, range(old, old + old_count), change.path, range(new, new + count), header, text)


def excerpt_of_hunks(hunks: Sequence[Hunk]) -> str:
    """As many of these hunks as one prompt can carry, each file's under its header."""
    by_file = groupby(hunks, lambda hunk: hunk.file_header)
    patches = (header + "".join(hunk.text for hunk in of_file) for header, of_file in by_file)
    pieces = [piece for patch in patches for piece in _pieces(patch)]
    return "".join(next(iter(split_by_size(pieces, len, CHARACTERS_A_PART)), []))


def _naming(left_out: Mapping[str, Omission], reason: Omission) -> Iterator[str]:
    paths = [path for path, why in left_out.items() if why is reason]
    groups = split_by_size((one_line(path, 200) for path in paths), lambda name: len(name) + 2, _NAMES_A_CAVEAT)
    shown, others = groups[:_CAVEATS_A_REASON], sum(map(len, groups[_CAVEATS_A_REASON:]))
    for number, names in enumerate(shown, 1):
        text = f"{'Nobody saw' if reason.unseen else 'Not reviewed'} ({reason}): {', '.join(names)}"
        more = f", and {counted(others, 'more file')} that the report names" if others else ""
        yield f"{text}." if number < len(shown) else f"{text}{more}. {REMEDIES.get(reason, '')}".rstrip()


def _pieces(patch: str) -> Iterator[str]:
    """A file's patch, cut between lines where it is too long; each piece names the file again."""
    if len(patch) <= CHARACTERS_A_PART:
        yield patch
        return
    header, room = patch.partition("\n")[0], CHARACTERS_A_PART - 1000
    lines = re.findall(rf"[^\n]{{0,{room}}}\n|[^\n]{{1,{room}}}", patch)
    for number, piece in enumerate(split_by_size(lines, len, room)):
        yield (f"{header} (continued)\n" if number else "") + "".join(piece)
