"""What each model found, and what each vendor added to the others."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from okstra.insight.rules.spending import CrossChecked, PastCall, PastRun, ProviderModel, Spend, total_spend
from okstra.model.words import Word

# The calls that raise and judge findings. Writing, grouping and carrying out would be paid for with one vendor too.
_CHECKING = ("analyse", "vote", "critic")
ENOUGH_RUNS = 5


class VendorVerdict(Word):
    TOO_FEW_RUNS = "too-few-runs"
    ADDS_FINDINGS = "adds-findings"
    ONLY_REFUTES = "only-refutes"
    ADDS_NOTHING = "adds-nothing"


@dataclass(frozen=True)
class Score:
    provider: str
    model: str
    raised: int
    confirmed: int
    self_checked: int
    """Those of the confirmed that no other vendor was there to check."""
    rejected: int
    found_alone: int
    """Confirmed, and raised by no other model."""
    citations: int
    bad_citations: int
    usage: Spend
    cost_per_confirmed_usd: float | None


@dataclass(frozen=True)
class Contribution:
    """What one vendor added, over the runs in which it and another vendor both answered."""

    vendor: str
    runs: int
    confirmed_in_all: int
    found_alone: int
    """Confirmed, and raised by no other vendor: what those runs would have missed without it."""
    serious_alone: int
    refuted_others: int
    """Findings that only other vendors raised, which fell with its vote against."""
    usage: Spend
    cost_per_found_alone_usd: float | None
    verdict: VendorVerdict


@dataclass(frozen=True)
class Scorecard:
    models: list[Score]
    vendors: list[Contribution]


def scorecard(runs: Sequence[PastRun]) -> Scorecard:
    return Scorecard(_scores(runs), _contributions(runs))


def _scores(runs: Sequence[PastRun]) -> list[Score]:
    """Score each model. A run that brought no record counts too: it was paid for."""
    counts: Counter[tuple[ProviderModel, str]] = Counter()
    calls: dict[ProviderModel, list[PastCall]] = defaultdict(list)
    for run in runs:
        for call in _checking(run):
            calls[call.model_id].append(call)
        counts.update(_marks_of_models(run.checked) if run.checked else ())
    scores = [_score(model_id, counts, total_spend(own)) for model_id, own in sorted(calls.items())]
    return sorted(scores, key=lambda score: -score.confirmed)


def _marks_of_models(checked: CrossChecked) -> Iterator[tuple[ProviderModel, str]]:
    models, one_vendor = checked.models, len(_answering_vendors(checked)) < 2
    for finding in checked.findings:
        authors = {models.get(worker) for worker in finding.raised_by}  # None stands for an outside tool
        marks = {
            "raised": True,
            "confirmed": finding.upheld,
            "self-checked": finding.upheld and one_vendor,
            "rejected": finding.refuted,
            "alone": finding.upheld and len(authors) == 1,
        }
        yield from ((model_id, mark) for model_id in authors if model_id for mark, earned in marks.items() if earned)
    yield from ((models[by], "bad" if wrong else "sound") for by, wrong in checked.citations if by in models)


def _score(model_id: ProviderModel, counts: Counter[tuple[ProviderModel, str]], usage: Spend) -> Score:
    return Score(
        provider=model_id.provider,
        model=model_id.model,
        raised=counts[model_id, "raised"],
        confirmed=counts[model_id, "confirmed"],
        self_checked=counts[model_id, "self-checked"],
        rejected=counts[model_id, "rejected"],
        found_alone=counts[model_id, "alone"],
        citations=counts[model_id, "bad"] + counts[model_id, "sound"],
        bad_citations=counts[model_id, "bad"],
        usage=usage,
        cost_per_confirmed_usd=_cost_of_each(usage, counts[model_id, "confirmed"]),
    )


def _contributions(runs: Sequence[PastRun]) -> list[Contribution]:
    counts: Counter[tuple[str, str]] = Counter()
    calls: dict[str, list[PastCall]] = defaultdict(list)
    for run in runs:
        if run.checked and len(vendors := _answering_vendors(run.checked)) > 1:
            for vendor in vendors:
                own = {worker for worker, its_vendor in run.checked.vendors.items() if its_vendor == vendor}
                calls[vendor] += [call for call in _checking(run) if call.worker in own]
                counts.update((vendor, mark) for mark in _marks_of_vendor(run.checked, own))
    added = [_contribution(vendor, counts, total_spend(own)) for vendor, own in sorted(calls.items())]
    return sorted(added, key=lambda each: -each.found_alone)


def _marks_of_vendor(checked: CrossChecked, own: set[str]) -> Iterator[str]:
    yield "run"
    for finding in checked.findings:
        if finding.upheld:
            yield "confirmed"
            if finding.raised_by <= own:
                yield from ("alone", "serious") if finding.serious else ("alone",)
        elif finding.refuted and finding.opposed_by & own and not finding.raised_by & own:
            yield "refuted"


def _contribution(vendor: str, counts: Counter[tuple[str, str]], usage: Spend) -> Contribution:
    return Contribution(
        vendor=vendor,
        runs=counts[vendor, "run"],
        confirmed_in_all=counts[vendor, "confirmed"],
        found_alone=counts[vendor, "alone"],
        serious_alone=counts[vendor, "serious"],
        refuted_others=counts[vendor, "refuted"],
        usage=usage,
        cost_per_found_alone_usd=_cost_of_each(usage, counts[vendor, "alone"]),
        verdict=_verdict(counts[vendor, "run"], counts[vendor, "alone"], counts[vendor, "refuted"]),
    )


def _verdict(runs: int, found_alone: int, refuted: int) -> VendorVerdict:
    if runs < ENOUGH_RUNS:
        return VendorVerdict.TOO_FEW_RUNS
    if found_alone:
        return VendorVerdict.ADDS_FINDINGS
    return VendorVerdict.ONLY_REFUTES if refuted else VendorVerdict.ADDS_NOTHING


def _answering_vendors(checked: CrossChecked) -> set[str]:
    return {checked.vendors[worker] for worker in checked.answered}


def _checking(run: PastRun) -> list[PastCall]:
    return [call for call in run.calls if call.kind in _CHECKING]


def _cost_of_each(usage: Spend, findings: int) -> float | None:
    return round(usage.cost_usd / findings, 8) if findings and usage.cost_usd is not None else None
