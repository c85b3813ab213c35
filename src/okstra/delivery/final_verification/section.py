"""A final verification's verdict in words, the phase that follows it, and its section of the report."""

from collections.abc import Sequence

from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.narrative import Narrative
from okstra.delivery.final_verification.rules import Acceptance, Concern, FinalVerification, VerificationInputs
from okstra.delivery.section import checks_table
from okstra.model.diff import excused_caveats, omissions
from okstra.model.manifest import Caveat
from okstra.report.blocks import Block, Bullets, Facts, Inline, Mono, Ref, Section, Tone
from okstra.report.record import Record
from okstra.report.sections.change import diff_of
from okstra.report.sections.findings import standing_findings
from okstra.run.outcome import Conclusion, cross_checked
from okstra.text import counted

FIX_CYCLE = "error-analysis"
_TONES: dict[Acceptance, Tone] = {
    Acceptance.ACCEPTED: "good",
    Acceptance.CONDITIONAL: "warn",
    Acceptance.BLOCKED: "bad",
}


def conclusion(
    given: VerificationInputs, result: FinalVerification, verification: CrossVerification, summary: str, *, passes: bool
) -> Conclusion:
    headline, finished = _headline(result), cross_checked(verification)
    return Conclusion(
        verdict=result.verdict,
        headline=headline,
        tone=_TONES[result.verdict],
        gate_failed=bool(result.blockers) and finished,
        next_phase=_next_phase(given, passes) if finished else "final-verification",
        verification=verification,
        narrative=Narrative(headline=headline, summary=summary, end_state_coverage=result.brief_items),
        deliverable=result,
        caveats=[
            *(
                Caveat(kind="blocker", text=each.text, is_failure=True)
                for each in result.blockers
                if not each.finding_id
            ),
            *(Caveat(kind="condition", text=each.text) for each in result.conditions if not each.finding_id),
            *excused_caveats(omissions(result.files)),
        ],
    )


def section(record: Record, result: FinalVerification) -> list[Block]:
    facts: list[tuple[str, Inline]] = [("Branch", Mono(result.branch)), ("Commit", Mono(result.commit[:12]))]
    if result.cross_check_of_run:
        facts.append(("Cross-check", "That of the plan's only stage, which saw the same code and the whole brief."))
    return [
        Section("Blockers", [_points(result.blockers)]),
        Section("Conditions", [_points(result.conditions)]),
        Section("Commands that okstra ran", checks_table(result.checks)),
        Section("Residual risks", [_points(result.residual_risks)]),
        Section("What could regress", [Bullets(result.regression_notes)]),
        standing_findings(record),
        Section("What was verified", [Facts(facts), *diff_of(result.files, record.cross_verification.in_view)]),
    ]


def _headline(result: FinalVerification) -> str:
    what = "The work" if result.stage is None else f"Stage {result.stage}"
    if result.blockers:
        return f"{what} is not accepted: it has {_named(result.blockers, 'blocker')}."
    if result.conditions:
        return f"{what} is acceptable with {_named(result.conditions, 'condition')}."
    risks = f", with {counted(len(result.residual_risks), 'residual risk')}" if result.residual_risks else ""
    return f"{what} is accepted{risks}."


def _named(points: Sequence[Concern], noun: str) -> str:
    """Count the concerns, and name those that are findings. The others are spelled out as caveats."""
    ids = [point.finding_id for point in points if point.finding_id]
    among = "" if len(ids) == len(points) else "among them "
    return counted(len(points), noun) + (f" ({among}{', '.join(ids)})" if ids else "")


def _next_phase(given: VerificationInputs, passes: bool) -> str:
    if given.stage is None:
        return "release-handoff" if passes else FIX_CYCLE
    return "final-verification" if passes and not given.stages_left else "implementation"


def _points(points: Sequence[Concern]) -> Bullets:
    return Bullets([[Ref(point.finding_id), point.text] if point.finding_id else point.text for point in points])
