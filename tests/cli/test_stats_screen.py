"""Scripted agents report no price, so whole runs never show these screens the figures that real agents give."""

import io
from contextlib import redirect_stdout
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from okstra.cli.stats_screen import show_overview, show_scorecard, show_time, show_usage
from okstra.insight.rules.scorecard import scorecard
from okstra.insight.rules.spending import (
    Cited,
    CrossChecked,
    PastCall,
    PastFinding,
    PastRun,
    ProviderModel,
    time_report,
    timed,
    token_usage,
    total_spend,
)
from okstra.insight.stats import ErrorReport, Overview

VENDORS = {"claude": "anthropic", "claude-2": "anthropic", "codex": "openai"}
SEATS = {worker: ProviderModel(worker, "default") for worker in VENDORS}


def drawn_call(random, worker):
    tokens, cost = random.choice([None, 0, 18_400]), random.choice([None, 0.0, 0.00004, 12.5, 12.5])
    kind, started = random.choice(["analyse", "vote", "critic", "write"]), datetime(2026, 1, 1, tzinfo=UTC)
    return PastCall(worker, SEATS[worker], kind, 1, started, random.choice([0, 95_000]), *[tokens] * 4, cost)


def drawn_run(random):
    def some(names, least=0):
        return frozenset(random.sample(names, random.randint(least, len(names))))

    workers, fates = [*VENDORS], random.choices(["upheld", "refuted", "disputed"], k=random.randint(0, 2))
    findings = [
        PastFinding(some([*workers, "outside-tool"], 1), some(workers), fate == "upheld", fate == "refuted", True)
        for fate in fates
    ]
    checked = CrossChecked(SEATS, VENDORS, some(workers, 1), findings, [Cited("codex", True)] * len(fates))
    calls = [drawn_call(random, worker) for worker in sorted(some(workers))]
    return PastRun("shop:general:t", "question", "completed", calls, random.choice([checked, checked, None]))


@settings(max_examples=100)
@given(st.randoms(use_true_random=True))
def test_any_history_can_be_shown_and_no_unknown_figure_reads_as_none(random):
    runs = [drawn_run(random) for _ in range(random.choice([1, 2, 8]))]
    calls, card = [call for run in runs for call in run.calls], scorecard(runs)

    with redirect_stdout(io.StringIO()) as screen:
        show_overview(
            Overview(1, 0, {"completed": len(runs)}, total_spend(calls), timed(calls), ErrorReport(0, [], []), card)
        )
        show_scorecard(card)
        show_usage(token_usage(runs))
        show_time(time_report(runs))

    assert "second vendor" in screen.getvalue() and "None" not in screen.getvalue()
