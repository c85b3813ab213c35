"""Change impact analysis: a survey of what a proposed change would reach, and what it must preserve."""

from okstra.analysis.survey import Survey, SurveyDraft, Surveyed, figure, link_defects, survey_profile
from okstra.crosscheck.narrative import Grounded, Point
from okstra.model.base import Answer
from okstra.model.words import Word
from okstra.report.blocks import Badge, Block, Inline, Node, Section, Table, Tone, Verbatim
from okstra.report.sections.evidence import finding_links, points


class Risk(Word):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


_TONES: dict[Risk, Tone] = {Risk.HIGH: "bad", Risk.MEDIUM: "warn", Risk.LOW: "neutral"}


class Impact(Grounded):
    name: str
    effect: str
    risk: Risk
    via: list[str] = []


class ImpactParts(Answer):
    impacts: list[Impact]
    must_preserve: list[Point] = []
    tests: list[Point] = []
    unaffected: list[Point] = []


class ImpactDraft(ImpactParts, SurveyDraft):
    def defects(self) -> list[str]:
        found = link_defects("impacts", "via", [(impact.name, impact.via) for impact in self.impacts])
        if self.impacts and all(impact.via for impact in self.impacts):
            found.append("The change starts nowhere: at least one impact is direct, with an empty via.")
        return found


class ChangeImpact(ImpactParts, Surveyed):
    def sections(self) -> list[Block]:
        impacts = self.impacts
        nodes = [Node(impact.name, f"{impact.risk} risk", _TONES[impact.risk]) for impact in impacts]
        reaches = {source.name: [each.name for each in impacts if source.name in each.via] for source in impacts}
        table = Table(["What", "Risk", "Effect", "Reached"], [_row(impact) for impact in impacts])
        return [
            Section("What the change reaches", [*figure("How the change spreads.", nodes, reaches), table]),
            points("What must be preserved", self.must_preserve),
            points("Tests", self.tests),
            points("Checked, and not affected", self.unaffected),
        ]


class ChangeImpactAnalysis(Survey):
    profile = survey_profile("change-impact-analysis", "find what a proposed change would reach")
    draft_type = ImpactDraft
    deliverable_type = ChangeImpact


PHASE = ChangeImpactAnalysis()


def _row(impact: Impact) -> list[Inline]:
    return [
        Verbatim(impact.name),
        Badge(impact.risk, _TONES[impact.risk]),
        [impact.effect, *finding_links(impact)],
        ["through", Verbatim(", ".join(impact.via))] if impact.via else "directly",
    ]
