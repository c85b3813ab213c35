"""What the writer answers in every phase, and the checks on it.

It has no field for a class, a gate, a decision or a cost.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from pydantic import Field
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema

from okstra.crosscheck.findings import Finding, Standing
from okstra.model.base import Answer, Model, replace
from okstra.model.brief import BriefItem
from okstra.model.questions import ProposedQuestion
from okstra.model.words import Word, folded
from okstra.text import repeated

K = TypeVar("K")
M = TypeVar("M", bound=Model)


class CoverageState(Word):
    ADDRESSED = "addressed"
    DEFERRED = "deferred"
    NOT_APPLICABLE = "not-applicable"
    BLOCKED = "blocked"


class Coverage(Answer):
    """What became of one numbered item of the brief."""

    id: str
    state: CoverageState
    explanation: str = Field(description="By what it is addressed, or why it is not.")


class StateMatch(Word):
    MATCHING = "matching"
    DIFFERING = "differing"
    UNKNOWN = "unknown"


class StateCheck(Answer):
    """How one value under the brief's Expected State compares with what was found."""

    expected: str
    result: StateMatch
    found: str = ""


class FollowUp(Answer):
    """Separate work that this run brought to light."""

    title: str
    reason: str = ""
    continues_task: bool = Field(default=False, description="True if it is merely this task's own next phase.")


class FollowUpTask(FollowUp):
    """A follow-up as the record holds it. Only code adds to what the writer said."""

    task_type: str | None = None
    """The phase that it starts with; by default, what its brief calls for."""
    items: list[BriefItem] = []
    """The part of this task's brief that it takes over."""
    depends_on: list[str] = []
    """The titles of other follow-ups."""
    effort: str | None = None


class Narrative(Answer):
    headline: str = Field(description="The conclusion in one sentence.")
    summary: str = Field(description="Two to five sentences for a colleague who reads nothing else.")
    end_state_coverage: list[Coverage] = []
    expected_state: list[StateCheck] = []
    questions: list[ProposedQuestion] = []
    follow_ups: list[FollowUp] = []


class Grounded(Answer):
    finding_ids: list[str] = Field(description="The findings that it rests on; at least one.")
    standing: SkipJsonSchema[Standing] = Standing.UNVERIFIED
    """Not asked of the writer: `weighed` sets it."""


class Point(Grounded):
    text: str


def coverage_defects(draft: Narrative, items: Sequence[BriefItem]) -> list[str]:
    covered = (row.id for row in draft.end_state_coverage)
    return not_exactly_once("endStateCoverage", covered, (item.id for item in items))


def not_exactly_once(where: str, named: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """List a defect for each wanted name that is missing or repeated."""
    times = Counter(map(folded, named))
    return [
        f"{where} must hold {name} exactly once, not {times[folded(name)]} times."
        for name in wanted
        if times[folded(name)] != 1
    ]


def unknown_ids(where: str, named: Iterable[str], known: Collection[str]) -> list[str]:
    return [f"{where} names {name}, which does not exist." for name in named if name not in known]


def repeated_ids(where: str, ids: Iterable[str]) -> list[str]:
    return [f"{where} uses the id {name} more than once." for name in repeated(ids)]


def cycle_in(links: Mapping[K, Iterable[K]]) -> list[K] | None:
    """Find a chain of links that ends where it began."""
    try:
        TopologicalSorter(links).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return None


def state_checks(expected: Sequence[str], reported: Sequence[StateCheck]) -> list[StateCheck]:
    """Give one check for each expected value, in the brief's words. What the writer passed over is unknown."""
    by_text = {folded(check.expected): check for check in reported}
    unknown = StateCheck(expected="", result=StateMatch.UNKNOWN)
    return [replace(by_text.get(folded(text), unknown), expected=text) for text in expected]


def grounding_defects(draft: Model, findings: Sequence[Finding]) -> list[str]:
    """List the parts of a draft that rest on no finding, an unknown one or a refuted one."""
    standings = {finding.finding_id: finding.standing for finding in findings}
    return [
        defect
        for name, parts in _grounded_lists(draft).items()
        for index, part in enumerate(parts)
        for defect in _defects(f"{to_camel(name)}[{index}]", part, standings)
    ]


def weighed(kind: type[M], draft: Model, findings: Sequence[Finding], **more: object) -> M:
    """The draft as a deliverable of that kind, each part standing as the weakest of its findings."""
    standings = {finding.finding_id: finding.standing for finding in findings}

    def weigh(part: Grounded) -> Grounded:
        return replace(part, standing=max((standings[name] for name in part.finding_ids), key=list(Standing).index))

    fields = dict(draft) | {name: list(map(weigh, parts)) for name, parts in _grounded_lists(draft).items()} | more
    return kind(**{name: value for name, value in fields.items() if name in kind.model_fields})


def grounded_parts(deliverable: Model) -> list[Grounded]:
    return [part for parts in _grounded_lists(deliverable).values() for part in parts]


def _grounded_lists(model: Model) -> dict[str, list[Grounded]]:
    return {
        name: value for name, value in model if isinstance(value, list) and value and isinstance(value[0], Grounded)
    }


def _defects(where: str, part: Grounded, standings: dict[str, Standing]) -> Iterator[str]:
    if not part.finding_ids:
        yield f"{where} rests on no finding. Name those that support it, or leave it out."
    yield from unknown_ids(f"findingIds of {where}", part.finding_ids, standings)
    for name in part.finding_ids:
        if standings.get(name) is Standing.REFUTED:
            yield f"{where} rests on {name}, which was refuted. Leave out whatever depends on it."
