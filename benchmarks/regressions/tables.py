"""The results as Markdown tables, one roster beside another."""

from collections import Counter
from collections.abc import Iterable, Sequence

from benchmarks.regressions.cases import Case
from benchmarks.regressions.results import CLEAN, FAILED, FOUND, MISSED, REFUTED, UNSCORED, Result, Roster
from benchmarks.regressions.scoring import Match, Scored
from okstra.model.words import Severity
from okstra.text import counted


def tables(cases: Sequence[Case], rosters: Sequence[Roster]) -> str:
    """Each case, the totals, and why any review failed."""
    names = [roster.name for roster in rosters]
    columns = [[roster.result(case) for case in cases] for roster in rosters]
    each_case = [[case.name, *map(in_words, results)] for case, *results in zip(cases, *columns, strict=True)]
    totals = list(map(_totals, columns))
    in_all = [[label, *(str(column[label]) for column in totals)] for label in totals[0]]
    failures = [
        f"- {result.case.name} failed with {name}: {result.failure}"
        for name, results in zip(names, columns, strict=True)
        for result in results
        if result and result.failure
    ]
    parts = [_table(["Case", *names], each_case), _table(["In all", *names], in_all), "\n".join(failures)]
    return "\n\n".join(filter(None, parts))


def in_words(result: Result | None) -> str:
    if not result:
        return "not run"
    said = [result.outcome, *["proved"] * result.proved, *["patch verified"] * result.patch_verified]
    others = [f"besides, {_by_severity(_others([result]))}"] if _others([result]) else []
    cost = [counted(result.calls, "call"), f"{result.prompt_bytes / 1000:,.0f} kB"]
    cost += [] if result.usage.cost_usd is None else [f"${result.usage.cost_usd:.2f}"]
    return "; ".join([", ".join(said), *others, ", ".join(cost)])


def _totals(results: Sequence[Result | None]) -> dict[str, object]:
    """A review that failed adds to what was spent, and to no score."""
    begun = [result for result in results if result]
    outcomes = Counter(result.outcome for result in begun)
    defective = [result for result in begun if result.outcome not in (CLEAN, FAILED)]
    clean = [result for result in begun if result.outcome == CLEAN]
    return {
        "Changes with a defect, reviewed": len(defective),
        "Found": outcomes[FOUND],
        "Found and proved": sum(result.proved for result in defective),
        "Found, with a verified patch": sum(result.patch_verified for result in defective),
        "Raised, but refuted in the vote": outcomes[REFUTED],
        "Could not be scored": outcomes[UNSCORED],
        "Missed": outcomes[MISSED],
        "Other findings on them": _by_severity(_others(defective)),
        "Of those, proved": sum(finding.proved for finding in _others(defective)),
        "Clean changes, reviewed": len(clean),
        "Findings on them": _by_severity(_others(clean)),
        "Of these, proved": sum(finding.proved for finding in _others(clean)),
        "Reviews that failed": outcomes[FAILED],
        "Not run": len(results) - len(begun),
        "Calls": sum(result.calls for result in begun),
        "Prompt bytes": f"{sum(result.prompt_bytes for result in begun):,}",
        "Tokens": _reported([result.usage.total_tokens for result in begun], "{:,}"),
        "Cost": _reported([result.usage.cost_usd for result in begun], "${:,.2f}"),
    }


def _others(results: Iterable[Result]) -> list[Scored]:
    return [finding for result in results for finding in result.standing(Match.UNSCORED, Match.OTHER)]


def _by_severity(findings: Iterable[Scored]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(f"{counts[severity]} {severity}" for severity in Severity if counts[severity]) or "none"


def _reported(figures: Sequence[float | None], shape: str) -> str:
    known = [figure for figure in figures if figure is not None]
    if not known:
        return "not reported"
    return "at least " * (len(known) < len(figures)) + shape.format(sum(known))


def _table(head: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    lines = [head, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
