"""The report's table of the commands that okstra ran on implemented code."""

from collections.abc import Sequence

from okstra.delivery.rules import Check, CheckKind
from okstra.report.blocks import Badge, Block, Inline, Mono, Section, Table
from okstra.report.sections.evidence import transcript


def checks_table(checks: Sequence[Check]) -> list[Block]:
    """Every command with its result, and the output of each that did not pass."""
    failed = [check for check in checks if not check.result.passed and check.result.output.strip()]
    outputs = [block for check in failed for block in transcript(check.result.command, check.result.output)]
    return [Table(["Result", "Command", "Note"], list(map(_row, checks))), Section("Output", outputs)]


def _row(check: Check) -> list[Inline]:
    result = check.result
    if result.passed:
        return [Badge("passed", "good"), Mono(result.command), _what_passing_shows(check)]
    badge = Badge("did not run" if result.exit_code is None else "failed", "warn" if check.advisory else "bad")
    return [
        badge,
        Mono(result.command),
        [result.problem or "", "It failed before the stage too." * check.failed_before],
    ]


def _what_passing_shows(check: Check) -> str:
    if check.kind is CheckKind.PROOF:
        return "The analysis's check, with files of its own. It failed before."
    if check.kind is CheckKind.REPRO:
        before = "It failed before." if check.failed_before else "It passed before too, so it shows no repair."
        return f"The command that was given to reproduce the failure. {before}"
    return "It failed before the stage." * check.failed_before
