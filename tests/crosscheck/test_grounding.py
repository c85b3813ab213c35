import pytest

from okstra.agents.schema import strict_schema
from okstra.crosscheck.narrative import Point, grounding_defects, weighed
from okstra.model.base import Answer
from tests.support.phases import point, settled

FINDINGS = settled("confirmed", "disputed", "refuted", "mostly confirmed")


class Notes(Answer):
    key_points: list[Point]
    title: str = "Notes"
    tags: list[str] = ["cart"]
    doubts: list[Point] = []


@pytest.mark.parametrize(
    ("ids", "words"), [((), "rests on no finding"), (["F-009"], "does not exist"), (["F-003"], "was refuted")]
)
def test_a_part_must_rest_on_findings_that_stand(ids, words):
    (defect,) = grounding_defects(Notes(key_points=[point("F-001"), point(*ids)]), FINDINGS)

    assert "keyPoints[1]" in defect
    assert words in defect


def test_a_part_stands_as_its_weakest_finding_whatever_the_writer_says():
    draft = Notes(key_points=[point("F-001"), point("F-004", "F-002") | {"standing": "confirmed"}])

    assert [each.standing for each in weighed(Notes, draft, FINDINGS).key_points] == ["confirmed", "disputed"]
    assert "standing" not in strict_schema(Notes)
