"""A change as a diff, file by file, with findings at their lines."""

from collections import defaultdict
from collections.abc import Sequence

from okstra.crosscheck.evidence import Evidence
from okstra.crosscheck.findings import Finding, Standing
from okstra.model.diff import FileChange
from okstra.model.patch import Hunk, lines_missing, read_patch
from okstra.report.blocks import Badge, Block, Callout, Diff, LineNote, Mono, Paragraph, Ref, Span, Verbatim
from okstra.report.words import STANDING_TONES, severity_badge
from okstra.text import counted

_LARGE_FILE, _OPEN_LINES = 300, 1500
_HIGHLIGHTED_CHARACTERS = 150_000  # a lexer takes about a second for twice as many
_NOT_KEPT = "This record was made before Okstra kept the diff, so it has only the files' names."

_Cited = tuple[Finding, Evidence]


def diff_of(files: Sequence[FileChange], findings: Sequence[Finding] = ()) -> list[Block]:
    """Show each changed file. Those with findings come first, and are the first to be open and highlighted."""
    cited = _by_path(findings)
    drawn: dict[str, Diff] = {}
    open_lines = characters = 0
    for file in sorted(files, key=lambda file: (not _in(file, cited), len(file.patch))):
        hunks = [hunk for patch in read_patch(file.patch) for hunk in patch.hunks]
        length, here = sum(len(hunk.lines) for hunk in hunks), _in(file, cited)
        folded = length > _LARGE_FILE or open_lines + length > _OPEN_LINES
        open_lines, characters = open_lines + (0 if folded else length), characters + len(file.patch)
        lexed_as = file.path if characters <= _HIGHLIGHTED_CHARACTERS else ""
        notes = _notes(here, hunks)
        caption = [*_caption(file), *dict.fromkeys(Ref(finding.finding_id) for finding, _ in here)]
        drawn[file.path] = Diff(caption, lexed_as, hunks, notes, folded)
    in_order = sorted(files, key=lambda file: not _in(file, cited))
    return [*_what_is_missing(files), *(drawn[file.path] for file in in_order)]


def _what_is_missing(files: Sequence[FileChange]) -> list[Block]:
    if not (missing := sum(map(lines_missing, files))):
        return []
    if not any(file.patch for file in files):
        return [Paragraph(_NOT_KEPT, quiet=True)]
    words = f"It is too large to keep whole, so the report lacks {counted(missing, 'changed line')}. Git has them all."
    return [Callout("The diff is cut", [words])]


def _caption(file: FileChange) -> list[Span]:
    change: list[Span] = ["renamed from", Mono(file.old_path)] if file.old_path else [file.status]
    unread = "binary" if file.binary else file.left_out
    cut = [Badge("cut", "warn") if file.patch else Badge("not shown")] if lines_missing(file) else []
    return [Mono(file.path), *change, unread or Verbatim(f"+{file.added:,} −{file.removed:,}"), *cut]


def _by_path(findings: Sequence[Finding]) -> dict[str, list[_Cited]]:
    cited = defaultdict(list)
    for finding in findings:
        for evidence in finding.evidence:
            if finding.standing is not Standing.REFUTED and not evidence.status.wrong:
                cited[evidence.path].append((finding, evidence))
    return dict(cited)


def _in(file: FileChange, cited: dict[str, list[_Cited]]) -> list[_Cited]:
    return [*cited.get(file.path, []), *cited.get(file.old_path or "", [])]


def _notes(cited: Sequence[_Cited], hunks: Sequence[Hunk]) -> list[LineNote]:
    """A note for each finding, under the first of its places that the diff shows."""
    lines = [line for hunk in hunks for line in hunk.lines] if cited else []
    sides = {
        "head": {line.new: line for line in lines if line.sign != "-"},
        "base": {line.old: line for line in lines if line.sign != "+"},
    }
    notes: dict[str, LineNote] = {}
    for finding, place in cited:
        side = sides[place.side]
        numbers = range(place.line, (place.end_line or place.line) + 1) if place.line else range(0)
        if (shown := [side[number] for number in numbers if number in side]) and finding.finding_id not in notes:
            notes[finding.finding_id] = LineNote(shown[-1], _words(finding))
    return list(notes.values())


def _words(finding: Finding) -> list[Span]:
    doubt = [] if finding.standing.upheld else [Badge(finding.standing, STANDING_TONES[finding.standing])]
    dismissed = [Badge("dismissed")] if finding.dismissed else []
    return [Ref(finding.finding_id), severity_badge(finding), *doubt, *dismissed, finding.title]
