"""What okstra itself finds out about implemented code, by running it and by reading its diff."""

import re
from collections.abc import Iterator, Sequence

from okstra.crosscheck.controls import TEST_FILE, weakens
from okstra.model.base import Model
from okstra.model.brief import Brief, BriefItem
from okstra.model.code import CommandResult
from okstra.model.diff import FileChange
from okstra.model.words import Word
from okstra.planning.plan import FileAction, Stage


class CheckKind(Word):
    VALIDATION = "validation"
    CONFORMANCE = "conformance"
    PROOF = "proof"
    REPRO = "repro"


class Check(Model):
    name: str
    kind: CheckKind = CheckKind.VALIDATION
    result: CommandResult
    failed_before: bool = False
    """It did not pass on the stage's base either."""
    advisory: bool = False
    """It needs an outside system or had no control, so its failure is a risk and never a blocker."""

    @property
    def ending(self) -> str:
        """Why it did not pass, in words."""
        how = self.result.ending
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


def flags_of(stage: Stage, changes: Sequence[FileChange]) -> list[Flag]:
    """What stands out in a stage's diff: files outside the plan or never made, and edits to existing tests."""
    planned = {file.path for file in stage.files}
    absent = {file.path for file in stage.files if file.action is FileAction.CREATE} - {each.path for each in changes}
    never_made = [Flag(kind=FlagKind.NOT_CREATED, path=path, planned=True) for path in sorted(absent) if changes]
    return [flag for change in changes for flag in _flags(change, planned)] + never_made


def _flags(change: FileChange, planned: set[str]) -> Iterator[Flag]:
    was = change.old_path or change.path
    in_plan = bool({change.path, was} & planned)
    if change.status != "added" and TEST_FILE.search(was):
        if _weakens(change):
            yield Flag(kind=FlagKind.WEAKENED_TEST, path=was, planned=in_plan)
        elif not (in_plan and _only_adds(change)):
            yield Flag(kind=FlagKind.EDITED_TEST, path=was, planned=in_plan)
    elif not in_plan:
        yield Flag(kind=FlagKind.OUTSIDE_PLAN, path=change.path, planned=False)


def _weakens(change: FileChange) -> bool:
    """Whether it drops or rewrites a check, switches a test off, or moves the file to where no runner looks."""
    return change.status == "deleted" or not TEST_FILE.search(change.path) or weakens(*_lines_of(change))


def _only_adds(change: FileChange) -> bool:
    """Whether no line loses a word. One may gain some, as an import does for a new test."""
    removed, added = ([set(re.findall(r"\w+", line)) for line in lines] for lines in _lines_of(change))
    return not change.left_out and all(not old or any(old <= new for new in added) for old in removed)


def _lines_of(change: FileChange) -> tuple[list[str], list[str]]:
    """The lines that it removes, and those that it adds."""
    hunks = change.patch.partition("\n@@")[2].split("\n")
    removed, added = ([line[1:] for line in hunks if line.startswith(sign)] for sign in "-+")
    return removed, added


def items_to_meet(brief: Brief) -> list[BriefItem]:
    """The brief's numbered items. One that has none is a single item."""
    return brief.items or [BriefItem(id="brief", text=brief.title)]
