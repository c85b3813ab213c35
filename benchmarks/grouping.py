"""Fit and score the local matcher, beside ai-jury's clustering, and time it and the reducer.

OKSTRA_DATA names a folder with review-findings.jsonl and score.py; docs/measurements.md says what they are.
"""

import itertools
import json
import os
import random
import resource
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from okstra.crosscheck.convergence import apply_round, finalize, plan_round, seed
from okstra.crosscheck.convergence.records import DispatchResult, Group, Groups, Participant, RoundResults
from okstra.crosscheck.findings import Source
from okstra.crosscheck.matching import FITTED_BAR, Thresholds, match

BARS = [Thresholds(floor, caution) for floor in (0.1, 0.12, 0.14, 0.16, 0.18) for caution in (0.2, 0.3, 0.4, 0.5, 0.6)]
# A wrong merge costs more than a wrong split, so the fit takes the best F1 that is at least this precise.
LEAST_PRECISION = 0.93
SMALL_ROSTERS = 10

OKSTRA = Path(sys.executable).with_name("okstra")
PEER_PYTHON = Path(__file__).parents[1] / ".tools/peers/ai-jury/bin/python"
PEER_PROGRAM = """
import json, sys
from ai_jury.consensus import group_findings
from ai_jury.findings import Finding

def groups(findings):
    made = [Finding("major", f.get("path") or "", f["text"], f.get("line"), reviewer=f["tool"]) for f in findings]
    ids = {id(each): f["id"] for each, f in zip(made, findings)}
    reviewers = len({f["tool"] for f in findings})
    return [[ids[id(each)] for each in group.members] for group in group_findings(made, reviewers)]

json.dump([groups(findings) for findings in json.load(sys.stdin)], sys.stdout)
"""


class Trial:
    """Each pull request as some of the tools saw it. Counts are true merges, false merges and missed merges."""

    def __init__(self, name, scorer, cases):
        self.name, self.scorer, self.cases = name, scorer, cases

    def counts(self, groupings):
        by_pull_request = {}
        for case, groups in zip(self.cases, groupings, strict=True):
            by_pull_request.setdefault(case["pr"], []).append(self.scorer["counts"](case, groups, mode="decidable")[:3])
        return {name: summed(counts) for name, counts in by_pull_request.items()}

    def figures(self, counts):
        return self.scorer["prf"](*summed(counts))

    def show(self, label, counts):
        precision, recall, f1 = self.figures(counts)
        rng = random.Random(0)
        draws = sorted(self.figures(rng.choices(counts, k=len(counts)))[2] for _ in range(1000))
        interval = f"{draws[25]:.2f} to {draws[974]:.2f}"
        print(f"  {label:26} precision {precision:.3f}  recall {recall:.3f}  F1 {f1:.3f} ({interval})")


def summed(counts):
    return [sum(column) for column in zip(*counts, strict=True)]


def trials(rows, scorer):
    rng = random.Random(0)
    rosters = [(row, rng.sample(row["tools"], 3)) for row in rows for _ in range(SMALL_ROSTERS)]
    small = [row | {"findings": [each for each in row["findings"] if each["tool"] in tools]} for row, tools in rosters]
    return [Trial("All tools", scorer, rows), Trial("Three tools at a time", scorer, small)]


def our_groups(case, bar):
    sources = [Source(worker=each["tool"], item_id=each["id"], title=each["text"]) for each in case["findings"]]
    return [[source.item_id for source in group] for group in match(sources, bar)]


def peer_groups(cases):
    """Only its clustering function runs, with an empty environment."""
    findings = json.dumps([case["findings"] for case in cases])
    return json.loads(subprocess.check_output([PEER_PYTHON, "-I", "-c", PEER_PROGRAM], input=findings.encode(), env={}))


def fit(table, names):
    def merit(bar):
        figures = [trial.figures([counts[bar][name] for name in names]) for trial, counts in table.items()]
        return min(LEAST_PRECISION, *(precision for precision, _, _ in figures)), sum(f1 for _, _, f1 in figures)

    return max(BARS, key=merit)


def score_matchers(rows, scorer):
    table = {
        trial: {bar: trial.counts([our_groups(case, bar) for case in trial.cases]) for bar in {*BARS, FITTED_BAR}}
        for trial in trials(rows, scorer)
    }
    names = [row["pr"] for row in rows]
    fitted_without = {name: fit(table, set(names) - {name}) for name in names}
    print(f"Fitted on {len(names)} pull requests: {fit(table, names)}\nIn the product: {FITTED_BAR}")
    for trial, counts in table.items():
        print(trial.name)
        trial.show("okstra, cross-validated", [counts[fitted_without[name]][name] for name in names])
        trial.show("okstra, as shipped", list(counts[FITTED_BAR].values()))
        if PEER_PYTHON.exists():
            trial.show("ai-jury", list(trial.counts(peer_groups(trial.cases)).values()))
        else:
            print("  ai-jury is not installed; `make bench` installs it.")


def time_group_command(rows):
    texts = itertools.cycle(each for row in rows for each in row["findings"])
    findings = [
        {"worker": each["tool"], "id": n, "title": f"{each['text']} {n}"}
        for n, each in zip(range(2000), texts, strict=False)
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.json").write_text(json.dumps({"findings": findings}))
        command = [OKSTRA, "convergence", "group", "--findings", "in.json", "--groups", "groups.json"]
        seconds = min(child_seconds(command, folder) for _ in range(3))
    print(f"okstra convergence group, 2,000 findings: {seconds:.2f} s of CPU")


def child_seconds(command, folder):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, env={"HOME": folder, "PATH": folder}, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_reducer(size):
    """Three analysers whose votes always split, so that every finding goes through both rounds."""
    started = time.process_time()
    groups = [Group(finding_id=f"F-{number}", origin_worker="a") for number in range(size)]
    state = seed(Groups(workers=[Participant(worker_id=worker) for worker in "abc"], groups=groups))
    while (plan := plan_round(state)).dispatches:
        votes = [
            {"findingId": item, "worker": batch.worker, "verdict": "agree" if batch.worker == "b" else "disagree"}
            for batch in plan.dispatches
            for item in batch.finding_ids
        ]
        endings = [DispatchResult(worker=batch.worker, status="completed") for batch in plan.dispatches]
        state = apply_round(state, plan, RoundResults(round=plan.round, dispatches=endings, votes=votes))
    finalize(state)
    print(f"Reducer, {size:,} findings, two rounds: {time.process_time() - started:.2f} s of CPU")


def main():
    if data := os.environ.get("OKSTRA_DATA"):
        scorer = runpy.run_path(str(Path(data, "score.py")))
        rows = scorer["load"](Path(data, "review-findings.jsonl"))
        score_matchers(rows, scorer)
        time_group_command(rows)
    else:
        print("Set OKSTRA_DATA to score and time the local matcher.")
    for size in (2_000, 20_000):
        time_reducer(size)


if __name__ == "__main__":
    main()
