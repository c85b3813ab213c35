"""What the writer answers in every phase. It has no field for a class, a gate, a decision or a cost."""

from pydantic import Field

from okstra.model.base import Answer
from okstra.model.brief import BriefItem
from okstra.model.words import Word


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


class ProposedOption(Answer):
    label: str
    effect: str = Field("", description="What choosing it would change.")


class ProposedQuestion(Answer):
    """Something that only the user can settle."""

    statement: str
    finding_id: str | None = Field(None, description="The finding that raises it, if one does.")
    options: list[ProposedOption] = Field([], description="The one you recommend comes first.")
    assumption: str = Field("", description="What you assumed for want of an answer.")


class Narrative(Answer):
    headline: str = Field(description="The conclusion in one sentence.")
    summary: str = Field(description="Two to five sentences for a colleague who reads nothing else.")
    end_state_coverage: list[Coverage] = []
    expected_state: list[StateCheck] = []
    questions: list[ProposedQuestion] = []
    follow_ups: list[FollowUp] = []
