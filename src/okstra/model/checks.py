"""What okstra itself finds out about implemented code, by running it and by reading its diff."""

from okstra.model.base import Model
from okstra.model.code import CommandResult
from okstra.model.words import Word


class CheckKind(Word):
    VALIDATION = "validation"
    CONFORMANCE = "conformance"
    PROOF = "proof"


class Check(Model):
    name: str
    kind: CheckKind = CheckKind.VALIDATION
    result: CommandResult
    failed_before: bool = False
    """It did not pass on the stage's base either."""
    advisory: bool = False
    """It needs an outside system, so its failure is a risk and never a blocker."""

    @property
    def ending(self) -> str:
        """In words, for one that did not pass."""
        how = self.result.problem or f"It exited with {self.result.exit_code}."
        return f"`{self.result.command}` did not pass. {how}{' It failed before the stage too.' * self.failed_before}"


class FlagKind(Word):
    OUTSIDE_PLAN = "outside-plan"
    NOT_CREATED = "not-created"
    EDITED_TEST = "edited-test"
    WEAKENED_TEST = "weakened-test"
    NESTED_REPOSITORY = "nested-repository"


_FLAG_WORDS = {
    FlagKind.OUTSIDE_PLAN: "was changed, and the stage's plan does not name it",
    FlagKind.NOT_CREATED: "was to be created, and is not in the commit; git may be ignoring it",
    FlagKind.EDITED_TEST: "is an existing test, and was edited",
    FlagKind.WEAKENED_TEST: "is an existing test, and checks in it were removed, rewritten or switched off",
    FlagKind.NESTED_REPOSITORY: "is a git repository of its own, so it stays in the worktree and is not in the commit",
}


class Flag(Model):
    kind: FlagKind
    path: str
    planned: bool

    @property
    def words(self) -> str:
        return f"`{self.path}` {_FLAG_WORDS[self.kind]}."

    @property
    def blocks(self) -> bool:
        return self.kind is FlagKind.WEAKENED_TEST and not self.planned
