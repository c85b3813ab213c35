"""How a deliverable shows what each of its parts rests on."""

from collections.abc import Sequence

from okstra.model.blocks import Badge, Bullets, Ref, Section, Span
from okstra.model.findings import Standing
from okstra.model.grounded import Grounded, Point
from okstra.report.words import STANDING_TONES


def grounds(part: Grounded) -> list[Span]:
    """Links to its findings, after a warning unless they were upheld."""
    return [*doubt(part.standing), *map(Ref, part.finding_ids)]


def doubt(standing: Standing) -> list[Badge]:
    return [] if standing.upheld else [Badge(standing, STANDING_TONES[standing])]


def points(title: str, listed: Sequence[Point]) -> Section:
    return Section(title, [Bullets([[point.text, *grounds(point)] for point in listed])])
