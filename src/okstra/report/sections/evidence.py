"""Citations and commands: what okstra checked for itself."""

from collections.abc import Sequence

from okstra.crosscheck.evidence import BRIEF, REPRO_OUTPUT, Evidence, EvidenceStatus
from okstra.crosscheck.findings import Standing
from okstra.crosscheck.narrative import Grounded, Point
from okstra.report.blocks import (
    Badge,
    Block,
    Bullets,
    Code,
    CodeListing,
    Mono,
    Paragraph,
    Ref,
    Section,
    Span,
    Verbatim,
)
from okstra.report.words import STANDING_TONES

_STATES = {
    EvidenceStatus.VERIFIED: Badge("quote verified", "good"),
    EvidenceStatus.RELOCATED: Badge("quote verified, place corrected", "good"),
    EvidenceStatus.UNQUOTED: Badge("place exists, no quote to check"),
    EvidenceStatus.MISMATCH: Badge("does not match the file", "bad"),
    EvidenceStatus.MISSING: Badge("no such file", "bad"),
    EvidenceStatus.EXTERNAL: Badge("outside the code, unchecked", "warn"),
}
_DOCUMENTS = {BRIEF: "From the brief", REPRO_OUTPUT: "From the output of the reproduction"}
_OUTPUT_LINES = 40


def citation(evidence: Evidence) -> CodeListing:
    """Show a citation: the real lines where the place exists, and otherwise what the agent claimed stands there."""
    excerpt = evidence.excerpt
    if excerpt is None or evidence.status.wrong:
        claim = "The agent quoted:" if evidence.quote.strip() else ""
        return CodeListing([*_caption(evidence), claim], lines=evidence.quote.strip("\n").splitlines())
    marked = range(evidence.line, (evidence.end_line or evidence.line) + 1) if evidence.line else range(0)
    filled = [index for index, line in enumerate(excerpt.lines) if line.strip()] or [0]
    lines = excerpt.lines[filled[0] : filled[-1] + 1]
    return CodeListing(_caption(evidence), evidence.path, lines, excerpt.first_line + filled[0], marked)


def citations(cited: Sequence[Evidence], shown: Sequence[Evidence] = ()) -> list[Block]:
    """Show several citations. A place whose lines are `shown` already gets only its caption."""
    known = {(each.label, each.side, each.status) for each in shown if each.excerpt}
    return [CodeListing(_caption(e)) if (e.label, e.side, e.status) in known else citation(e) for e in cited]


def transcript(command: str, output: str) -> list[Block]:
    """A command and the end of its output, which is where failures are summed up."""
    lines = output.rstrip().splitlines()
    shown = Code("\n".join([f"$ {command}", *lines[-_OUTPUT_LINES:]]))
    if len(lines) <= _OUTPUT_LINES:
        return [shown]
    return [shown, Paragraph(f"The last {_OUTPUT_LINES} of {len(lines)} lines. The record holds the rest.", quiet=True)]


def finding_links(part: Grounded) -> list[Span]:
    """Links to its findings, after a warning unless they were upheld."""
    return [*doubt(part.standing), *map(Ref, part.finding_ids)]


def doubt(standing: Standing) -> list[Badge]:
    return [] if standing.upheld else [Badge(standing, STANDING_TONES[standing])]


def points(title: str, listed: Sequence[Point]) -> Section:
    return Section(title, [Bullets([[point.text, *finding_links(point)] for point in listed])])


def _place(evidence: Evidence) -> Span:
    if evidence.status is EvidenceStatus.EXTERNAL:
        return Verbatim(evidence.label)
    return _DOCUMENTS.get(evidence.path) or Mono(evidence.label)


def _caption(evidence: Evidence) -> list[Span]:
    caption = [_place(evidence)]
    if evidence.side == "base":
        caption.append("before the change")
    if evidence.claimed:
        caption += ["mapped from" if evidence.mapped else "cited as", Mono(evidence.claimed.label)]
    if evidence.candidates:
        caption += ["could be any of", Mono(", ".join(evidence.candidates))]
    ambiguous = evidence.status is EvidenceStatus.MISSING and evidence.candidates
    return [*caption, Badge("fits several files", "bad") if ambiguous else _STATES[evidence.status]]
