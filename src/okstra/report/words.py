"""The record's vocabulary in plain words, the same in every view."""

from collections.abc import Iterable, Sequence, Sized

from okstra.crosscheck.findings import Finding, Proof, Standing
from okstra.model.words import Severity
from okstra.report.blocks import Badge, Span, Tone, Verbatim
from okstra.text import counted, first_few

STANDING_TONES: dict[Standing, Tone] = {
    Standing.CONFIRMED: "good",
    Standing.MOSTLY_CONFIRMED: "good",
    Standing.DISPUTED: "warn",
    Standing.NOT_CONFIRMED: "neutral",
    Standing.UNVERIFIED: "neutral",
    Standing.REFUTED: "bad",
}
_MEANINGS = {
    Standing.CONFIRMED: "Found by several agents, or upheld by all who checked it.",
    Standing.MOSTLY_CONFIRMED: "Upheld, with a reservation or against a minority.",
    Standing.DISPUTED: "The agents still disagree. Both sides are shown.",
    Standing.NOT_CONFIRMED: "Those who voted were not convinced, but did not disprove it.",
    Standing.UNVERIFIED: "No other agent gave a verdict. It may be true or false.",
    Standing.REFUTED: "Contradicted by the code, or rejected by at least two agents.",
}
_PROVES_NOTHING = "The claim was refuted, so whatever its check does shows no defect."


def standing_words(standing: Standing, self_checked: bool) -> tuple[str, str]:
    """A standing's name and its meaning."""
    name = standing.shown_as(self_checked)
    meaning = _MEANINGS[standing] if name == standing else f"Would be {standing}, but all agents are from one vendor."
    return name, meaning


def severity_badge(finding: Finding) -> Badge:
    grave = finding.severity.at_least(Severity.HIGH) and finding.standing is not Standing.REFUTED
    words = "informational" if finding.severity is Severity.INFO else f"{finding.severity} severity"
    return Badge(words, "bad" if grave else "neutral")


def by_weight(findings: Iterable[Finding]) -> tuple[list[Finding], list[Finding]]:
    """The findings that were not refuted: those that every view shows, and the low and informational that it folds."""
    standing = [each for each in findings if each.standing is not Standing.REFUTED]
    shown = [each for each in standing if each.severity.at_least(Severity.MEDIUM)]
    return shown, [each for each in standing if not each.severity.at_least(Severity.MEDIUM)]


def lesser_in_words(lesser: Sized) -> str:
    return counted(len(lesser), "low or informational finding")


def is_proved(finding: Finding) -> bool:
    """Whether a finding may be shown as proved. It must not be refuted, and 0.1.1 ran its checks with no control."""
    controlled = finding.proof is not None and 0 in (finding.proof.runs.base, finding.proof.runs.fixed)
    return finding.reproduced and controlled and finding.standing is not Standing.REFUTED


def is_mended(finding: Finding) -> bool:
    """Whether a finding's patch may be offered as verified."""
    return finding.fix is not None and finding.fix.verified and finding.standing is not Standing.REFUTED


def proof_marks(finding: Finding) -> list[str]:
    return ["reproduced"] * is_proved(finding) + ["patch verified"] * is_mended(finding)


def corrected_tests_in_words(paths: Sequence[str]) -> str:
    words = f"The patch also rewrites tests that this change added or edited, in {first_few(paths)}."
    return f"{words} Check what they now expect." if paths else ""


def proof_in_words(finding: Finding) -> str:
    if finding.proof is None:
        return ""
    if finding.standing is Standing.REFUTED:
        return _PROVES_NOTHING
    return f"{finding.proof.shows} {finding.proof.reason or ''}".rstrip()


def runs_of(proof: Proof) -> list[tuple[str, int]]:
    """Where the check ran to its end, with its exit code there."""
    runs = {"on the code": proof.runs.code, "on the base": proof.runs.base, "with the patch": proof.runs.fixed}
    return [(where, code) for where, code in runs.items() if code is not None]


def runs_in_words(proof: Proof) -> str:
    return ", ".join(f"{'fails' if code else 'passes'} {where}" for where, code in runs_of(proof))


def corrections_of(finding: Finding) -> list[tuple[str, str]]:
    """Each voter that put a detail right, with its latest correction."""
    return list({vote.worker: vote.correction for vote in finding.votes if vote.correction}.items())


def unslugged(token: str) -> str:
    return token.replace("-", " ").replace("_", " ")


def names(workers: Iterable[str]) -> Verbatim:
    return Verbatim(", ".join(workers))


def dotted(parts: Iterable[Sequence[Span]]) -> list[Span]:
    """Several short statements on one line."""
    line: list[Span] = []
    for part in parts:
        line += [Verbatim("·"), *part] if line else part
    return line
