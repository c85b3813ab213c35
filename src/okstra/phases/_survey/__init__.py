"""What the three surveys share: a confirmed scope, a description built from findings, and no route of their own."""

from collections.abc import Sequence
from typing import ClassVar

from okstra.lead.phase import CrossCheck, Intake
from okstra.lead.run import Run
from okstra.model.blocks import Block, Bullets, Facts, Mono, Section
from okstra.model.findings import CrossVerification
from okstra.model.phase import Conclusion, Profile
from okstra.model.record import Record
from okstra.phases._survey.model import Confirmation, SurveyDraft, Surveyed
from okstra.phases._survey.scope import confirm_scope
from okstra.rules.grounds import grounded_parts, grounding_defects, weighed


def survey_profile(name: str, purpose: str) -> Profile:
    return Profile(name=name, purpose=purpose, deadline_minutes=30, adversarial=True, proves=False)


class Survey(CrossCheck[SurveyDraft]):
    deliverable_type: ClassVar[type[Surveyed]]
    inputs_type = Confirmation

    def admit(self, intake: Intake) -> Confirmation | None:
        return None if intake.dry_run else confirm_scope(intake, self.profile)

    def defects(self, run: Run, verification: CrossVerification, draft: SurveyDraft) -> list[str]:
        return grounding_defects(draft, verification.findings) + draft.defects()

    def conclude(self, run: Run, verification: CrossVerification, draft: SurveyDraft) -> Conclusion:
        scope = run.inputs.phase_inputs(Confirmation)
        survey = weighed(self.deliverable_type, draft, verification.findings, scope=scope)
        upheld = [part.standing.upheld for part in grounded_parts(survey)]
        whole = any(upheld) and all(upheld) and not survey.gaps
        return Conclusion(
            verdict="surveyed" if whole else "partly-surveyed" if any(upheld) else "not-established",
            headline=draft.headline,
            tone="good" if whole else "warn",
            verification=verification,
            narrative=draft,
            deliverable=survey,
        )

    def section(self, record: Record) -> Sequence[Block]:
        survey = record.deliverable(self.deliverable_type)
        if survey is None:
            return []
        return [*survey.sections(), Section("Not established", [Bullets(survey.gaps)]), _scope(survey.scope)]


def _scope(scope: Confirmation) -> Section:
    how = {"prompt": "At the terminal", "flag": "With `--yes`", "brief": "In the brief"}[scope.via]
    paths = Mono(", ".join(scope.paths))
    facts = Facts([("Confirmed", how), ("Paths", paths), ("SHA-256 of the brief", Mono(scope.brief_sha256))])
    return Section("Scope", [facts], folded=True)
