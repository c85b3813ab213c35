import pytest

from okstra.analysis.requirements_discovery import rules, work_kind
from okstra.analysis.requirements_discovery.rules import DiscoveryDraft
from okstra.run.brief import parse_brief
from okstra.store.catalog import find_task
from okstra.store.project import project_at
from tests.support.phases import discovery
from tests.support.scripted import FAILURE, finds, record_of

DISCOVER = ("run", "--task-type", "requirements-discovery")
BRIEF = "# Add exports\n\n## Expected behavior\n- Orders export as CSV.\n- The export is mailed weekly.\n"
CSV = {"id": "U-1", "title": "Export CSV", "goal": "Orders as a file.", "itemIds": ["EB-001"]}
MAIL = {"id": "U-2", "title": "Mail it", "goal": "Weekly.", "itemIds": ["EB-002"], "dependsOn": ["U-1"]}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"route": "error-analysis"}, "Only a bug"),
        ({"units": [CSV]}, "no split"),
        ({"units": [CSV, MAIL | {"itemIds": []}]}, "No unit holds EB-002"),
        ({"units": [CSV | {"itemIds": ["EB-001", "EB-009"]}, MAIL]}, "EB-009, which does not exist"),
        ({"units": [CSV | {"dependsOn": ["U-2"]}, MAIL]}, "circle"),
        ({"units": [CSV, MAIL | {"title": "export csv"}]}, "title of its own"),
    ],
)
def test_a_defective_draft_is_told_what_is_wrong(fields, words):
    (defect,) = rules.defects(DiscoveryDraft.model_validate(discovery(**fields)), parse_brief(BRIEF))

    assert words in defect


@pytest.mark.slow
def test_units_become_tasks_with_their_items_and_their_order(inside, pair, quickly):
    covered = [{"id": name, "state": "addressed", "explanation": "By a unit."} for name in ("EB-001", "EB-002")]
    good = discovery(workKind="Refactor", units=[CSV, MAIL], endStateCoverage=covered)
    pair.script("alpha", write=[{"answer": good | {"endStateCoverage": covered[:1]}}, {"answer": good}])

    record = record_of(inside.json(*DISCOVER, "-", "--task-id", "exports", stdin=BRIEF))

    assert "must hold EB-002 exactly once" in pair.calls("write")[1].prompt
    assert record["finalVerdict"]["nextPhase"] == "implementation-option-selection"
    assert record["requirementsDiscovery"]["requirements"][0]["standing"] == "confirmed"
    project = project_at(None)
    assert work_kind(find_task(project, "exports")) == "refactor"
    stub = find_task(project, "mail-it")
    brief = parse_brief(stub.brief.read_text())
    assert [(item.id, item.text) for item in brief.items] == [("EB-002", "The export is mailed weekly.")]
    assert [(each.relation, each.task) for each in brief.related] == [
        ("parent", f"{stub.group}:exports"),
        ("depends-on", f"{stub.group}:export-csv"),
    ]


@pytest.mark.slow
def test_a_task_that_began_with_a_failure_is_a_bug(inside, pair, quickly):
    inside.okstra("run", FAILURE)

    assert work_kind(find_task(project_at(None), None)) == "bug"


@pytest.mark.slow
def test_requirements_are_not_called_clear_while_a_question_is_open(inside, pair, quickly):
    pair.script("alpha", write={"answer": discovery(questions=[{"statement": "Which?", "findingId": "F-001"}])})

    assert record_of(inside.json(*DISCOVER, "add exports", code=3))["finalVerdict"]["verdictToken"] == "inputs-missing"


@pytest.mark.slow
def test_work_with_one_way_goes_on_to_the_plan_with_what_was_assumed(world, pair, quickly):
    asks = [{"statement": "Which currency?", "assumption": "Euros."}]
    answer = discovery(route="implementation-planning", routeReason="One way.", questions=asks)
    pair.script("alpha", write={"answer": answer})

    screen = world.okstra(*DISCOVER, "Show prices", "--task-id", "t").stdout
    planned = world.okstra("run", "--task-key", "t", "--dry-run").stdout

    assert "There is no direction to choose: One way." in " ".join(screen.split())
    assert "implementation-planning" in planned and "C-001: Which currency?\nAssumed: Euros." in planned


@pytest.mark.slow
def test_voters_grade_on_the_scale_that_the_analysers_had(world, pair, quickly):
    pair.script("alpha", write={"answer": discovery()})
    pair.script("beta", analyse=finds("Prices are floats"))

    world.okstra(*DISCOVER, "Show prices")

    calls = [*pair.calls("analyse"), *pair.calls("vote")]
    assert len(calls) > 2 and all("`medium` if it shapes the work" in call.prompt for call in calls)
