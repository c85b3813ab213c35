"""A plan while it is being worked on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from okstra.model.plan import PlanDraft
from okstra.model.plan_record import Rewrite, Scope, Verification
from okstra.model.plan_votes import CheckedItem, ItemVote
from okstra.model.questions import Question
from okstra.rules.plan.gate import judged


@dataclass(frozen=True, kw_only=True)
class Version:
    draft: PlanDraft
    verification: Verification
    finished: Sequence[int]
    scope: Scope | None
    answers: Sequence[Question] = ()
    """Those given during this run that the draft has taken in."""

    @property
    def items(self) -> list[CheckedItem]:
        """Each with its tally and effect as the votes now stand."""
        return judged(self.draft, self.verification, self.finished).items

    def noting(self, **changes: object) -> Self:
        return replace(self, verification=self.verification.but(**changes))

    def with_votes(self, votes: Mapping[str, Sequence[ItemVote]]) -> Self:
        items = self.verification.items
        return self.noting(items=[item.but(votes=[*item.votes, *votes.get(item.id, ())]) for item in items])

    def with_rewrite(self, rewrite: Rewrite) -> Self:
        return self.noting(rewrites=[*self.verification.rewrites, rewrite])
