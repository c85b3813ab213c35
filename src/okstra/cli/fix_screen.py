"""The end of `okstra fix`: the diff and each finding's state, and handing the patch over if that was asked for."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from okstra.cli.asking import read_line
from okstra.cli.output import at_a_terminal, complain, say, say_json, say_next, say_wrapped
from okstra.cli.result_screen import failure_lines, show_ending, show_outcome
from okstra.cli.running import exit_with_result
from okstra.fix.checkout import UNDO, apply_fix, branch_fix
from okstra.fix.phase import TONES
from okstra.fix.records import FixReport
from okstra.model.base import replace
from okstra.model.errors import OkstraError, explained
from okstra.model.words import Mending
from okstra.report.record import Record
from okstra.run.outcome import COMPLETED, ending_of
from okstra.run.results import RunResult
from okstra.run.status import mending_step, next_step_of
from okstra.store.catalog import find_task, listing_of
from okstra.store.layout import Project
from okstra.text import counted, first_few, one_line

_MOST_LINES = 200
_LINE_TONES = {"+": "good", "-": "bad"}


def finish_fix(project: Project, result: RunResult, *, apply: bool, branch: str | None, as_json: bool) -> NoReturn:
    """Show the fix, apply it or put it on a branch, and exit."""
    record = result.record
    report = record.deliverable(FixReport) if record else None
    if not (record and report):
        if result.exit_code or as_json:
            exit_with_result(result, as_json=as_json)
        say_wrapped(result.next_reason)
        sys.exit(0)
    if not as_json:
        _show_fix(result, report)
    if report.usable and not (apply or branch or as_json) and at_a_terminal():
        apply = read_line("\nWrite this patch into your files? [y/N] ").lower() in ("y", "yes")
    said: list[str] = []
    if apply or branch:
        result, said = _hand_over(project, result, record, report, branch)
    patch = project.root / report.patch_path if report.patch_path else None
    if as_json:
        done = bool(said) and report.usable
        _say_object(result, report, patch, applied=done and apply, branch=branch if done else None)
    else:
        _show_ending(result, said, patch)
    if result.error:
        complain(result.error.problem, result.error.fix)
    sys.exit(result.exit_code)


def show_undone(project: Project, paths: Sequence[str], *, as_json: bool) -> None:
    step = next_step_of(listing_of(find_task(project, None, or_review=True)))
    if as_json:
        nothing = dict.fromkeys(("taskKey", "record", "html"))
        say_json({"outcome": COMPLETED.outcome, **nothing, "next": step.command, "undone": paths})
        return
    say_wrapped(f"The fix is taken out of {first_few(paths)}." if paths else "Your files no longer held the fix.")
    say_next(*step)


def _hand_over(
    project: Project, result: RunResult, record: Record, report: FixReport, branch: str | None
) -> tuple[RunResult, list[str]]:
    """Returns the command's result as it then stands, and what to tell the user."""
    if not report.usable:
        why = "it breaks something" if report.broken else "it mends nothing"
        return result, [f"The fix is not {'committed' if branch else 'applied'}, since {why}."]
    try:
        if branch:
            said = [f"The fix is committed on the new branch {branch}.", branch_fix(project, record, branch)]
            step = f"git show {shlex.quote(branch)}", "Your files and your own branch are as they were."
        else:
            paths = apply_fix(project, record)
            written = [f"Applied to {counted(len(paths), 'file')}: {first_few(paths)}.", f"To undo it: {UNDO}"]
            said = [*written] if paths else ["Your files hold this fix already."]
            step = mending_step(Mending.APPLIED)
    except (OkstraError, OSError) as caught:
        error = explained(caught)
        outcome, exit_code = ending_of(error)
        return replace(result, outcome=outcome, exit_code=exit_code, error=error), []
    return replace(result, next=step[0], next_reason=step[1]), list(filter(None, said))


def _show_fix(result: RunResult, report: FixReport) -> None:
    lines = report.patch.splitlines()
    say()
    for line in lines[:_MOST_LINES]:
        say(line, tone=_LINE_TONES.get(line[:1], "neutral"), bold=line.startswith("diff "))
    if more := lines[_MOST_LINES:]:
        say(f"… and {counted(len(more), 'more line')}, in the saved patch.")
    for file in report.files:
        if file.left_out:
            say(f"{file.path} is {file.status} too ({file.left_out}).")
    say()
    for each in report.findings:
        say(f"  {each.finding_id}  {each.state.words}", tone=TONES[each.state])
        for text in (each.title, each.reason):
            say_wrapped(one_line(text, 400), first=" " * 9)
    for runs in (report.tests, report.repro):
        if runs and runs.after.passed:
            say_wrapped(f"`{one_line(runs.after.command, 200)}` passes with the fix.", first="  ", tone="good")
    show_outcome(result)


def _show_ending(result: RunResult, said: Sequence[str], patch: Path | None) -> None:
    for line in ("", *said):
        say_wrapped(line, bold=bool(line))
    if patch:
        say(f"Patch   {patch}")
    show_ending(result)


def _say_object(result: RunResult, report: FixReport, patch: Path | None, *, applied: bool, branch: str | None) -> None:
    for line in failure_lines(result):
        say(line, err=True)
    findings = [each.model_dump(mode="json", include={"finding_id", "identity", "state"}) for each in report.findings]
    handed_over = {"applied": applied, "undo": UNDO if applied else None, "branch": branch}
    say_json(result.summary() | {"patch": patch, "findings": findings} | handed_over)
