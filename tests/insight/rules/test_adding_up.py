from datetime import UTC, datetime, timedelta

import pytest

from okstra.insight.rules.scorecard import ENOUGH_RUNS, scorecard
from okstra.insight.rules.spending import (
    Cited,
    CrossChecked,
    Failures,
    PastCall,
    PastError,
    PastFinding,
    PastRun,
    ProviderModel,
    Spend,
    by_cause,
    time_report,
    timed,
    token_usage,
    total_spend,
)

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)
VENDORS = {"claude": "anthropic", "claude-2": "anthropic", "codex": "openai"}
SEATS = {
    "claude": ProviderModel("claude", "opus"),
    "claude-2": ProviderModel("claude", "sonnet"),
    "codex": ProviderModel("codex", "gpt"),
}


def call(worker="claude", cost=None, tokens=None, kind="analyse", at=0, seconds=1):
    start = NOON + timedelta(seconds=at)
    return PastCall(worker, SEATS[worker], kind, 1, start, seconds * 1000, None, None, None, tokens, cost)


def found(*by, fate="upheld", against=(), serious=False):
    return PastFinding(frozenset(by), frozenset(against), fate == "upheld", fate == "refuted", serious)


def run(*findings, answered=("claude", "codex"), calls=None, citations=(), task="p:g:t"):
    checked = CrossChecked(SEATS, VENDORS, frozenset(answered), list(findings), list(citations))
    return PastRun(task, "error-analysis", "completed", calls or [call(each, 1.0) for each in answered], checked)


def vendor(card, name):
    return next(each for each in card.vendors if each.vendor == name)


@pytest.mark.parametrize(
    ("costs", "whole", "known"),
    [([0.1, 0.2], 0.3, 0.3), ([0.1, None], None, 0.1), ([None], None, None), ([], None, None), ([0.0], 0, 0)],
)
def test_a_cost_that_was_not_reported_never_counts_as_nothing(costs, whole, known):
    total = total_spend([call(cost=cost) for cost in costs])

    assert (total.cost_usd, total.known_cost_usd) == (whole, known)


def test_the_dearest_comes_first_and_one_unknown_cost_does_not_hide_the_others():
    runs = [
        run(calls=[call("claude", 1.0)], task="cheap"),
        run(calls=[call("claude", 2.0), call("codex")], task="dear"),
    ]

    usage = token_usage(runs)

    assert list(usage.by_task) == ["dear", "cheap"]
    assert {name: each.cost_usd for name, each in usage.by_worker.items()} == {"claude": 3.0, "codex": None}


def test_calls_side_by_side_count_once_and_pauses_not_at_all():
    time = timed([call(at=0, seconds=10), call(at=2, seconds=3), call(at=8, seconds=4), call(at=3600, seconds=5)])

    assert (time.elapsed_ms, time.duration_ms, time.longest_ms) == (17_000, 22_000, 10_000)


def test_a_model_is_scored_on_what_it_raised_and_pays_only_for_checking():
    findings = [found("claude", "codex"), found("codex"), found("codex", fate="refuted"), found("codex", fate="open")]
    calls = [call("claude", 1.0), call("codex", 2.0), call("codex", 1.0, kind="vote"), call("codex", 9.0, kind="write")]

    codex, claude = scorecard(
        [run(*findings, calls=calls, citations=[Cited("codex", True), Cited("codex", False)])]
    ).models

    assert (codex.raised, codex.confirmed, codex.rejected, codex.found_alone) == (4, 2, 1, 1)
    assert (codex.bad_citations, codex.citations, codex.cost_per_confirmed_usd) == (1, 2, 1.5)
    assert (claude.confirmed, claude.found_alone, claude.self_checked) == (1, 0, 0)
    assert (codex.provider, codex.model, codex.usage.cost_usd) == ("codex", "gpt", 3.0)


def test_a_run_without_a_record_still_costs():
    failed = PastRun("p:g:t", "error-analysis", "failed", [call("claude", 3.0)], None)

    assert scorecard([run(found("claude")), failed]).models[0].cost_per_confirmed_usd == 4.0


def test_two_models_of_one_vendor_add_up_to_one_contribution():
    findings = [found("claude", "claude-2", serious=True), found("claude", "codex"), found("codex", "outside-tool")]

    card = scorecard([run(*findings, answered=VENDORS)])

    anthropic = vendor(card, "anthropic")
    assert (anthropic.found_alone, anthropic.serious_alone, anthropic.confirmed_in_all) == (1, 1, 3)
    assert (anthropic.cost_per_found_alone_usd, vendor(card, "openai").found_alone) == (2.0, 0)


def test_a_vendor_gets_no_credit_for_runs_in_which_it_had_no_rival():
    card = scorecard([run(found("claude"), answered=["claude", "claude-2"])])

    assert card.vendors == []
    assert (card.models[0].confirmed, card.models[0].self_checked) == (1, 1)


@pytest.mark.parametrize(
    ("finding", "runs", "verdict"),
    [
        (found("codex"), ENOUGH_RUNS - 1, "too-few-runs"),
        (found("codex"), ENOUGH_RUNS, "adds-findings"),
        (found("claude", fate="refuted", against=["codex"]), ENOUGH_RUNS, "only-refutes"),
        (found("codex", fate="refuted", against=["claude"]), ENOUGH_RUNS, "adds-nothing"),
        (found("claude", fate="refuted", against=["claude-2"]), ENOUGH_RUNS, "adds-nothing"),
        (found("claude", "codex"), ENOUGH_RUNS, "adds-nothing"),
    ],
)
def test_the_verdict_on_a_second_vendor(finding, runs, verdict):
    assert vendor(scorecard([run(finding)] * runs), "openai").verdict == verdict


def test_the_vendor_that_found_most_alone_comes_first():
    findings = [found("codex"), found("claude", fate="refuted", against=["codex"])]

    first, _ = scorecard([run(*findings)] * 2).vendors

    assert (first.vendor, first.runs, first.serious_alone, first.refuted_others) == ("openai", 2, 0, 2)
    assert first.usage.cost_usd == 2.0


def test_retries_count_as_calls_and_each_kind_of_token_is_added_up():
    retried = PastCall("claude", SEATS["claude"], "vote", 2, NOON, 1000, 10, 4, 1, 11, 0.5)

    assert total_spend([retried, retried]) == Spend(4, 20, 8, 2, 22, 1.0, 22, 1.0)
    assert (timed([retried]).calls, timed([]).longest_ms) == (2, 0)


def test_without_costs_tokens_set_the_order_and_time_has_its_own():
    runs = [run(calls=[call(tokens=1, seconds=9)], task="slow"), run(calls=[call(tokens=9, at=60)], task="long")]

    usage = token_usage(runs)

    assert (list(usage.by_task), list(time_report(runs[::-1]).by_task)) == (["long", "slow"], ["slow", "long"])
    assert usage.grand.total_tokens == usage.by_phase["error-analysis"].total_tokens == 10


def test_failures_are_counted_by_cause_with_the_latest_of_each():
    later = NOON + timedelta(hours=1)
    errors = [
        PastError("a", NOON, "billing", None, "No credit."),
        PastError("a", NOON, "crash", "claude", "Exit 1."),
        PastError("A", later, "crash", "codex", "Exit 2."),
        PastError("a", NOON, "crash", "codex", "Exit 3."),
    ]

    assert by_cause(errors) == [
        Failures("crash", 3, 2, {"codex": 2, "claude": 1}, later.isoformat(), "A", "Exit 2."),
        Failures("billing", 1, 1, {}, NOON.isoformat(), "a", "No credit."),
    ]
