"""Reading what past runs cost and found."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from okstra.insight.rules.spending import Cited, CrossChecked, PastCall, PastFinding, PastRun, ProviderModel
from okstra.insight.survey import ListedRun, keys_of, reading
from okstra.model.words import RunOutcome
from okstra.store.layout import RunFiles

_UPHELD = ("confirmed", "mostly confirmed")
_SERIOUS = ("critical", "high")
_WRONG = ("mismatch", "missing")


def past_runs(runs: list[ListedRun]) -> Iterator[PastRun]:
    """Each run with its calls and findings.

    A run that went on under a later sequence number repeats its earlier calls, so only its last part counts.
    """
    for first, parts in _by_first_part(runs).items():
        last = parts[-1]
        published = next((part for part in reversed(parts) if part.published), None)
        calls, checked = _from_record(published.files) if published else ([], None)
        if last is not published:
            calls = _without_record(last, first)
        yield PastRun(first.task.key, first.task_type, last.outcome, calls, checked)


def latest_parts(runs: list[ListedRun]) -> list[ListedRun]:
    """Each run under the last sequence number that it had."""
    return [parts[-1] for parts in _by_first_part(runs).values()]


def _by_first_part(runs: Sequence[ListedRun]) -> dict[RunFiles, list[ListedRun]]:
    times = Counter(run.files.task_type for run in runs)
    parts = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.files.seq):
        parts[_first_part(run.files) if times[run.files.task_type] > 1 else run.files].append(run)
    return parts


def _first_part(files: RunFiles) -> RunFiles:
    with keys_of(files.manifest) as manifest:
        return files.task.run(files.task_type, int(manifest["firstSeq"]))


def _from_record(files: RunFiles) -> tuple[list[PastCall], CrossChecked]:
    with keys_of(files.record) as record:
        return _calls(record["executionStatus"]), _checked(record["roster"], record["crossVerification"])


def _without_record(run: ListedRun, first: RunFiles) -> list[PastCall]:
    """The calls of a run that has published nothing.

    A command that ends leaves a list of its calls. Of one that was killed or is under way, only the journal knows.
    """
    summary = run.files.state("team-state")
    if run.ended and summary.exists():
        with keys_of(summary) as state:
            return _calls(state["calls"])
    return _from_journal(first)


def past_questions(runs: list[ListedRun]) -> Iterator[PastRun]:
    """What `okstra ask` cost on the task of these runs, as one run that cross-checked nothing."""
    for files in {run.files.task.asks for run in runs}:
        if files.state("journal", ".jsonl").exists():
            yield PastRun(files.task.key, files.task_type, RunOutcome.COMPLETED, _from_journal(files), None)


def _from_journal(first: RunFiles) -> list[PastCall]:
    # Imported here to keep the statistics free of pydantic's models.
    from okstra.agents.journal import Journal
    from okstra.agents.reports import report_of

    with reading(first.state("journal", ".jsonl")):
        made = [report_of(digest, each) for digest, each in Journal(first).histories.items() if each.attempts]
    return _calls(report.model_dump(mode="json") for report in made)


def _calls(rows: Iterable[dict[str, Any]]) -> list[PastCall]:
    return [_call(row, row["usage"]) for row in rows if row["attempts"]]


def _call(row: dict[str, Any], usage: dict[str, Any]) -> PastCall:
    return PastCall(
        str(row["worker"]),
        _provider_model(row),
        row["call"],
        int(row["attempts"]),
        datetime.fromisoformat(row["startedAt"]),
        int(row["durationMs"]),
        _count(usage["inputTokens"]),
        _count(usage["cachedTokens"]),
        _count(usage["outputTokens"]),
        _count(usage["totalTokens"]),
        None if usage["costUsd"] is None else float(usage["costUsd"]),
    )


def _count(stored: Any) -> int | None:
    return None if stored is None else int(stored)


def _provider_model(stored: dict[str, Any]) -> ProviderModel:
    return ProviderModel(str(stored["provider"]), str(stored["model"]))


def _checked(roster: list[dict[str, Any]], verification: dict[str, Any]) -> CrossChecked:
    findings = [*verification["findings"], *verification.get("disputedGaps", ()), *verification.get("refutedGaps", ())]
    carried = set(verification.get("carried", ()))  # the review that raised them has counted them
    findings = [finding for finding in findings if finding["findingId"] not in carried]
    claims = [claim for finding in findings for claim in (*finding["sources"], *finding["votes"])]
    vendors = {worker["id"]: str(worker["vendor"]) for worker in roster}
    return CrossChecked(
        models={worker["id"]: _provider_model(worker) for worker in roster},
        vendors=vendors,
        answered=frozenset(statement["worker"] for statement in verification["statements"]).intersection(vendors),
        findings=list(map(_finding, findings)),
        citations=[
            Cited(str(claim["worker"]), place["status"] in _WRONG)
            for claim in claims
            for place in claim["evidence"]
            if place["status"] != "external"
        ],
    )


def _finding(stored: dict[str, Any]) -> PastFinding:
    last_verdicts = {
        vote["worker"]: vote["verdict"] for vote in stored["votes"] if vote["verdict"] != "verification-error"
    }
    return PastFinding(
        raised_by=frozenset(source["worker"] for source in stored["sources"]),
        opposed_by=frozenset(worker for worker, verdict in last_verdicts.items() if verdict == "disagree"),
        upheld=stored["standing"] in _UPHELD,
        refuted=stored["standing"] == "refuted",
        serious=stored["severity"] in _SERIOUS,
    )
