"""A whole phase, as small as one can be. A test puts this folder among the phases, and touches nothing else."""

from okstra.crosscheck.narrative import Narrative, Point, grounding_defects, weighed
from okstra.model.base import Answer
from okstra.model.manifest import Profile
from okstra.report.sections.evidence import points
from okstra.run.outcome import Conclusion
from okstra.run.phase import CrossCheck


class Audit(Answer):
    obligations: list[Point]


class Draft(Audit, Narrative):
    pass


class LicenceAudit(CrossCheck[Draft]):
    profile = Profile(name="licence-audit", purpose="find what the licences oblige us to do")
    draft_type = Draft
    deliverable_type = Audit

    def defects(self, run, verification, draft):
        return grounding_defects(draft, verification.findings)

    def conclude(self, run, verification, draft):
        audit = weighed(Audit, draft, verification.findings)
        return Conclusion(
            verdict="audited", headline=draft.headline, verification=verification, narrative=draft, deliverable=audit
        )

    def section(self, record):
        audit = record.deliverable(Audit)
        return [points("Obligations", audit.obligations)] if audit else []


PHASE = LicenceAudit()
