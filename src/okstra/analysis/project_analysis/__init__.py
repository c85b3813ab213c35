"""Project analysis: a survey of the components, entry points, data stores and outside systems."""

from okstra.analysis.survey import Survey, SurveyDraft, Surveyed, figure, link_defects, survey_profile
from okstra.crosscheck.narrative import Grounded, Point
from okstra.model.base import Answer
from okstra.report.blocks import Block, Inline, Mono, Node, Section, Table, Verbatim
from okstra.report.sections.evidence import finding_links, points


class Component(Grounded):
    name: str
    responsibility: str
    paths: list[str] = []
    depends_on: list[str] = []


class ProjectParts(Answer):
    components: list[Component]
    entry_points: list[Point] = []
    data_stores: list[Point] = []
    external_systems: list[Point] = []
    build_and_test: list[Point] = []


class ProjectDraft(ProjectParts, SurveyDraft):
    def defects(self) -> list[str]:
        return link_defects("components", "dependsOn", [(each.name, each.depends_on) for each in self.components])


class ProjectMap(ProjectParts, Surveyed):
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


class ProjectAnalysis(Survey):
    profile = survey_profile("project-analysis", "map the project")
    draft_type = ProjectDraft
    deliverable_type = ProjectMap


PHASE = ProjectAnalysis()


def _row(component: Component) -> list[Inline]:
    return [
        Verbatim(component.name),
        [component.responsibility, *finding_links(component)],
        Mono(", ".join(component.paths)),
        Verbatim(", ".join(component.depends_on)),
    ]
