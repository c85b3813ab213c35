"""Edits to a plan's items: what a writer answers in place of a whole plan, and how they are applied."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from pydantic import Field, ValidationError, field_validator
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema

from okstra.crosscheck.narrative import Coverage
from okstra.model.base import Answer, Model, faults, means_nothing, replace
from okstra.model.questions import ProposedQuestion, Question, answer_in_words
from okstra.model.words import Word, folded
from okstra.planning.plan import (
    GLOSSARY,
    ConformanceScript,
    DesignDetail,
    DirectionRealization,
    Incorporation,
    PlanBody,
    PlanDraft,
    PlanOption,
    Preparation,
    Requirement,
    Seam,
    Step,
    Supersession,
    Validation,
    VariationPoint,
)
from okstra.planning.records import PlanItem
from okstra.planning.rules.items import extract_items
from okstra.planning.rules.questions import DIRECT_EDIT, changes_plan

T = TypeVar("T")
Entry = dict[str, Any]
_ID = re.compile(r"(P-.*[-.])\d+")
_RECORDS = {"decisionDrafts": "path", "glossaryTerms": "term"}  # a step's item shows those that it writes
_OF_STAGES = (
    "requirementCoverage",
    "preparations",
    "designDetails",
    "variationPoints",
    "testSeams",
    "conformanceScripts",
)


def _keys(*kinds: type[Model]) -> list[str]:
    return list(dict.fromkeys(to_camel(name) for kind in kinds for name in kind.model_fields))


# By the start of an item's id. The first that fits counts.
KEYS = {
    "P-Dir-": _keys(DirectionRealization),
    "P-Opt-": _keys(PlanOption),
    "P-Dep-": ["title", "goal", "dependsOn"],
    "P-Step-": [*_keys(Step), *_RECORDS],
    "P-Val-seam.": _keys(Seam),
    "P-Val-qa.": _keys(ConformanceScript),
    "P-Val-": _keys(Validation),
    "P-Rb-": ["rollback"],
    "P-Req-": _keys(Requirement),
    "P-Prep-": _keys(Preparation, DesignDetail),
    "P-Var-": _keys(VariationPoint),
}


class BadEdit(ValueError):
    """An edit that cannot be applied. Its message is for whoever made it."""


class EditAction(Word):
    CHANGE = "change"
    ADD = "add"
    REMOVE = "remove"


class NewValue(Answer):
    key: str
    value: str = Field(description="Text as it is; a list as JSON.")

    @field_validator("value", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value)

    @classmethod
    def _reshaped(cls, given: Any) -> Any:
        is_list = isinstance(given, dict) and isinstance(given.get("value"), list)
        return given | {"value": json.dumps(given["value"])} if is_list else given


class Edit(Answer):
    item: str = Field(description="An id, such as P-Val-1.2.")
    action: EditAction = EditAction.CHANGE
    values: list[NewValue] = []


class Amendment(Answer):
    """Edits to a plan."""

    edits: list[Edit]
    headline: str = ""
    summary: str = ""
    end_state_coverage: list[Coverage] = []
    supersession_ledger: list[Supersession] = []
    questions: list[ProposedQuestion] = []
    needs_planners: str | None = None
    whole: SkipJsonSchema[PlanDraft | None] = None
    """The plan, where the writer answered with all of it."""

    @field_validator("needs_planners", mode="before")
    @classmethod
    def _as_reason(cls, value: object) -> str | None:
        return None if means_nothing(value) else str(value)

    @classmethod
    def _reshaped(cls, given: Any) -> Any:
        is_plan = isinstance(given, dict) and not given.get("edits") and {"stages", "directionRealization"} & set(given)
        return {"edits": [], "whole": given} if is_plan else given


def amended(draft: PlanDraft, amendment: Amendment) -> PlanDraft:
    """The draft as the writer's answer leaves it. Raises `BadEdit`."""
    whole = amendment.whole
    ledger = whole.supersession_ledger if whole else amendment.supersession_ledger
    after = whole or replace(
        with_edits(draft, amendment.edits),
        headline=amendment.headline.strip() or draft.headline,
        summary=amendment.summary.strip() or draft.summary,
        end_state_coverage=_updated(draft.end_state_coverage, amendment.end_state_coverage, lambda row: row.id),
        questions=amendment.questions,
    )
    return replace(after, supersession_ledger=_updated(draft.supersession_ledger, ledger, lambda row: row.answer_id))


def with_edits(draft: PlanDraft, edits: Sequence[Edit]) -> PlanDraft:
    """The draft with all the edits made. Their ids are those of the draft before any of them. Raises `BadEdit`."""
    editor = _Editor(draft)
    for edit in edits:
        editor.apply(edit)
    try:
        return PlanDraft.model_validate(editor.result())
    except ValidationError as error:
        raise BadEdit(f"The edits leave no readable plan: {'; '.join(faults(error))}") from error


def settable(plan: PlanBody) -> dict[str, PlanItem]:
    """The steps and commands, which the user can set directly, by id."""
    return {item.id: item for item in extract_items(plan) if "name" in item.content}


def main_key(item: PlanItem) -> str:
    """The key that holds the words of a step or a command."""
    return "instruction" if item.family == "Step" else "command"


def setting(item: PlanItem, text: str) -> Edit:
    """The edit that gives a step or a command these words."""
    return Edit(item=item.id, values=[NewValue(key=main_key(item), value=text)])


def with_direct_edits(draft: PlanDraft, answers: Sequence[Question]) -> PlanDraft:
    """Take in the answers that need no writer: those that set a step or a command, and those that ask for nothing."""
    ledger = []
    for question in answers:
        if question.kind == DIRECT_EDIT and question.answer:
            item, text = settable(draft)[question.origin], question.answer.text
            draft, was = with_edits(draft, [setting(item, text)]), str(item.content[main_key(item)])
            ledger.append(
                Supersession(answer_id=question.id, result=Incorporation.SUPERSEDED, retired=was, replacement=text)
            )
        elif not changes_plan(question):
            ledger.append(unchanging(question))
    return replace(draft, supersession_ledger=ledger)


def unchanging(question: Question) -> Supersession:
    """The entry for an answer that leaves the plan as it is, which no writer is paid to read."""
    reason = f"The answer asks for no change: {answer_in_words(question)}"
    return Supersession(answer_id=question.id, result=Incorporation.NO_DEPENDENT_STATEMENT, reason=reason)


def _updated(rows: Iterable[T], news: Iterable[T], key: Callable[[T], str]) -> list[T]:
    return list({folded(key(row)): row for row in (*rows, *news)}.values())


class _Editor:
    """A draft as JSON values, whose parts can be reached by the ids that they had at the start."""

    def __init__(self, draft: PlanDraft) -> None:
        self._plan = draft.as_drafted()
        self._designs: list[Entry] = [*self._plan["preparations"], *self._plan["designDetails"]]
        self._entries = {
            f"{start}{number}": entry for start, row in self._lists().items() for number, entry in enumerate(row, 1)
        }
        self._entries |= {f"P-Rb-{stage['number']}": stage for stage in self._plan["stages"]}
        if self._plan["directionRealization"]:
            self._entries["P-Dir-1"] = self._plan["directionRealization"]

    def apply(self, edit: Edit) -> None:
        name = edit.item.strip()
        start = found[1] if (found := _ID.fullmatch(name)) else ""
        entry, row = self._entries.get(name), self._lists().get(start)
        if edit.action is EditAction.ADD and row is not None:
            self._add(name, row, self._values(edit))
        elif edit.action is EditAction.ADD and start != "P-Rb-":
            raise BadEdit(f"Nothing can be added as {name}. For a new stage, add its P-Dep item first.")
        elif entry is None:
            raise BadEdit(f"The plan has no item {name}.")
        elif edit.action is not EditAction.REMOVE:
            entry |= self._values(edit)
        elif row is not None:
            row[:] = [each for each in row if each is not entry]
            del self._entries[name]
        elif start == "P-Rb-":
            entry["rollback"] = ""
        else:
            raise BadEdit(f"{name} can be changed, but not removed.")

    def result(self) -> Entry:
        designs: Entry = {
            "preparations": [each for each in self._designs if "status" in each],
            "designDetails": [each for each in self._designs if "status" not in each],
        }
        return _renumbered(PlanDraft.model_validate(self._plan | designs).as_drafted())

    def _lists(self) -> dict[str, list[Entry]]:
        """The lists that hold items, by the start of those items' ids."""
        plan = self._plan
        return {
            "P-Opt-": plan["options"],
            "P-Dep-": plan["stages"],
            **{f"P-Step-{stage['number']}.": stage["steps"] for stage in plan["stages"]},
            **{f"P-Val-{stage['number']}.": stage["validations"] for stage in plan["stages"]},
            "P-Val-seam.": plan["testSeams"],
            "P-Val-qa.": plan["conformanceScripts"],
            "P-Req-": plan["requirementCoverage"],
            "P-Prep-": self._designs,
            "P-Var-": plan["variationPoints"],
        }

    def _add(self, name: str, row: list[Entry], entry: Entry) -> None:
        if name.startswith("P-Dep-"):
            number = int(name.removeprefix("P-Dep-"))
            if any(stage["number"] >= number for stage in row):
                raise BadEdit(
                    f"A new stage takes the next free number, and {name} does not. dependsOn gives the order."
                )
            entry |= {"number": number, "steps": [], "validations": []}
            self._entries[f"P-Rb-{number}"] = entry
        following = self._entries.get(name)
        row.insert(next((place for place, each in enumerate(row) if each is following), len(row)), entry)

    def _values(self, edit: Edit) -> Entry:
        """The values that an edit gives its item. The records that a step writes go to their own lists."""
        keys = next(keys for start, keys in KEYS.items() if edit.item.strip().startswith(start))
        known = {folded(key): key for key in keys}
        if not edit.values or any(folded(each.key) not in known for each in edit.values):
            raise BadEdit(f"The edit of {edit.item} must give values, and only for these keys: {', '.join(keys)}.")
        values = {known[folded(each.key)]: each.value for each in edit.values}
        for key in _RECORDS.keys() & values.keys():
            try:
                self._plan[key] = self._records(key, values.pop(key))
            except ValidationError as error:
                raise BadEdit(f"The edit of {edit.item} cannot be read: {faults(error)[0]}") from error
        return values

    def _records(self, key: str, given: str) -> list[Entry]:
        news = PlanBody.model_validate({key: given}).as_drafted()
        return _updated(self._plan[key], news[key], lambda row: str(row[_RECORDS[key]]))


def _renumbered(plan: Entry) -> Entry:
    """Close the gap that a removed stage leaves, and drop the records that no step writes any more.

    What still names a removed stage names stage 0, which the checks on a draft refuse.
    """
    numbers = {stage["number"]: place for place, stage in enumerate(plan["stages"], 1)}
    for stage in plan["stages"]:
        stage |= {"number": numbers[stage["number"]], "dependsOn": [numbers.get(n, 0) for n in stage["dependsOn"]]}
    for entry in (entry for key in _OF_STAGES for entry in plan[key]):
        entry["stages"] = [numbers.get(number, 0) for number in entry["stages"]]
    written = {file["path"] for stage in plan["stages"] for step in stage["steps"] for file in step["files"]}
    plan["decisionDrafts"] = [each for each in plan["decisionDrafts"] if each["path"] in written]
    return plan if GLOSSARY in written else plan | {"glossaryTerms": []}
