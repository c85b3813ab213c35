"""What kind of work is this, what is missing, and where does it go next? No plan."""

from collections.abc import Sequence

from okstra.lead.phase import CrossCheck
from okstra.lead.run import Run
from okstra.model.blocks import Block
from okstra.model.findings import CrossVerification
from okstra.model.phase import Conclusion, Profile
from okstra.model.record import Record
from okstra.phases.requirements_discovery import rules
from okstra.phases.requirements_discovery.model import Discovery, Draft
from okstra.phases.requirements_discovery.section import section
from okstra.rules.grounds import grounding_defects, weighed


class RequirementsDiscovery(CrossCheck[Draft]):
    profile = Profile(
        name="requirements-discovery",
        purpose="work out what a brief really asks for",
        position=10,
        deadline_minutes=20,
        max_rounds=1,
        adversarial=True,
        covers_brief=True,
    )
    draft_type = Draft
    deliverable_type = Discovery

    def defects(self, run: Run, verification: CrossVerification, draft: Draft) -> list[str]:
        return grounding_defects(draft, verification.findings) + rules.defects(draft, run.inputs.brief)

    def conclude(self, run: Run, verification: CrossVerification, draft: Draft) -> Conclusion:
        lacking = bool(draft.missing_inputs) or run.waits
        return Conclusion(
            verdict="inputs-missing" if lacking else "requirements-clear",
            headline=draft.headline,
            tone="warn" if lacking else "good",
            next_phase=draft.route.value,
            verification=verification,
            narrative=draft,
            deliverable=weighed(Discovery, draft, verification.findings),
            tasks=rules.unit_tasks(draft.units, run.inputs.brief),
        )

    def section(self, record: Record) -> Sequence[Block]:
        discovery = record.deliverable(Discovery)
        return section(discovery) if discovery else []


PHASE = RequirementsDiscovery()
