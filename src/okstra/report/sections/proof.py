"""A finding's check, its runs and its patch."""

import shlex

from okstra.crosscheck.findings import Finding, Fix, Proof, Standing
from okstra.model.patch import read_patch
from okstra.report.blocks import Badge, Block, CodeListing, Diff, Mono, Paragraph, Remark, Section, Span, Tone, Verbatim
from okstra.report.sections.evidence import transcript
from okstra.report.words import corrected_tests_in_words, dotted, is_mended, is_proved, proof_in_words, runs_of


def proof_and_patch(finding: Finding) -> list[Block]:
    """What okstra ran for a finding. That of a refuted one is folded, and claims nothing."""
    proof, fix = finding.proof, finding.fix
    if finding.standing is Standing.REFUTED:
        blocks = [Paragraph(proof_in_words(finding)), _runs(proof), *_script(proof)] if proof else []
        return [Section("What came with the refuted claim", [*blocks, *(_diffs(fix) if fix else [])], folded=True)]
    return [*([_check(finding, proof)] if proof else []), *([_patch(finding, fix)] if fix else [])]


def _check(finding: Finding, proof: Proof) -> Remark:
    tone: Tone = "good" if is_proved(finding) else "warn"
    status = Badge(proof.status.replace("-", " "), tone)
    script = Section("The check and its output", _script(proof), folded=True)
    return Remark([Badge("Check"), status], [Paragraph(proof_in_words(finding)), _runs(proof), script], tone)


def _runs(proof: Proof) -> Paragraph:
    def ending(code: int) -> list[Span]:
        return [Badge("fails", "bad"), Verbatim(f"(exit {code})")] if code else [Badge("passes", "good")]

    return Paragraph(dotted([f"{where.capitalize()}:", *ending(code)] for where, code in runs_of(proof)), quiet=True)


def _script(proof: Proof) -> list[Block]:
    files = [CodeListing(Mono(file.path), file.path, file.content.splitlines(), 1) for file in proof.script.files]
    return [*files, *transcript(shlex.join(proof.script.command), proof.output)]


def _patch(finding: Finding, fix: Fix) -> Remark:
    if is_mended(finding):
        about_tests = Paragraph(corrected_tests_in_words(fix.corrected_tests))
        return Remark([Badge("Patch"), Badge("verified", "good")], [about_tests, *_diffs(fix)], "good")
    blocks: list[Block] = [Paragraph(fix.reason or ""), Section("The unverified patch", _diffs(fix), folded=True)]
    return Remark([Badge("Patch"), Badge("not verified", "warn")], blocks, "warn")


def _diffs(fix: Fix) -> list[Block]:
    return [Diff(Mono(file.path), file.path, file.hunks) for file in read_patch(fix.patch)]
