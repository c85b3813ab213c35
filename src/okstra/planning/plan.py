"""A plan as its writer drafts it. What code and voters add to it is in `records`."""

from typing import Any

from pydantic import Field, computed_field, field_validator

from okstra.crosscheck.narrative import Narrative
from okstra.model.base import Answer
from okstra.model.words import Word

DECISIONS_FOLDER = ".okstra/decisions/"
GLOSSARY = ".okstra/glossary.md"


class FileAction(Word):
    CREATE = "create"
    MODIFY = "modify"
    DELETE = "delete"


class PlannedFile(Answer):
    path: str = Field(description="One file, relative to the repository root.")
    action: FileAction = FileAction.MODIFY

    @field_validator("path")
    @classmethod
    def _as_git_spells_it(cls, path: str) -> str:
        return path.strip().removeprefix("./")

    @property
    def keeps_records(self) -> bool:
        return self.path == GLOSSARY or self.path.startswith(DECISIONS_FOLDER)


class Step(Answer):
    name: str = Field(description="Short and unique in the plan, such as add-expiry-column.")
    instruction: str = Field(description="What to do, naming the functions and types concerned.")
    files: list[PlannedFile] = []


class Validation(Answer):
    name: str = Field(description="Short and unique in the plan, such as expiry-tests.")
    command: str = Field(description="A shell command, run from the repository root. Exit 0 means that it passed.")
    shows: str = Field(default="", description="What its passing shows.")


class Stage(Answer):
    """Work that can be carried out, validated and undone on its own."""

    number: int
    title: str
    goal: str = ""
    depends_on: list[int] = []
    steps: list[Step] = []
    validations: list[Validation] = []
    rollback: str = ""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def files(self) -> list[PlannedFile]:
        """Each file that a step changes, with the first thing done to it."""
        first: dict[str, PlannedFile] = {}
        for step in self.steps:
            for file in step.files:
                first.setdefault(file.path, file)
        return list(first.values())


class DirectionStatus(Word):
    REALIZED = "realized"
    INVALIDATED = "direction-invalidated"


class KeptInvariant(Answer):
    invariant: str = Field(description="Copied from the direction.")
    kept_by: str


class DirectionRealization(Answer):
    """How the plan carries out the direction that the user chose."""

    status: DirectionStatus = DirectionStatus.REALIZED
    mechanism: str = ""
    boundaries: str = ""
    invariants: list[KeptInvariant] = []
    obstacle: str = Field(default="", description="Only when invalidated: why the direction cannot work.")


class PlanOption(Answer):
    id: str = Field(description="A, B, C…")
    title: str
    approach: str = ""
    trade_offs: str = ""
    recommended: bool = False
    differences: str = Field(
        default="", description="Unless recommended: what to do differently in the stages if picked."
    )


class RequirementState(Word):
    COVERED = "covered"
    DOCUMENTED_DEVIATION = "documented-deviation"
    GAP = "gap"
    BLOCKED = "blocked"

    @property
    def unmet(self) -> bool:
        return self in (RequirementState.GAP, RequirementState.BLOCKED)


class Requirement(Answer):
    id: str = Field(description="R-001, R-002…")
    statement: str
    source: str
    source_note: str = Field(
        default="", description="For derived: why it follows. For brief:text: the brief's own words."
    )
    status: RequirementState
    stages: list[int] = []
    steps: list[str] = Field(default=[], description="Names of steps.")
    validations: list[str] = Field(default=[], description="Names of validations.")
    allowed_by: str | None = Field(default=None, description="Only for a deviation: the id of the user's answer.")
    explanation: str = Field(default="", description="Unless covered: what is missing or different, and why.")

    @property
    def by_inspection(self) -> bool:
        """Whether it is met, and reading the change is what shows that."""
        return self.status is RequirementState.COVERED and not self.validations


class Surface(Word):
    PUBLIC_INTERFACE = "public-interface"
    STORED_DATA = "stored-data"
    CONFIGURATION = "configuration"
    UI = "ui"
    EXTERNAL_SERVICE = "external-service"
    PERMISSIONS = "permissions"


class DesignDetail(Answer):
    """The design of one surface, settled in the plan itself."""

    surface: Surface
    stages: list[int]
    detail: str


class DesignReadiness(Word):
    READY = "ready"
    PROVISIONAL = "provisional"
    BLOCKED = "blocked"


class Preparation(Answer):
    """A design input that comes from outside the plan."""

    id: str = Field(description="PREP-001, PREP-002…")
    surface: Surface
    stages: list[int]
    status: DesignReadiness
    detail: str = Field(default="", description="If ready: the input and where it is. If provisional: what is assumed.")
    request: str = Field(default="", description="Unless ready: what you need from the user.")


class VariationPoint(Answer):
    """Behaviour that has two or more implementations."""

    behaviour: str
    implementations: list[str]
    extract_interface: bool = False
    reason: str = ""
    stages: list[int] = []


class Seam(Answer):
    """A place where a test puts in something of its own."""

    boundary: str
    replaced_by: str
    stages: list[int] = []


class DecisionDraft(Answer):
    path: str = Field(description=f"{DECISIONS_FOLDER}NNNN-slug.md")
    title: str
    text: str = Field(description="Markdown: context, decision, alternatives, consequences.")


class Term(Answer):
    term: str
    definition: str


class Need(Word):
    DATABASE = "database"
    HTTP = "http"
    OUTSIDE_SYSTEM = "outside-system"


class ConformanceScript(Answer):
    """A check of a requirement from the outside, kept with the task and not in the repository."""

    path: str = Field(description="qa/NAME")
    content: str
    interpreter: str = Field(description="Such as python3 or sh. The script runs from the repository root.")
    stages: list[int] = []
    needs: list[Need] = []

    @property
    def advisory(self) -> bool:
        """Whether it needs an outside system, which makes its failure a residual risk and never a blocker."""
        return bool(self.needs)


class Incorporation(Word):
    SUPERSEDED = "superseded"
    NO_DEPENDENT_STATEMENT = "no-dependent-statement"


class Supersession(Answer):
    """What one of the user's answers did to the plan."""

    answer_id: str
    result: Incorporation
    retired: str = Field(default="", description="If superseded: the statement that no longer holds.")
    replacement: str = Field(default="", description="If superseded: what the plan says instead.")
    reason: str = Field(default="", description="Otherwise: why nothing in the plan depends on the answer.")


class PlanBody(Answer):
    direction_realization: DirectionRealization | None = None
    options: list[PlanOption] = []
    stages: list[Stage] = []
    requirement_coverage: list[Requirement] = []
    design_details: list[DesignDetail] = []
    preparations: list[Preparation] = []
    variation_points: list[VariationPoint] = []
    why_no_variation: str = ""
    test_seams: list[Seam] = []
    decision_drafts: list[DecisionDraft] = []
    glossary_terms: list[Term] = []
    conformance_scripts: list[ConformanceScript] = []
    supersession_ledger: list[Supersession] = []

    @property
    def invalidated(self) -> bool:
        realization = self.direction_realization
        return realization is not None and realization.status is DirectionStatus.INVALIDATED

    @property
    def recommended(self) -> PlanOption | None:
        return next((option for option in self.options if option.recommended), None)

    @property
    def answers_taken_in(self) -> set[str]:
        return {entry.answer_id for entry in self.supersession_ledger}

    def as_drafted(self) -> dict[str, Any]:
        """Only what a writer answers, as JSON values."""
        return self.model_dump(
            mode="json", include=set(PlanDraft.model_fields), exclude={"stages": {"__all__": {"files"}}}
        )


class PlanDraft(Narrative, PlanBody):
    """A staged plan, and a summary of it."""
