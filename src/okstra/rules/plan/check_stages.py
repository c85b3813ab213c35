"""Defects of the stage map, of the stages, and of the files that they name."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

from okstra.model.plan import FileAction, PlannedFile, Stage
from okstra.rules.plan.stages import cycle, in_order, stage_keys, upstream
from okstra.rules.text import printable, repeated


def _leaves_the_tree(path: str) -> bool:
    """True for anything but a plain relative path to a file."""
    odd_part = any(part in ("", ".", "..") for part in path.split("/"))
    return odd_part or path.startswith("~") or "\\" in path or "\n" in path or printable(path) != path


def map_defects(stages: Sequence[Stage]) -> Iterator[str]:
    numbers = [stage.number for stage in stages]
    if not stages:
        yield "The plan has no stages."
    elif numbers != list(range(1, len(stages) + 1)):
        yield f"Stages must be numbered from 1 to {len(stages)} in order, not {', '.join(map(str, numbers))}."
    for stage in stages:
        for missing in sorted(set(stage.depends_on) - set(numbers)):
            yield f"Stage {stage.number} depends on stage {missing}, which does not exist."
    if waiting := cycle(stages):
        yield f"The stage map has a cycle: stage {' depends on '.join(map(str, waiting))}."


def stage_defects(stages: Sequence[Stage]) -> Iterator[str]:
    for stage in stages:
        parts = {"title": stage.title.strip(), "steps": stage.steps, "files": stage.files}
        parts |= {"validation command": stage.validations, "rollback": stage.rollback.strip()}
        yield from (f"Stage {stage.number} has no {name}." for name, part in parts.items() if not part)
        yield from _blank_or_hidden(stage)
    for name in repeated(step.name for stage in stages for step in stage.steps):
        yield f"Two steps are named {name}."
    for name in repeated(validation.name for stage in stages for validation in stage.validations):
        yield f"Two validations are named {name}."


def _blank_or_hidden(stage: Stage) -> Iterator[str]:
    yield from (f"Step {step.name} has no instruction." for step in stage.steps if not step.instruction.strip())
    for validation in stage.validations:
        if not validation.command.strip():
            yield f"Validation {validation.name} has no command."
        elif printable(validation.command) != validation.command:  # the user has to see all that they approve
            yield f"The command of validation {validation.name} holds a control character."


def file_defects(stages: Sequence[Stage], paths: Collection[str], finished: Collection[str]) -> Iterator[str]:
    """A stage meets the code as the stages that it depends on, and no others, leave it."""
    keys, before, ordered = stage_keys(stages), upstream(stages), in_order(stages)
    for stage in stages:
        if keys[stage.number] in finished:
            continue
        earlier = [file for other in ordered if other.number in before[stage.number] for file in _changes(other)]
        exists = {file.path: file.action is not FileAction.DELETE for file in earlier}
        for file in _changes(stage):
            if defect := _file_defect(file, exists.get(file.path, file.path in paths)):
                yield f"Stage {stage.number} is to {file.action} {file.path}, {defect}."
            exists[file.path] = file.action is not FileAction.DELETE
    yield from _created_twice(stages, before)


def _changes(stage: Stage) -> list[PlannedFile]:
    return [file for step in stage.steps for file in step.files]


def _file_defect(file: PlannedFile, exists: bool) -> str | None:
    if _leaves_the_tree(file.path):
        return "which is not a plain path to a file inside the repository"
    if file.keeps_records:  # they need not be in git, so the snapshot cannot tell
        return None
    if {".git", ".okstra"} & set(PurePosixPath(file.path.lower()).parts):
        return "which no plan may touch"
    if file.action is FileAction.CREATE:
        return "which exists already" if exists else None
    return None if exists else "which is not in the code and is not created by it or by a stage that it depends on"


def _created_twice(stages: Sequence[Stage], before: dict[int, set[int]]) -> Iterator[str]:
    creator: dict[str, int] = {}
    for stage in in_order(stages):
        for file in (file for file in stage.files if file.action is FileAction.CREATE):
            other = creator.setdefault(file.path, stage.number)
            if other != stage.number and other not in before[stage.number]:
                yield f"Stages {other} and {stage.number} both create {file.path}, and neither depends on the other."
