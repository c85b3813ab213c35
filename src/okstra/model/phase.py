"""How a phase describes itself to the steps that it shares with others, and what it hands back."""

from collections.abc import Sequence
from dataclasses import dataclass

from okstra.model.base import Model
from okstra.model.blocks import Tone
from okstra.model.calls import Role
from okstra.model.findings import CrossVerification
from okstra.model.narrative import FollowUpTask, Narrative
from okstra.model.record import Caveat


@dataclass(frozen=True, kw_only=True)
class Profile:
    name: str
    """The task type. With underscores, it is also the phase's folder."""
    purpose: str
    """A few words for menus."""
    position: int = 0
    """Its place on the way from brief to hand-off, in tens; 0 for a side track."""
    of_tasks: bool = True
    """False for one that has a command of its own, and that no menu should offer."""
    role: Role = Role.ANALYSER
    deadline_minutes: int = 40
    max_rounds: int = 2
    adversarial: bool = False
    challenges_all: bool = False
    """Even what several analysers raised goes to a vote."""
    proves: bool = True
    """Its findings can be defects, so `--prove` asks for checks that show them."""
    covers_brief: bool = False
    """The writer must account for every numbered item of the brief."""
    options: frozenset[str] = frozenset(
        {"directive", "base_ref", "uncommitted", "paths", "repro", "quick", "fix_cycle"}
    )
    """The fields of RunOptions that mean something to it. Any other is refused."""
    sets_up: bool = True
    """The set-up command runs before it."""

    @property
    def is_entry(self) -> bool:
        """It is on the way to a plan. A fix cycle goes back to these, and without a writer they deliver nothing."""
        return bool(self.position) and "fix_cycle" in self.options


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    verdict: str
    headline: str
    tone: Tone = "neutral"
    next_phase: str | None = None
    awaiting_approval: bool = False
    failed: bool = False
    """There is a report, but the work that the run was to do is not done."""
    gate_failed: bool = False
    """The run did its work, and what it examined does not pass."""
    inconclusive: bool = False
    """Nobody saw a part of what it was to judge."""
    verification: CrossVerification | None = None
    """None for a phase that cross-checks nothing."""
    narrative: Narrative | None = None
    deliverable: Model | None = None
    tasks: Sequence[FollowUpTask] = ()
    """To be made besides the writer's follow-ups."""
    caveats: Sequence[Caveat] = ()
