"""Scoring a review by running its checks: on the change, before the real fix, and after it."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from benchmarks.regressions.cases import Case
from okstra.crosscheck.answers import ProofScript
from okstra.crosscheck.controls import check_objection
from okstra.crosscheck.findings import Finding, Standing
from okstra.crosscheck.prove import run_proof
from okstra.model.base import Model
from okstra.model.code import Snapshot
from okstra.model.words import Severity, Word
from okstra.report.record import Record
from okstra.store.layout import Project
from okstra.store.settings import global_file, read_settings
from okstra.workspace.folders import scratch_folder
from okstra.workspace.git import Git
from okstra.workspace.git.snapshots import SnapshotFiles
from okstra.workspace.worktrees import Worktree, read_only_worktree


class Match(Word):
    """What a check says about the known defect, the strongest first."""

    FOUND = "found"
    UNSCORED = "could not be scored"
    OTHER = "other"


class CheckRuns(Model):
    """A check's exit codes. None where it did not run to its end, or was not needed."""

    source: str
    change: int | None = None
    before_fix: int | None = None
    after_fix: int | None = None

    @property
    def match(self) -> Match:
        if self.change == 0 or self.before_fix == 0:
            return Match.OTHER
        return Match.FOUND if self.change and self.before_fix and self.after_fix == 0 else Match.UNSCORED


class Scored(Model):
    """A finding, with what okstra said of it and how its checks ran."""

    finding_id: str
    title: str
    severity: Severity
    standing: Standing
    proved: bool
    patch_verified: bool
    checks: list[CheckRuns] = []

    @property
    def match(self) -> Match:
        return min((check.match for check in self.checks), key=list(Match).index, default=Match.OTHER)


def score(case: Case, clone: Path, record: Record) -> list[Scored]:
    """Score each finding of a review. No agent is called."""
    findings = record.cross_verification.in_view
    if not (case.fixed_by and any(map(_scripts, findings))):
        return [_scored(finding, []) for finding in findings]
    with _scorer(case, clone) as scorer:
        return [_scored(finding, asyncio.run(scorer.run_checks(finding))) for finding in findings]


def _scripts(finding: Finding) -> dict[str, ProofScript]:
    return {source.ref: source.proof_script for source in finding.sources if source.proof_script}


def _scored(finding: Finding, checks: list[CheckRuns]) -> Scored:
    return Scored(
        finding_id=finding.finding_id,
        title=finding.title,
        severity=finding.severity,
        standing=finding.standing,
        proved=finding.reproduced,
        patch_verified=bool(finding.fix and finding.fix.verified),
        checks=checks,
    )


@dataclass(frozen=True)
class _Scorer:
    worktree: Worktree
    code: SnapshotFiles
    commits: dict[str, str]
    """By the fields of `CheckRuns`, oldest first."""
    seconds: float

    async def run_checks(self, finding: Finding) -> list[CheckRuns]:
        """Run the check of each worker that raised the finding, but for one that would replace the code."""
        return [
            CheckRuns(source=source, **await self._exit_codes(script))
            for source, script in _scripts(finding).items()
            if not check_objection(script, self.code)
        ]

    async def _exit_codes(self, script: ProofScript) -> dict[str, int | None]:
        codes = {}
        for moment, commit in self.commits.items():
            codes[moment] = (await run_proof(script, self.worktree, commit=commit, seconds=self.seconds)).exit_code
            if not codes[moment]:
                break
        return codes


@contextmanager
def _scorer(case: Case, clone: Path) -> Iterator[_Scorer]:
    """Open the later history in a throw-away home, so that no copy of the fix lies beside a worker's folder."""
    seconds = read_settings(global_file()).check_seconds
    with scratch_folder() as folder, patch.dict(os.environ, OKSTRA_HOME=str(folder / "home")):
        project = Project(folder / "history", "history")
        Git(folder).online()("clone", "--shared", "--no-checkout", "--template=", clone, project.root)
        before_fix = Git(project.root)("rev-parse", f"{case.fixed_by}^1")
        commits = {"change": case.commit, "before_fix": before_fix, "after_fix": case.fixed_by}
        snapshot = Snapshot(commit=case.commit, base_commit=case.commit)
        with (
            read_only_worktree(project.task("benchmark", "score"), snapshot) as worktree,
            SnapshotFiles(project, case.commit) as code,
        ):
            yield _Scorer(worktree, code, commits, seconds)
