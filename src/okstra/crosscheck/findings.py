"""Findings after the cross-check, as the record holds them."""

from typing import Literal

from okstra.crosscheck.answers import Edit, ProofScript
from okstra.crosscheck.convergence.records import ClassCounts, Classification, FinalState, RoundSummary, RoundVote
from okstra.crosscheck.evidence import Evidence
from okstra.model.base import Model
from okstra.model.words import Severity, Word


class Standing(Word):
    """A finding's classification in plain words, strongest first."""

    CONFIRMED = "confirmed"
    MOSTLY_CONFIRMED = "mostly confirmed"
    DISPUTED = "disputed"
    NOT_CONFIRMED = "not confirmed"
    UNVERIFIED = "unverified"
    REFUTED = "refuted"

    def shown_as(self, self_checked: bool) -> str:
        """The name that readers see. Agents of one vendor cannot confirm each other."""
        if self_checked and self.upheld:
            return "self-checked" if self is Standing.CONFIRMED else "self-checked with reservations"
        return self.value

    @property
    def upheld(self) -> bool:
        return self in (Standing.CONFIRMED, Standing.MOSTLY_CONFIRMED)


class ProofStatus(Word):
    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "not-reproduced"
    INCONCLUSIVE = "inconclusive"
    """It fails, and no control passes, so the failure may be the check's own."""
    COULD_NOT_RUN = "could-not-run"


class ProofRuns(Model):
    """A check's exit codes: on the code, on the base, and with the patch. None where it was not run or did not end."""

    code: int | None = None
    base: int | None = None
    fixed: int | None = None


class Fix(Model):
    """The patch that came with a finding."""

    patch: str = ""
    """A unified diff; empty if the edits could not be made."""
    verified: bool = False
    """The finding's check failed without it, and passed with it."""
    reason: str | None = None
    """Why it is not verified."""
    corrected_tests: list[str] = []
    """The files in which it also rewrites tests that the reviewed change added or edited."""
    edits: list[Edit] = []
    """What the diff was made from. Unlike the diff, they can be made again after the lines around them have changed."""


class Proof(Model):
    """What came of running a finding's check, beside its controls."""

    status: ProofStatus
    script: ProofScript
    runs: ProofRuns = ProofRuns()
    predates: bool = False
    """The check fails on the base too, and the same patch mends it there."""
    output: str = ""
    """Of the run on the code."""
    reason: str | None = None
    """Why it could not run."""

    @property
    def shows(self) -> str:
        """What the runs show, in one sentence."""
        match self.status:
            case ProofStatus.COULD_NOT_RUN:
                return "The check could not run, so it shows nothing either way."
            case ProofStatus.NOT_REPRODUCED:
                return "The check passes on this code, so it shows no defect."
            case ProofStatus.INCONCLUSIVE if self.runs.fixed == 0:
                return "The check fails, and may pass with the patch only because that adds a file which it lacked."
            case ProofStatus.INCONCLUSIVE:
                return "The check fails, but no control passes, so the fault may be the check's own."
            case ProofStatus.REPRODUCED:
                return self._beside_controls()

    def _beside_controls(self) -> str:
        if self.runs.base == 0:
            return "Brought in by this change: the check passes before it and fails after it."
        if self.runs.fixed != 0:  # as in the records of 0.1.1
            return "The check fails on this code. No control was run, so the fault may be the check's own."
        if self.predates:
            return "Failing before this change too: the check fails on both sides, and the patch mends both."
        mended = "The check fails on this code and passes with the patch"
        if self.runs.base is None:
            return f"{mended}."
        return f"{mended}; it fails before this change too, but perhaps only for want of the new code."


class Source(Model):
    """One worker's finding in its own words, with its citations checked."""

    worker: str
    item_id: str
    title: str
    detail: str = ""
    severity: Severity = Severity.MEDIUM
    tickets: list[str] = []
    evidence: list[Evidence] = []
    proof_script: ProofScript | None = None
    edits: list[Edit] = []
    rule: str | None = None
    """Of a finding that was read from SARIF: its tool and the id of its rule, as `tool/ruleId`."""

    @property
    def ref(self) -> str:
        return f"{self.worker}:{self.item_id}"


class Vote(RoundVote):
    evidence: list[Evidence] = []
    correction: str | None = None
    """A detail of the finding that the voter puts right."""
    severity: Severity | None = None
    """What the voter holds it to be, if not what was claimed."""


class Finding(Model):
    """One problem, with everyone who raised it, its evidence, its votes and how it stands."""

    finding_id: str
    title: str
    detail: str = ""
    severity: Severity
    """After the vote. Each source keeps the one that it claimed."""
    classification: Classification
    unverified: bool
    standing: Standing
    ungrounded: bool = False
    ticket_ids: list[str] = []
    source_items: list[str]
    sources: list[Source] = []
    """The first is the origin."""
    evidence: list[Evidence] = []
    """Of all sources, each place once, the best checked first."""
    proof: Proof | None = None
    fix: Fix | None = None
    votes: list[Vote] = []
    identity: str | None = None
    """In a review: the name that it keeps from one review to the next."""
    dismissed: str | None = None
    """In a review: the user's reason why it must not fail the gate."""

    @property
    def raised_by(self) -> list[str]:
        return list(dict.fromkeys(source.worker for source in self.sources))

    @property
    def is_open(self) -> bool:
        return not self.dismissed and self.standing is not Standing.REFUTED

    @property
    def worth_fixing(self) -> bool:
        return self.is_open and self.standing.upheld and self.severity.at_least(Severity.MEDIUM)

    @property
    def reproduced(self) -> bool:
        return self.proof is not None and self.proof.status is ProofStatus.REPRODUCED


class Statement(Model):
    """What an analyser that answered said besides its findings."""

    worker: str
    lens: str = ""
    unknowns: list[str] = []


class CrossVerification(Model):
    """The whole result of a cross-check."""

    final_state: FinalState = FinalState.CONVERGED
    round2_skipped_reason: str = "auto-disabled"
    total_rounds: int = 0
    round_history: list[RoundSummary] = []
    final_classification_counts: ClassCounts = ClassCounts()
    grouped_by: Literal["model", "local", "none"] = "none"
    self_checked: bool = False
    """Every analyser that answered is of one vendor."""
    statements: list[Statement] = []
    findings: list[Finding] = []
    """Strongest first."""
    disputed_gaps: list[Finding] = []
    """What the critic raised and the analysers neither upheld nor refuted. Nothing is built on these."""
    refuted_gaps: list[Finding] = []
    """What the critic said was missing and the analysers did not support."""
    carried: list[str] = []
    """The ids of the findings that an earlier run raised and voted on: a review, or a plan's only stage."""

    @property
    def in_view(self) -> list[Finding]:
        """The findings, and the critic's gaps that are still in doubt."""
        return [*self.findings, *self.disputed_gaps]
