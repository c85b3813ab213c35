"""A plan's items as prompts show them."""

from collections.abc import Sequence

from okstra.lead.run import Run
from okstra.model.plan_votes import CheckedItem
from okstra.phases.implementation_planning.version import Version
from okstra.rules.plan.tally import is_vote, standing_votes

# Beyond this, the items that a call does not judge are given by their titles.
_CHARACTERS_OF_CONTEXT = 120_000


def stated(run: Run, item: CheckedItem) -> str:
    return run.briefing.prompt("item", item=item, votes=[]).strip()


def argued(run: Run, item: CheckedItem) -> str:
    return run.briefing.prompt("item", item=item, votes=list(filter(is_vote, standing_votes(item)))).strip()


class Setting:
    """The whole plan, as the background to the part of it that one call judges."""

    def __init__(self, run: Run, plan: Version) -> None:
        self._run = run
        self._plan = plan
        self.texts = {item.id: stated(run, item) for item in plan.verification.items}

    def prompt(self, name: str, judged: Sequence[CheckedItem], *, with_votes: bool = False, **context: object) -> str:
        ids = {item.id for item in judged}
        rest = [item for item in self._plan.verification.items if item.id not in ids]
        abridged = sum(len(self.texts[item.id]) for item in rest) > _CHARACTERS_OF_CONTEXT
        return self._run.briefing.prompt(
            name,
            items=[argued(self._run, item) if with_votes else self.texts[item.id] for item in judged],
            rest=[f"{item.id} {item.title}" if abridged else self.texts[item.id] for item in rest],
            abridged=abridged,
            answers=self._plan.answers,
            finished=self._plan.finished,
            **context,
        )
