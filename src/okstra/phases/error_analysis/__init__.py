"""Why does it fail? Causes, each with what speaks for and against it. No design."""

from collections.abc import Sequence

from okstra.lead.phase import CrossCheck
from okstra.lead.run import Run
from okstra.model.blocks import Block
from okstra.model.findings import CrossVerification
from okstra.model.phase import Conclusion, Profile
from okstra.model.record import Record
from okstra.phases.error_analysis import rules
from okstra.phases.error_analysis.model import Draft, ErrorAnalysis
from okstra.phases.error_analysis.section import section


class ErrorAnalysisPhase(CrossCheck[Draft]):
    profile = Profile(
        name="error-analysis",
        purpose="find out why something fails",
        position=20,
        deadline_minutes=30,
        adversarial=True,
        covers_brief=True,
    )
    draft_type = Draft
    deliverable_type = ErrorAnalysis

    def defects(self, run: Run, verification: CrossVerification, draft: Draft) -> list[str]:
        return rules.defects(draft, verification.findings)

    def conclude(self, run: Run, verification: CrossVerification, draft: Draft) -> Conclusion:
        analysis = rules.analysis(draft, run.inputs.brief, verification.findings, run.briefing.repro)
        if blockers := run.inputs.fix_cycle_blockers:  # the brief then says what is wanted, not what failed
            analysis = analysis.but(symptom="\n".join(blockers))
        found = any(cause.standing.upheld for cause in analysis.causes)
        return Conclusion(
            verdict="cause-identified" if found else "cause-not-established",
            headline=draft.headline,
            tone="good" if found else "warn",
            next_phase="implementation-option-selection" if found else self.profile.name,
            verification=verification,
            narrative=draft,
            deliverable=analysis,
        )

    def section(self, record: Record) -> Sequence[Block]:
        analysis = record.deliverable(ErrorAnalysis)
        return section(analysis, record.cross_verification.self_checked) if analysis else []


PHASE = ErrorAnalysisPhase()
