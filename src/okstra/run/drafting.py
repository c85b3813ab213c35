"""`okstra brief`: starting a brief from a scaffold, and showing how one is read."""

from dataclasses import dataclass
from pathlib import Path

from okstra.model.base import replace
from okstra.model.brief import Brief
from okstra.model.errors import Refused
from okstra.run.brief import confirms_scope, parse_brief
from okstra.run.briefs import read_brief
from okstra.run.naming import task_id_in
from okstra.run.phase import phase_names
from okstra.store.files import write_file
from okstra.store.layout import Project
from okstra.store.project import project_at
from okstra.text import one_line, slug

_SCAFFOLD = """\
# {title}

<!-- Say what goes wrong, or what you want. Every section is optional: delete those that you do not need. -->

## Source Material

<!-- The reporter's own words, logs and links, unedited. Put logs in a code fence. -->

## Expected Behavior

<!-- One bullet for each thing that must be true afterwards. -->

## Preserved Behavior

<!-- One bullet for each thing that works today and must not change. -->

## Expected Outcome

<!-- Results other than behaviour, such as a document or a figure to reach. -->

## Expected State

<!-- Configuration or deployment values to compare with the code, one to a line. -->

## Related Task Graph

<!-- One to a line: depends-on, blocks, parent or follow-up, then a colon and the task. -->

## Reporter Confirmations

<!-- What the reporter has confirmed. -->
"""


@dataclass(frozen=True)
class CheckedBrief:
    brief: Brief
    task_id: str
    task_type: str | None
    """None if a call will choose it."""
    scope_confirmed: bool

    def as_json(self) -> dict[str, object]:
        derived = {"taskId": self.task_id, "taskType": self.task_type, "scopeConfirmed": self.scope_confirmed}
        return self.brief.model_dump(mode="json", exclude={"text"}) | derived


def new_brief(project: Project, name: str | None, output: Path | None) -> Path:
    """Write an empty brief. `name` is a title, or the path of a Markdown file."""
    if name and output is None and name.endswith(".md") and " " not in name:
        output, name = Path(name), None
    title = one_line(name or (output.stem if output else "")) or "New task"
    path = output or project.folder / "briefs" / f"{slug(title)}.md"
    if path.exists() or path.is_symlink():
        raise Refused(f"{path} exists already.", "Edit it, or give another title or --output.")
    write_file(path, _SCAFFOLD.format(title=title))
    return path


def check_brief(argument: str) -> CheckedBrief:
    source = read_brief(argument)
    brief = parse_brief(source.text)
    if brief.task_type not in (None, *phase_names()):
        brief = replace(
            brief, warnings=[*brief.warnings, f"There is no task type “{brief.task_type}”, so a run is refused."]
        )
    task_id = task_id_in(project_at(None), brief, source.path)
    return CheckedBrief(brief, task_id, brief.task_type, confirms_scope(brief))
