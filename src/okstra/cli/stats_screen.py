"""Statistics on the terminal."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from okstra.cli.output import say, say_table, say_wrapped
from okstra.insight.rules.scorecard import ENOUGH_RUNS, Contribution, Score, Scorecard, VendorVerdict
from okstra.insight.rules.spending import Breakdown, Spend, Timed
from okstra.insight.stats import ErrorReport, LogReport, Overview, Size
from okstra.report.amounts import cost, tokens
from okstra.text import counted, duration, one_line, size_in_words

T = TypeVar("T")

_MOST_ROWS = 10
_NO_CALLS = "There is no call to count."
_VERDICTS = {
    VendorVerdict.TOO_FEW_RUNS: (f"too early to say, under {ENOUGH_RUNS} runs", "neutral"),
    VendorVerdict.ADDS_FINDINGS: ("finds what the others miss", "good"),
    VendorVerdict.ONLY_REFUTES: ("only weeds out false findings", "warn"),
    VendorVerdict.ADDS_NOTHING: ("has added nothing but a second opinion", "warn"),
}


def show_overview(overview: Overview) -> None:
    if not overview.runs:
        say('There is no run to count. Start one with: okstra run "what goes wrong"')
        return
    usage, time, errors = overview.usage, overview.time, overview.errors
    causes = ", ".join(f"{each.count:,} {each.cause}" for each in errors.by_cause[:3])
    lines = {
        "Work": f"{counted(overview.tasks, 'task')} and {counted(overview.reviews, 'review')}",
        "Runs": ", ".join(f"{count:,} {outcome}" for outcome, count in overview.runs.items()),
        "Cost": f"{_cost(usage)}, for {counted(usage.calls, 'call')}" if usage.calls else "no call was made",
        "Tokens": _tokens(usage),
        "Time": f"{duration(time.elapsed_ms)} of waiting for agents",
        "Errors": f"{errors.total:,}: {causes}{', …' if errors.by_cause[3:] else ''}" if errors.total else "none",
    }
    for label, text in lines.items():
        say_wrapped(text, first=f"{label:8}")
    _show_vendors(overview.scorecard.vendors)
    say()
    say_wrapped("okstra token-usage, time-report, log-report, error-report, error-zip, scorecard", first="More    ")


def show_usage(report: Breakdown[Spend]) -> None:
    if not report.grand.calls:
        say(_NO_CALLS)
        return
    grand = report.grand
    say_wrapped(f"Cost {_cost(grand)}, tokens {_tokens(grand)}, in {counted(grand.calls, 'call')}.", bold=True)
    _show_breakdown(report, ("Calls", "Tokens", "Cost"), lambda each: (f"{each.calls:,}", _tokens(each), _cost(each)))
    if grand.cost_usd is None:
        say("\nSome calls reported no cost and have no list price, so the total is not known.")


def show_time(report: Breakdown[Timed]) -> None:
    if not report.grand.calls:
        say(_NO_CALLS)
        return
    grand = report.grand
    say(f"{duration(grand.elapsed_ms)} of waiting for {counted(grand.calls, 'call')}.", bold=True)
    _show_breakdown(report, ("Calls", "Elapsed", "Summed", "Longest"), _times)
    say("\nElapsed counts calls that ran side by side once; summed counts each.")


def show_logs(report: LogReport) -> None:
    say(f"{_room(report.grand)}.", bold=True)
    _show_top("Phase", report.by_phase, ("Files", "Size"), _sizes)
    _show_top("Task", _by_short_key(report.by_task), ("Files", "Size"), _sizes)
    if report.largest:
        say("\nLargest", bold=True)
    for path, size in report.largest.items():
        say(f"{size_in_words(size):>8}  {os.path.relpath(path)}")


def show_errors(report: ErrorReport) -> None:
    say(f"{counted(report.total, 'error')}, retried or not." if report.total else "No errors.", bold=True)
    for each in report.by_cause:
        providers = "".join(f", {name} {count:,}" for name, count in each.by_provider.items())
        say()
        say_wrapped(f"{each.cause}: {each.count:,} in {counted(each.tasks, 'task')}{providers}", tone="warn")
        say_wrapped(f"Last on {each.last_at[:10]}, in {_short(each.last_task_key)}:", first="  ")
        say_wrapped(one_line(each.last_message, 400), first="  ")
    if report.stopped_runs:
        say(
            f"\n{counted(len(report.stopped_runs), 'run')} stopped short; `okstra status TASK` says what is next.",
            bold=True,
        )
    for run in report.stopped_runs[:_MOST_ROWS]:
        say_wrapped(f"{_short(run.task_key)}, {run.task_type} {run.seq}: {run.outcome}", first="  ", indent=4)
        if run.reason:
            say_wrapped(one_line(run.reason, 200), first="    ")
    _say_rest(len(report.stopped_runs))


def show_scorecard(card: Scorecard) -> None:
    if not card.models:
        say(_NO_CALLS)
        return
    say_table(("Model", "Raised", "Confirmed", "Alone", "Rejected", "Bad citations"), list(map(_found, card.models)))
    say()
    say_table(("Model", "Calls", "Cost", "Per confirmed"), list(map(_paid, card.models)))
    _show_vendors(card.vendors)
    say()
    if any(score.self_checked for score in card.models):
        own = ", ".join(f"{each.self_checked:,} of {_name(each)}" for each in card.models if each.self_checked)
        say_wrapped(f"Some of the confirmed are only self-checked, with no other vendor present: {own}.", tone="warn")
    say_wrapped(
        "Confirmed means upheld by the other agents, which is no proof. Alone: confirmed, and raised by no other "
        "model. Cost is that of analysing and voting."
    )


def _show_vendors(vendors: Sequence[Contribution]) -> None:
    say("\nDoes the second vendor pay off?", bold=True)
    if not vendors:
        say_wrapped("There is nothing to go by: in no finished run did two vendors answer.", first="  ")
    for each in vendors:
        words, tone = _VERDICTS[each.verdict]
        say_wrapped(f"{each.vendor}: {words}", first="  ", tone=tone)
        say_wrapped(_added(each), first="    ")


def _added(each: Contribution) -> str:
    serious = f" ({each.serious_alone:,} high or critical)" if each.serious_alone else ""
    has_price = each.found_alone and each.usage.known_cost_usd
    price = f", or {_cost(each.usage, each.found_alone)} for each that only it found" if has_price else ""
    return (
        f"In {counted(each.runs, 'run')} beside another vendor, only it found {each.found_alone:,} of "
        f"{counted(each.confirmed_in_all, 'confirmed finding')}{serious}, and it helped to refute "
        f"{each.refuted_others:,} of the others' findings. "
        f"Cost: {_cost(each.usage)}{price}."
    )


def _found(score: Score) -> Sequence[str]:
    counts = (f"{count:,}" for count in (score.raised, score.confirmed, score.found_alone, score.rejected))
    return _name(score), *counts, f"{score.bad_citations:,} of {score.citations:,}"


def _paid(score: Score) -> Sequence[str]:
    each = _cost(score.usage, score.confirmed) if score.confirmed else "-"
    return _name(score), f"{score.usage.calls:,}", _cost(score.usage), each


def _name(score: Score) -> str:
    return f"{score.provider}:{score.model}"


def _show_breakdown(report: Breakdown[T], heads: Sequence[str], cells: Callable[[T], Sequence[str]]) -> None:
    _show_top("Phase", report.by_phase, heads, cells)
    _show_top("Worker", report.by_worker, heads, cells)
    _show_top("Task", _by_short_key(report.by_task), heads, cells)


def _show_top(title: str, rows: Mapping[str, T], heads: Sequence[str], cells: Callable[[T], Sequence[str]]) -> None:
    if rows:
        say()
        say_table((title, *heads), [(name, *cells(each)) for name, each in list(rows.items())[:_MOST_ROWS]])
        _say_rest(len(rows))


def _say_rest(rows: int) -> None:
    if rows > _MOST_ROWS:
        say(f"… and {rows - _MOST_ROWS:,} more, which --json lists.")


def _by_short_key(rows: Mapping[str, T]) -> dict[str, T]:
    return {_short(key): row for key, row in rows.items()}


def _short(task_key: str) -> str:
    return task_key.partition(":")[2]


def _cost(usage: Spend, shares: int = 1) -> str:
    whole, known = usage.cost_usd, usage.known_cost_usd
    return str(cost(whole and whole / shares, known and known / shares))


def _tokens(usage: Spend) -> str:
    return str(tokens(usage.total_tokens, usage.known_tokens))


def _times(time: Timed) -> Sequence[str]:
    return f"{time.calls:,}", *map(duration, (time.elapsed_ms, time.duration_ms, time.longest_ms))


def _room(size: Size) -> str:
    return f"{size_in_words(size.bytes)} in {counted(size.files, 'log file')}"


def _sizes(size: Size) -> Sequence[str]:
    return f"{size.files:,}", size_in_words(size.bytes)
