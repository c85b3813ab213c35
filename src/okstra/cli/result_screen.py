"""What a run leaves on the terminal: the verdict, the top findings, what failed, the cost and one next command."""

import sys
from collections.abc import Sequence

from okstra.cli.output import say, say_next, say_wrapped
from okstra.crosscheck.findings import CrossVerification, Finding
from okstra.crosscheck.rules import tally
from okstra.model.calls import CallReport, Cause, total_usage
from okstra.model.patch import read_patch
from okstra.model.questions import is_assumed, waits
from okstra.model.words import RunOutcome
from okstra.report.amounts import cost, tokens
from okstra.report.record import Record
from okstra.report.words import (
    by_weight,
    corrected_tests_in_words,
    corrections_of,
    is_mended,
    is_proved,
    lesser_in_words,
    proof_in_words,
    runs_in_words,
)
from okstra.run.outcome import of_calls
from okstra.run.publish import follow_ups_by_id
from okstra.run.results import RunResult
from okstra.text import counted, first_few, one_line

_MOST_LISTED = 5
_PATCH_LINES = 6
_UNDER_ID = " " * 9


def show_result(result: RunResult) -> None:
    show_outcome(result)
    say()
    show_ending(result)


def show_outcome(result: RunResult) -> None:
    say()
    say(f"{result.task_key}  {result.task_type or ''}".rstrip())
    if result.record:
        _show_record(result.record)
    else:
        _show_stop(result)


def show_ending(result: RunResult) -> None:
    if result.calls:
        say(f"Cost    {cost_in_words(result.calls)}")
    if result.html_path:
        say(f"Report  {result.html_path}")
    say_next(str(result.next), result.next_reason)


def failure_lines(result: RunResult) -> list[str]:
    """What failed, for a run whose standard output is taken by JSON."""
    return [
        caveat.text
        for caveat in (result.record.caveats if result.record else of_calls(result.calls))
        if caveat.is_failure
    ]


def _show_record(record: Record) -> None:
    verdict = record.final_verdict
    state = "" if record.outcome in (RunOutcome.COMPLETED, verdict.verdict_token) else f" ({record.outcome})"
    say_wrapped(
        one_line(verdict.headline, 400),
        first=f"{verdict.verdict_token}{state}: ",
        indent=2,
        tone=verdict.tone,
        bold=True,
    )
    if not _show_outline(record):
        _show_verification(record.cross_verification, verdict.headline)
    if record.outcome is not RunOutcome.WAITING and (made := follow_ups_by_id(record)):
        say("\nTasks that follow from it:")
        for name in made:
            say(f"  {name}")
    for question in filter(waits, record.clarification_items):
        say()
        say_wrapped(one_line(question.statement, 400), first=f"? {question.id} ", indent=2, tone="warn")
    for question in filter(is_assumed, record.clarification_items):
        say()
        say_wrapped(one_line(question.statement, 400), first=f"? {question.id} ", indent=2)
        say_wrapped(one_line(f"Assumed, unless you answer: {question.assumption}", 400), first="  ")
    if record.caveats:
        say()
    for caveat in record.caveats:
        say_wrapped(one_line(caveat.text, 600), first="! ", tone="bad" if caveat.is_failure else "warn")


def _show_outline(record: Record) -> bool:
    """Show a plan's stages, and say whether there are any. The planners' findings have gone into them."""
    if record.header.task_type != "implementation-planning":
        return False
    from okstra.cli.plan_screen import show_outline

    return show_outline(record)


def _show_verification(verification: CrossVerification, headline: str) -> None:
    _show_findings(verification)
    if verification.in_view and tally(verification) not in headline:
        say_wrapped(f"{tally(verification)}.", first="  ")
    _show_unknowns(verification)


def _show_findings(verification: CrossVerification) -> None:
    findings = verification.in_view
    if not findings:
        return
    say()
    shown, lesser = by_weight(findings)
    for finding in shown[:_MOST_LISTED]:
        say(
            f"  {finding.finding_id}  {_labels(finding, verification.self_checked)}",
            tone="good" if finding.standing.upheld else "warn",
        )
        say_wrapped(one_line(finding.title, 240), first=_UNDER_ID)
        for who, text in corrections_of(finding):
            _say_under(f"Correction by {who}: {text}")
        _show_proof(finding)
    if more := [finding.finding_id for finding in shown[_MOST_LISTED:]]:
        say_wrapped(f"In the report, {len(more)} more: {first_few(more)}.", first="  ")
    if lesser:
        ids = first_few([finding.finding_id for finding in lesser])
        say_wrapped(f"In the report, {lesser_in_words(lesser)}: {ids}.", first="  ")


def _show_proof(finding: Finding) -> None:
    if proof := finding.proof:
        runs = f" ({words})" if (words := runs_in_words(proof)) else ""
        _say_under(f"Check: {one_line(proof.script.in_short, 60)}{runs}")
        _say_under(proof_in_words(finding))
    if finding.fix and is_mended(finding):
        _show_patch(finding.fix.patch)
        if tests := finding.fix.corrected_tests:
            _say_under(corrected_tests_in_words(tests))
    elif finding.fix:
        _say_under(f"Patch not verified. {finding.fix.reason or ''}")


def _show_patch(patch: str) -> None:
    """Show the changed lines of a short patch, and only the size of a longer one."""
    files = read_patch(patch)
    changed = [line for file in files for hunk in file.hunks for line in hunk.lines if line.sign != " "]
    brief = len(files) == 1 and len(changed) <= _PATCH_LINES
    size = ":" if brief else f": {counted(len(changed), 'line')}, in the report."
    _say_under(f"Verified patch to {first_few([file.path for file in files])}{size}")
    for line in changed if brief else []:
        text = line.text.rstrip()
        shown = text if len(text) <= 200 else f"{text[:199]}…"
        say(f"{_UNDER_ID}{line.sign}{shown}", tone="good" if line.sign == "+" else "bad")


def _say_under(text: str) -> None:
    say_wrapped(one_line(text, 240), first=_UNDER_ID)


def _show_unknowns(verification: CrossVerification) -> None:
    """Show what the agents left open when they found nothing, since they may not have been able to look."""
    unknowns = [f"{said.worker} left open: {text}" for said in verification.statements for text in said.unknowns]
    for unknown in [] if verification.in_view else list(dict.fromkeys(unknowns))[:_MOST_LISTED]:
        say_wrapped(one_line(unknown, 240), first="  - ", tone="warn")


def _labels(finding: Finding, self_checked: bool) -> str:
    standing = finding.standing.shown_as(self_checked)
    place = finding.evidence[0].label if finding.evidence else ""
    marks = (
        ["reproduced"] * is_proved(finding)
        + ["not in the code"] * finding.ungrounded
        + ["dismissed"] * bool(finding.dismissed)
    )
    return "  ".join(filter(None, [standing, finding.severity, one_line(place), *(f"({mark})" for mark in marks)]))


def _show_stop(result: RunResult) -> None:
    say(result.outcome, tone="bad" if result.outcome is RunOutcome.FAILED else "warn", bold=True)
    for caveat in (
        of_calls(_without_the_stop_cause(result.calls)) if result.outcome is not RunOutcome.INTERRUPTED else []
    ):
        say_wrapped(one_line(caveat.text, 600), first="! ", tone="bad")
    if result.found_so_far:
        say("\nRaised so far, and not yet a result:")
        for title in result.found_so_far[: 2 * _MOST_LISTED]:
            say_wrapped(one_line(title, 240), first="  - ")
        if more := result.found_so_far[2 * _MOST_LISTED :]:
            say(f"  and {len(more)} more")


def _without_the_stop_cause(calls: Sequence[CallReport]) -> list[CallReport]:
    """Leave out the calls whose failure stopped the run: it follows on standard error, often the same screen."""
    named = (Cause.CAP, Cause.USAGE_LIMIT, Cause.THROTTLED, Cause.SERVER) if sys.stdout.isatty() else (Cause.CAP,)
    return [call for call in calls if call.cause not in named]


def cost_in_words(calls: Sequence[CallReport]) -> str:
    usage = total_usage(calls)
    price = cost(usage.grand.cost_usd, usage.known.cost_usd)
    used = tokens(usage.grand.total_tokens, usage.known.total_tokens)
    earlier = sum(call.attempts for call in calls if call.reused or call.superseded)
    made = counted(sum(call.attempts for call in calls), "call") + (f" ({earlier} made earlier)" if earlier else "")
    return f"{price}, {used} tokens, {made}" if used.figure else f"{price}, {made}"
