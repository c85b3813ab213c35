"""What improvement discovery looks at, the writer's draft, and the candidates as they are published."""

from pydantic import Field

from okstra.model.answers import Severity
from okstra.model.base import Answer, Model
from okstra.model.evidence import Place
from okstra.model.grounded import Grounded
from okstra.model.narrative import Narrative
from okstra.model.words import Word


class Lens(Word):
    CORRECTNESS = "correctness"
    SECURITY = "security"
    PERFORMANCE = "performance"
    MAINTAINABILITY = "maintainability"
    TESTS = "tests"
    DOCS = "docs"
    DEPENDENCIES = "dependencies"


class Focus(Model):
    """What is empty has yet to be settled with the user."""

    paths: list[str] = []
    scope_in_words: str = ""
    lenses: list[Lens] = []
    most_candidates: int


class Effort(Word):
    SMALL = "small"
    MEDIUM = "medium"
    LARGE = "large"


class NextPhase(Word):
    ERROR_ANALYSIS = "error-analysis"
    DISCOVERY = "requirements-discovery"
    OPTION_SELECTION = "implementation-option-selection"


class Relation(Word):
    BROADER = "broader-than"
    NARROWER = "narrower-than"
    NEEDS = "needs"
    CONFLICTS = "conflicts-with"


class Overlap(Answer):
    relation: Relation
    id: str


class CandidateDraft(Grounded):
    id: str = Field(description="I-001, I-002, … in order.")
    lens: Lens
    title: str = Field(pattern=r"\S")
    benefit: str
    effort: Effort
    next_phase: NextPhase
    overlaps: list[Overlap] = []


class EmptyLens(Answer):
    lens: Lens
    reason: str
    finding_ids: list[str] = []


class Draft(Narrative):
    candidates: list[CandidateDraft]
    empty_lenses: list[EmptyLens] = []


class Candidate(CandidateDraft):
    """Its `standing` is the consensus on it."""

    severity: Severity
    evidence: list[Place]
    sources: list[str]


class LensState(Word):
    CANDIDATES = "candidates"
    CLEAR = "clear"
    NOT_ESTABLISHED = "not-established"


class LensCoverage(Model):
    lens: Lens
    state: LensState
    reason: str = ""
    finding_ids: list[str] = []


class Improvements(Model):
    focus: Focus
    candidates: list[Candidate]
    lens_coverage: list[LensCoverage]
    picked: list[str] = []
