"""A report's follow-ups become tasks that wait to be run."""

from okstra.model.narrative import FollowUpTask
from okstra.model.record import Record
from okstra.model.task import Workflow
from okstra.rules.brief import parse_brief
from okstra.rules.naming import slug
from okstra.rules.text import one_line
from okstra.store.layout import TaskFiles
from okstra.store.tasks import register


def follow_ups_by_id(record: Record) -> dict[str, FollowUpTask]:
    """A stub is named after its title, so making it again finds it there."""
    found: dict[str, FollowUpTask] = {}
    for each in record.follow_up_tasks:
        if each.title.strip() and not each.continues_task:
            found.setdefault(slug(each.title), each)
    return found


def spawn_follow_ups(parent: TaskFiles, record: Record) -> None:
    for name, follow_up in follow_ups_by_id(record).items():
        stub = parent.project.task(parent.group, name)
        if not stub.manifest.exists():
            workflow = Workflow(next_recommended_phase=follow_up.task_type)
            register(stub, parse_brief(_brief(parent, follow_up)), registration_source="follow-up", workflow=workflow)


def _brief(parent: TaskFiles, follow_up: FollowUpTask) -> str:
    items = [f"- {item.id}: {item.text}" for item in follow_up.items]
    lines = [
        *([f"---\neffort: {follow_up.effort}\n---"] if follow_up.effort else []),
        f"# {one_line(follow_up.title)}\n\n{one_line(follow_up.reason)}\n",
        *(["## Expected Outcome\n", *items, ""] if items else []),
        "## Related Task Graph\n",
        f"- parent: {parent.group}:{parent.id}",
        *(f"- depends-on: {parent.group}:{slug(title)}" for title in follow_up.depends_on),
    ]
    return "\n".join(lines) + "\n"
