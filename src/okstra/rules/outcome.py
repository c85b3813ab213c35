"""How a run that has a report ends. Doubt never exits 0."""

from collections.abc import Collection
from typing import NamedTuple

from okstra.model.answers import Severity
from okstra.model.convergence import FinalState
from okstra.model.errors import OkstraError
from okstra.model.findings import CrossVerification, Finding, Standing
from okstra.model.phase import Conclusion
from okstra.model.words import RunOutcome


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
    """Of several results, the one for which this is lowest speaks for all."""
    return [each.exit_code for each in _GRAVEST_FIRST].index(exit_code)


def cross_checked(verification: CrossVerification) -> bool:
    return len(verification.statements) >= 2 and verification.final_state is not FinalState.ABORTED_NON_RESULT


def at_the_gate(verification: CrossVerification, fail_on: Severity | None) -> list[Finding]:
    """The findings at or above `fail_on` that were neither refuted nor dismissed."""
    standing = [
        finding
        for finding in verification.in_view
        if finding.standing is not Standing.REFUTED and not finding.dismissed
    ]
    return [finding for finding in standing if fail_on and finding.severity.at_least(fail_on)]


def exit_code_of_all(codes: Collection[int]) -> int:
    """The gravest. A refusal promises that nothing was done, so beside other endings it counts as a failure."""
    gravest_first = (INTERRUPTED, FAILED, REFUSED, WAITING, GATE_FAILED, INCONCLUSIVE)
    gravest = next((each for each in gravest_first if each.exit_code in codes), COMPLETED)
    return (FAILED if gravest is REFUSED and len(set(codes)) > 1 else gravest).exit_code


def ending_of(error: OkstraError) -> Ending:
    return next(each for each in (FAILED, REFUSED, WAITING) if each.exit_code == error.exit_code)
