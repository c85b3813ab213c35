"""Starting a brief, and seeing how one is read."""

from dataclasses import dataclass
from pathlib import Path

from okstra.app.brief_source import read_brief
from okstra.model.brief import Brief
from okstra.model.errors import Refused
from okstra.phases import phase_names
from okstra.rules.brief import parse_brief
from okstra.rules.brief.confirmations import confirms_scope
from okstra.rules.naming import slug, task_id_for
from okstra.rules.routing import entry_phase
from okstra.rules.text import one_line
from okstra.store.files import write_file
from okstra.store.layout import Project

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
class Reading:
    brief: Brief
    task_id: str
    task_type: str
    scope_confirmed: bool

    def as_json(self) -> dict[str, object]:
        derived = {"taskId": self.task_id, "taskType": self.task_type, "scopeConfirmed": self.scope_confirmed}
        return self.brief.model_dump(mode="json", exclude={"text"}) | derived


def new_brief(project: Project, name: str | None, output: Path | None) -> Path:
    """`name` is a title, or the path of a Markdown file."""
    if name and output is None and name.endswith(".md") and " " not in name:
        output, name = Path(name), None
    title = one_line(name or (output.stem if output else "")) or "New task"
    path = output or project.folder / "briefs" / f"{slug(title)}.md"
    if path.exists() or path.is_symlink():
        raise Refused(f"{path} exists already.", "Edit it, or give another title or --output.")
    write_file(path, _SCAFFOLD.format(title=title))
    return path


def check_brief(argument: str) -> Reading:
    source = read_brief(argument)
    brief = parse_brief(source.text)
    if brief.task_type not in (None, *phase_names()):
        brief = brief.but(
            warnings=[*brief.warnings, f"There is no task type “{brief.task_type}”, so a run is refused."]
        )
    task_id = task_id_for(brief, source.path.stem if source.path else None)
    return Reading(brief, task_id, brief.task_type or entry_phase(brief), confirms_scope(brief))
