"""A map of the project."""

from okstra.model.base import Answer
from okstra.model.blocks import Block, Inline, Mono, Node, Section, Table, Verbatim
from okstra.model.grounded import Grounded, Point
from okstra.phases._survey import Survey, survey_profile
from okstra.phases._survey.links import figure, link_defects
from okstra.phases._survey.model import SurveyDraft, Surveyed
from okstra.report.sections.grounds import grounds, points


class Component(Grounded):
    name: str
    responsibility: str
    paths: list[str] = []
    depends_on: list[str] = []


class Parts(Answer):
    components: list[Component]
    entry_points: list[Point] = []
    data_stores: list[Point] = []
    external_systems: list[Point] = []
    build_and_test: list[Point] = []


class Draft(Parts, SurveyDraft):
    def defects(self) -> list[str]:
        return link_defects("components", "dependsOn", [(each.name, each.depends_on) for each in self.components])


class ProjectMap(Parts, Surveyed):
    def sections(self) -> list[Block]:
        nodes = [Node(c.name, c.responsibility, "neutral" if c.standing.upheld else "warn") for c in self.components]
        calls = figure("Which component calls which.", nodes, {c.name: c.depends_on for c in self.components})
        table = Table(["Component", "Responsibility", "Where", "Calls"], [_row(each) for each in self.components])
        return [
            Section("Components", [*calls, table]),
            points("Entry points", self.entry_points),
            points("Where data is kept", self.data_stores),
            points("Outside systems", self.external_systems),
            points("Building and testing", self.build_and_test),
        ]


def _row(component: Component) -> list[Inline]:
    return [
        Verbatim(component.name),
        [component.responsibility, *grounds(component)],
        Mono(", ".join(component.paths)),
        Verbatim(", ".join(component.depends_on)),
    ]


class ProjectAnalysis(Survey):
    profile = survey_profile("project-analysis", "map the project")
    draft_type = Draft
    deliverable_type = ProjectMap


PHASE = ProjectAnalysis()
