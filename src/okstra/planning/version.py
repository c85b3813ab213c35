"""A plan while it is being worked on, and its items as prompts show them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from okstra.crosscheck.context import Run
from okstra.model.base import replace
from okstra.model.questions import Question
from okstra.planning.plan import PlanDraft
from okstra.planning.records import CheckedItem, ItemVote, PlanItem, Rewrite, Scope, Verification
from okstra.planning.rules.gate import is_vote, judged, standing_votes
from okstra.planning.rules.items import extract_items, worth_a_vote
from okstra.planning.rules.scope import left_short, unchanged, with_verdicts

# Beyond this, the items that a call does not judge are given by their titles.
_CHARACTERS_OF_CONTEXT = 120_000


@dataclass(frozen=True, kw_only=True)
class Version:
    """One draft of the plan, with the votes on it so far."""

    draft: PlanDraft
    verification: Verification
    finished: Sequence[int]
    scope: Scope | None
    answers: Sequence[Question] = ()
    """Those given during this run that the draft has taken in."""
    reopened: Collection[str] = ()
    """The hashes of the items that are as they were, and whose verdict an edit elsewhere may change."""
    picked_option: str | None = None
    """The option that the user approved earlier, while no writer has taken that in."""

    @property
    def items(self) -> list[CheckedItem]:
        """The items, each with its tally and effect as the votes now stand."""
        return judged(self.draft, self.verification, self.finished).items

    @property
    def due(self) -> list[CheckedItem]:
        """The items for the next round."""
        return [item for item in self.verification.items if not item.votes or item.hash in self.reopened]

    def after(self, draft: PlanDraft, rewrite: Rewrite, objected: Sequence[PlanItem], finished: Sequence[int]) -> Self:
        """Move on to a draft that was edited to meet the objections to `objected`. Unchanged items keep their votes."""
        before, after = self.items, worth_a_vote(draft)
        same, is_edited = unchanged(before, after), extract_items(draft) != extract_items(self.draft)
        reopened = {item.hash for item in objected if is_edited and item.hash in same}
        reopened |= {item.hash for item in left_short(before, after)} & same
        changes = replace(
            rewrite,
            before=[item for item in before if item.hash not in same],
            after=[item.hash for item in after if item.hash not in same],
        )
        kept = [
            replace(item, carried_forward_from_seq=None) if item.hash in reopened else item
            for item in before
            if item.hash in same
        ]
        plan = self.with_verification(replace(self.verification, items=with_verdicts(after, kept)))
        return replace(plan.with_rewrite(changes), draft=draft, finished=finished, reopened=reopened)

    def with_verification(self, verification: Verification) -> Self:
        return replace(self, verification=verification)

    def with_votes(self, votes: Mapping[str, Sequence[ItemVote]]) -> Self:
        items = self.verification.items
        return self.with_verification(
            replace(
                self.verification, items=[replace(item, votes=[*item.votes, *votes.get(item.id, ())]) for item in items]
            )
        )

    def with_rewrite(self, rewrite: Rewrite) -> Self:
        return self.with_verification(replace(self.verification, rewrites=[*self.verification.rewrites, rewrite]))


class PlanBackground:
    """The whole plan, as the background to the part of it that one call judges."""

    def __init__(self, run: Run, plan: Version) -> None:
        self._run = run
        self._plan = plan
        self._items = extract_items(plan.draft)
        self.texts = {item.id: item_text(run, item) for item in self._items}

    def prompt(self, name: str, judged: Sequence[CheckedItem], *, with_votes: bool = False, **context: object) -> str:
        ids = {item.id for item in judged}
        rest = [item for item in self._items if item.id not in ids]
        abridged = sum(len(self.texts[item.id]) for item in rest) > _CHARACTERS_OF_CONTEXT
        return self._run.briefing.prompt(
            name,
            items=[item_with_votes(self._run, item) if with_votes else self.texts[item.id] for item in judged],
            rest=[f"{item.id} {item.title}" if abridged else self.texts[item.id] for item in rest],
            abridged=abridged,
            families={item.family for item in judged},
            answers=self._plan.answers,
            finished=self._plan.finished,
            **context,
        )


def item_with_votes(run: Run, item: CheckedItem) -> str:
    """An item and the votes on it, as text for a prompt."""
    return run.briefing.prompt("item", item=item, votes=list(filter(is_vote, standing_votes(item)))).strip()


def item_text(run: Run, item: PlanItem) -> str:
    """An item as text for a prompt."""
    return run.briefing.prompt("item", item=item, votes=[]).strip()
