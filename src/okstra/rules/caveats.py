"""Everything that failed in a run or weakens its result, in words that every view repeats."""

from collections.abc import Iterator, Sequence

from okstra.model.answers import Severity
from okstra.model.calls import CallReport, Cause
from okstra.model.convergence import FinalState
from okstra.model.findings import CrossVerification, ProofStatus
from okstra.model.record import Caveat
from okstra.model.roster import Roster, RunnerKind
from okstra.rules.outcome import at_the_gate
from okstra.rules.text import counted


def of_roster(roster: Roster) -> Iterator[Caveat]:
    for note in dict.fromkeys(worker.note for worker in roster.everyone if worker.note):
        yield Caveat(kind="provider-note", text=note)
    if blind := [worker.id for worker in roster.everyone if not worker.reads_files]:
        text = f"Saw only the prompt, and read no file (reads-files = false): {', '.join(blind)}."
        yield Caveat(kind="prompt-only", text=text)
    handed = [worker.id for worker in roster.everyone if worker.runner is RunnerKind.NATIVE_SESSION]
    if handed:
        text = f"Handed off: {', '.join(handed)}. Okstra cannot see who answers for such a worker, or what they read."
        yield Caveat(kind="handed-off", text=text)
    loose = [worker.id for worker in roster.everyone if not worker.confined and worker.id not in handed]
    if roster.executor and roster.executor.id in loose:
        loose.remove(roster.executor.id)
        yield Caveat(kind="unconfined", text="The executor is unconfined, by your consent: it has all your rights.")
    if loose:
        text = f"Unconfined: {', '.join(loose)}. Nothing but a clone of its own keeps such a worker from writing."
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
