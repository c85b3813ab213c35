"""How a run ends: the phase's conclusion, the exit code that follows from it, and the caveats."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from okstra.crosscheck.convergence.records import FinalState
from okstra.crosscheck.findings import CrossVerification, Finding, ProofStatus, Standing
from okstra.crosscheck.narrative import FollowUpTask, Narrative
from okstra.crosscheck.rules import tally
from okstra.model.base import Model
from okstra.model.calls import CallReport, Cause
from okstra.model.errors import OkstraError
from okstra.model.manifest import Caveat
from okstra.model.roster import Roster, RunnerKind
from okstra.model.words import Mending, RunOutcome, Severity
from okstra.report.blocks import Tone
from okstra.text import counted

FINDINGS_ONLY = "findings-only"


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    """What a phase hands back, from which the record is assembled."""

    verdict: str
    headline: str
    tone: Tone = "neutral"
    next_phase: str | None = None
    shortcut: str = ""
    """Why the next phase is not the usual one, for the screen."""
    mending: Mending | None = None
    fix_of: Sequence[str] = ()
    """The findings that the user named for a fix."""
    awaiting_approval: bool = False
    failed: bool = False
    """There is a report, but the work that the run was to do is not done."""
    gate_failed: bool = False
    """The run did its work, and what it examined does not pass."""
    inconclusive: bool = False
    """Nobody saw a part of what it was to judge."""
    verification: CrossVerification | None = None
    """None for a phase that cross-checks nothing."""
    narrative: Narrative | None = None
    deliverable: Model | None = None
    tasks: Sequence[FollowUpTask] = ()
    """To be made besides the writer's follow-ups."""
    caveats: Sequence[Caveat] = ()
    replaces_caveats: Collection[str] = ()
    """The kinds of the usual caveats that its own say again, or that do not apply."""


class Ending(NamedTuple):
    outcome: RunOutcome
    exit_code: int


COMPLETED = Ending(RunOutcome.COMPLETED, 0)
FAILED = Ending(RunOutcome.FAILED, 1)
REFUSED = Ending(RunOutcome.REFUSED, 2)
WAITING = Ending(RunOutcome.WAITING, 3)
GATE_FAILED = Ending(RunOutcome.COMPLETED, 4)
INCONCLUSIVE = Ending(RunOutcome.INCONCLUSIVE, 5)
INTERRUPTED = Ending(RunOutcome.INTERRUPTED, 130)
_GRAVEST_FIRST = (REFUSED, INTERRUPTED, WAITING, FAILED, GATE_FAILED, INCONCLUSIVE, COMPLETED)


def ending(conclusion: Conclusion, fail_on: Severity | None, *, waiting: bool) -> Ending:
    """Decide a run's outcome and exit code: the gravest that applies."""
    verification = conclusion.verification
    gate = by_the_gate(verification, fail_on) if verification else COMPLETED
    unfinished = verification is not None and not cross_checked(verification)
    applies = {
        WAITING: waiting,
        FAILED: conclusion.failed,
        GATE_FAILED: conclusion.gate_failed or gate is GATE_FAILED,
        INCONCLUSIVE: conclusion.inconclusive or unfinished or gate is INCONCLUSIVE,
    }
    return next((each for each in _GRAVEST_FIRST if applies.get(each)), COMPLETED)


def by_the_gate(verification: CrossVerification, fail_on: Severity | None) -> Ending:
    """The ending that `--fail-on` alone would give."""
    gating = at_the_gate(verification, fail_on)
    return GATE_FAILED if any(finding.standing.upheld for finding in gating) else INCONCLUSIVE if gating else COMPLETED


def precedence(exit_code: int) -> int:
    """Rank an exit code, the gravest lowest."""
    return [each.exit_code for each in _GRAVEST_FIRST].index(exit_code)


def exit_code_of_all(codes: Collection[int]) -> int:
    """The gravest of several exit codes. A refusal promises that nothing was done, so beside others it is a failure."""
    gravest_first = (INTERRUPTED, FAILED, REFUSED, WAITING, GATE_FAILED, INCONCLUSIVE)
    gravest = next((each for each in gravest_first if each.exit_code in codes), COMPLETED)
    return (FAILED if gravest is REFUSED and len(set(codes)) > 1 else gravest).exit_code


def ending_of(error: OkstraError) -> Ending:
    return next(each for each in (FAILED, REFUSED, WAITING) if each.exit_code == error.exit_code)


def cross_checked(verification: CrossVerification) -> bool:
    """Whether at least two analysers answered in full, and voting was not aborted."""
    return len(verification.statements) >= 2 and verification.final_state is not FinalState.ABORTED_NON_RESULT


def at_the_gate(verification: CrossVerification, fail_on: Severity | None) -> list[Finding]:
    """The findings at or above `fail_on` that were neither refuted nor dismissed."""
    standing = [
        finding
        for finding in verification.in_view
        if finding.standing is not Standing.REFUTED and not finding.dismissed
    ]
    return [finding for finding in standing if fail_on and finding.severity.at_least(fail_on)]


def findings_only(verification: CrossVerification) -> Conclusion:
    """The conclusion of a run without a writer. No later phase can build on it."""
    if not cross_checked(verification):
        headline = f"The cross-check did not finish. {tally(verification)}."
        return Conclusion(verdict="inconclusive", headline=headline, tone="warn", verification=verification)
    return Conclusion(verdict=FINDINGS_ONLY, headline=f"{tally(verification)}.", verification=verification)


def of_roster(roster: Roster) -> Iterator[Caveat]:
    for note in dict.fromkeys(worker.note for worker in roster.everyone if worker.note):
        yield Caveat(kind="provider-note", text=note)
    if prompt_only := [worker.id for worker in roster.everyone if not worker.reads_files]:
        text = f"Saw only the prompt, and read no file (reads-files = false): {', '.join(prompt_only)}."
        yield Caveat(kind="prompt-only", text=text)
    handed = [worker.id for worker in roster.everyone if worker.runner is RunnerKind.NATIVE_SESSION]
    if handed:
        text = f"Handed off: {', '.join(handed)}. Okstra cannot see who answers for such a worker, or what they read."
        yield Caveat(kind="handed-off", text=text)
    unconfined = [worker.id for worker in roster.everyone if not worker.confined and worker.id not in handed]
    if roster.executor and roster.executor.id in unconfined:
        unconfined.remove(roster.executor.id)
        yield Caveat(kind="unconfined", text="The executor is unconfined, by your consent: it has all your rights.")
    if unconfined:
        text = f"Unconfined: {', '.join(unconfined)}. Nothing but a clone of its own keeps such a worker from writing."
        yield Caveat(kind="unconfined", text=text)


def of_calls(calls: Sequence[CallReport]) -> Iterator[Caveat]:
    for call in calls:
        who = f"{call.worker} ({call.step})"
        if call.failed and call.cause is not Cause.HAND_OFF:
            what = "failed" if call.cause is Cause.UNEXAMINED else "gave no answer"
            yield Caveat(kind="call-failed", text=f"{who} {what}: {call.reason}", is_failure=True)
        for violation in call.violations:
            yield Caveat(kind="contract-violation", text=f"{who} broke its contract: {violation}", is_failure=True)
    for worker, asked, served in dict.fromkeys((c.worker, c.model, c.model_served) for c in calls if c.model_differs):
        yield Caveat(kind="model-differs", text=f"{worker} asked for the model {asked} and was served {served}.")


def of_verification(verification: CrossVerification, analysers: int, fail_on: Severity | None) -> Iterator[Caveat]:
    yield from _of_attendance(verification, analysers)
    if verification.final_state is FinalState.ABORTED_NON_RESULT:
        yield Caveat(kind="voting-aborted", text="Voting was aborted: no voter of a round answered.", is_failure=True)
    if unverified := sum(finding.unverified for finding in verification.in_view):
        yield Caveat(kind="unverified", text=f"Nobody else judged {counted(unverified, 'finding')}.")
    if verification.grouped_by == "local":
        yield Caveat(kind="local-grouping", text="Findings were grouped by the local matcher, which is approximate.")
    proofs = [finding.proof for finding in verification.in_view if finding.proof]
    for reason in dict.fromkeys(proof.reason for proof in proofs if proof.status is ProofStatus.COULD_NOT_RUN):
        yield Caveat(kind="proof-not-run", text=f"A proof could not be run: {reason}")
    if proofs and all(proof.status is ProofStatus.INCONCLUSIVE and proof.runs.fixed for proof in proofs):
        text = "Each check fails even with its patch. If they lack a file that git ignores, list it in `worktree-sync`."
        yield Caveat(kind="checks-never-pass", text=text)
    if gating := at_the_gate(verification, fail_on):
        listed = ", ".join(
            f"{each.finding_id} ({each.standing.shown_as(verification.self_checked)})" for each in gating
        )
        yield Caveat(kind="fail-on", text=f"At or above --fail-on {fail_on}: {listed}.")


def _of_attendance(verification: CrossVerification, analysers: int) -> Iterator[Caveat]:
    answered = len(verification.statements)
    if answered < 2:
        text = "Fewer than two analysers answered in full, so this is not a cross-check."
        yield Caveat(kind="one-analyser", text=text, is_failure=True)
        return
    if answered < analysers:
        yield Caveat(kind="analyser-lost", text=f"Only {answered} of {analysers} analysers answered.", is_failure=True)
    if verification.self_checked:
        text = "All analysers are of one vendor, so the findings are self-checked: they may share a blind spot."
        yield Caveat(kind="one-vendor", text=text)
