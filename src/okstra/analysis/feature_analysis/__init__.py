"""Feature analysis: a survey of one feature's flows, rules, side effects and tests."""

from okstra.analysis.survey import Survey, SurveyDraft, Surveyed, survey_profile
from okstra.crosscheck.narrative import Grounded, Point
from okstra.model.base import Answer
from okstra.model.words import Word
from okstra.report.blocks import Badge, Block, Bullets, Card, Facts, Section
from okstra.report.sections.evidence import finding_links, points


class FlowKind(Word):
    NORMAL = "normal"
    ALTERNATIVE = "alternative"
    FAILURE = "failure"


class Flow(Grounded):
    name: str
    kind: FlowKind
    trigger: str
    steps: list[str]
    outcome: str


class FeatureParts(Answer):
    flows: list[Flow]
    rules: list[Point] = []
    side_effects: list[Point] = []
    tests: list[Point] = []


class FeatureDraft(FeatureParts, SurveyDraft):
    def defects(self) -> list[str]:
        return [f"The flow “{flow.name}” has no steps." for flow in self.flows if not flow.steps]


class FeatureFlows(FeatureParts, Surveyed):
    def sections(self) -> list[Block]:
        return [
            Section("Flows", [_card(flow) for flow in self.flows]),
            points("Rules", self.rules),
            points("What it changes and calls", self.side_effects),
            points("Tests", self.tests),
        ]


class FeatureAnalysis(Survey):
    profile = survey_profile("feature-analysis", "trace how one feature works")
    draft_type = FeatureDraft
    deliverable_type = FeatureFlows


PHASE = FeatureAnalysis()


def _card(flow: Flow) -> Card:
    blocks: list[Block] = [
        Facts([("Starts when", flow.trigger)]),
        Bullets(flow.steps, numbered=True),
        Facts([("Ends with", flow.outcome), ("Rests on", finding_links(flow))]),
    ]
    return Card(flow.name, blocks, badges=[Badge(flow.kind)])
