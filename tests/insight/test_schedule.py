import pytest

from okstra.crosscheck.narrative import FollowUpTask
from okstra.model.base import replace
from okstra.model.words import WorkStatus
from okstra.planning.progress import StageState, stage_ledger
from okstra.planning.rules.stages import stage_keys
from okstra.run.publish import spawn_follow_ups
from okstra.store.project import project_at
from okstra.store.tasks import update_task
from okstra.tasks.history import set_work_status
from tests.support.files import everything_in
from tests.support.planning import drafts, plan_it
from tests.support.plans import draft
from tests.support.records import record

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]


def brief(name, group="billing", **front):
    keys = {"task-id": name, "task-group": group} | {key.replace("_", "-"): value for key, value in front.items()}
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in keys.items()) + f"---\n# The {name} <script>\n"


@pytest.fixture
def billing(inside):
    def add(name, status="todo", **front):
        inside.write({f"{name}.md": brief(name, **front)})
        set_work_status(project_at(None), f"{name}.md", WorkStatus(status), "A note.", None)

    add("survey", "done", effort="9d")
    add("schema", effort="2d", depends_on="survey")
    add("api", effort="4h", depends_on="schema")
    add("import", effort="large", depends_on="schema")
    add("launch", depends_on="[api, import, legal]")
    add("servers", group="ops", blocks="launch")
    return inside


def test_unfinished_tasks_follow_their_dependencies(billing):
    before = everything_in(billing.root)

    made = billing.json("schedule", "Billing")

    assert [(each["taskId"], each["startDay"], each["effortBasis"]) for each in made["tasks"]] == [
        ("schema", 0, "brief"),
        ("api", 2, "brief"),
        ("import", 2, "brief"),
        ("launch", 7, "assumed"),
    ]
    assert (made["days"], made["effortDays"], made["criticalPath"]) == (8, 8.5, ["schema", "import", "launch"])
    assert ["ops:servers" in made["notes"][0], "legal" in made["notes"][1], len(made["notes"])] == [True, True, 2]
    assert max(map(len, billing.okstra("schedule", "billing").stdout.splitlines())) < 80
    assert everything_in(billing.root) == before


def test_the_charts_mark_the_critical_path_and_what_is_assumed(billing):
    billing.okstra("schedule", "billing", "--output", billing.folder / "chart.html")

    assert (
        "4. launch (assumed) :crit, t4, after t2 t3, 24h"
        in billing.okstra("schedule", "billing", "--format", "mermaid").stdout
    )
    page = (billing.folder / "chart.html").read_text()
    assert ("7–8, assumed" in page, "The api &lt;script" in page, "<script" in page) == (True, True, False)


def test_an_edited_brief_counts_at_once_and_a_damaged_task_is_skipped(billing):
    billing.write({"api.md": brief("api", effort="a while"), ".okstra/tasks/billing/import/task-manifest.json": "{"})

    made = billing.json("schedule", "billing")

    assert (made["days"], [each["taskKey"] for each in made["unreadable"]]) == (4, ["shop:billing:import"])
    assert ["a while" in made["notes"][0], any("billing:import" in note for note in made["notes"])] == [True, True]
    assert "no group" in billing.okstra("schedule", "nothing", code=2).stderr


def efforts(world):
    return [(each["effortDays"], each["effortBasis"]) for each in world.json("schedule", "general")["tasks"]]


def test_the_unfinished_stages_of_a_plan_give_the_effort_where_the_brief_does_not(inside, pair):
    pair.script("alpha", write=drafts())
    plan_it(inside, "--no-plan-verification")
    assert efforts(inside) == [(1, "plan")]

    settled = StageState(number=1, key=stage_keys(draft().stages)[1], settled_at="0" * 40)
    task = project_at(None).task("general", "t")
    stage_ledger(task).append(settled)
    assert efforts(inside) == [(0.5, "plan")]

    update_task(task, lambda manifest: manifest.with_run(replace(manifest.runs[-1], abandoned=True)))
    assert [basis for _, basis in efforts(inside)] == ["assumed"]


def test_a_candidate_hands_its_size_to_its_task(inside):
    picked = FollowUpTask(title="Cache the prices", effort="large")

    spawn_follow_ups(project_at(None).task("general", "survey"), replace(record([]), follow_up_tasks=[picked]))

    assert efforts(inside) == [(5, "candidate")]
