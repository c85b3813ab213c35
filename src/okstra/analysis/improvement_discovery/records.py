"""What improvement discovery looks at, the writer's draft, and the candidates as they are published."""

from pydantic import Field

from okstra.crosscheck.evidence import Place
from okstra.crosscheck.narrative import Grounded, Narrative
from okstra.model.base import Answer, Model
from okstra.model.words import Severity, Word


class Lens(Word):
    CORRECTNESS = "correctness"
    SECURITY = "security"
    PERFORMANCE = "performance"
    MAINTAINABILITY = "maintainability"
    TESTS = "tests"
    DOCS = "docs"
    DEPENDENCIES = "dependencies"

    @property
    def looks_for(self) -> str:
        return _LOOKS_FOR[self]


_LOOKS_FOR = {
    Lens.CORRECTNESS: "wrong results, unhandled failures, races",
    Lens.SECURITY: "untrusted input, secrets, missing checks of who may do what",
    Lens.PERFORMANCE: "work that grows badly with real input, on a path that is really taken",
    Lens.MAINTAINABILITY: "duplication or structure that makes a likely change risky",
    Lens.TESTS: "important behaviour that no test would catch breaking, and tests that cannot fail",
    Lens.DOCS: "instructions that are wrong, or missing where someone would get stuck",
    Lens.DEPENDENCIES: "packages that are unused, unpinned or duplicated",
}


class Focus(Model):
    """Where and through which lenses to look. The user is asked about whatever is empty."""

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


class ImprovementsDraft(Narrative):
    candidates: list[CandidateDraft]
    empty_lenses: list[EmptyLens] = []


class Candidate(CandidateDraft):
    """A candidate as it is published. Its `standing` is the consensus on it."""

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
