import pytest

from okstra.agents.schema import strict_schema
from okstra.analysis.survey import figure
from okstra.run.phase import load_phase
from tests.support.phases import SURVEYS, WORDS, point
from tests.support.scripted import record_of

MAP = ("run", "map.md", "--task-type", "project-analysis")


@pytest.mark.parametrize(
    ("task_type", "key", "change", "words"),
    [
        ("project-analysis", "components", {"dependsOn": ["Mail"]}, "Mail, which does not exist"),
        ("feature-analysis", "flows", {"steps": []}, "has no steps"),
        ("change-impact-analysis", "impacts", {"via": ["checkout()"]}, "starts nowhere"),
    ],
)
def test_a_defective_draft_is_told_what_is_wrong(task_type, key, change, words):
    kind, good = load_phase(task_type).draft_type, SURVEYS[task_type]

    assert kind.model_validate(good).defects() == []
    assert words in kind.model_validate(good | {key: [each | change for each in good[key]]}).defects()[0]
    assert '"scope"' not in strict_schema(kind)


def test_a_circle_of_components_is_drawn_without_its_last_link_and_says_so():
    (graph,) = figure("Calls.", [], {"a": ["b"], "b": ["a", "b"]})

    assert graph.edges == [("a", "b")]
    assert "not drawn" in graph.caption


@pytest.mark.slow
@pytest.mark.parametrize("task_type", ["feature-analysis", "change-impact-analysis"])
def test_the_brief_can_confirm_the_scope(world, pair, quickly, task_type):
    pair.script("alpha", write={"answer": SURVEYS[task_type] | {"gaps": ["Refunds."]}})
    brief = "Checkout\n\n## Reporter confirmations\n- Scope confirmed\n"

    record = record_of(world.json("run", "-", "--task-type", task_type, stdin=brief))

    assert record["finalVerdict"]["verdictToken"] == "partly-surveyed"


@pytest.mark.slow
@pytest.mark.parametrize("task_type", SURVEYS)
def test_a_surveys_facts_are_not_graded_as_defects(world, pair, quickly, task_type):
    prompt = world.json("run", "Checkout", "--task-type", task_type, "--yes", "--dry-run")["prompt"]

    assert "- `severity`: `info`, or `medium` or `high` for a fact" in prompt


@pytest.mark.slow
def test_a_confirmation_holds_for_exactly_one_brief(world, pair, quickly):
    pair.script("alpha", write={"answer": SURVEYS["project-analysis"]})
    world.write({"map.md": "Map the shop"})
    assert "has not been confirmed" in world.okstra(*MAP, code=2).stderr
    assert not pair.calls()
    assert not (world.root / ".okstra").exists()

    world.okstra(*MAP, "--yes")
    record = record_of(world.json(*MAP))

    assert record["finalVerdict"]["verdictToken"] == "surveyed"
    assert record["projectAnalysis"]["scope"]["briefSha256"] == world.json("brief", "check", "map.md")["sha256"]
    paid = len(pair.calls())
    assert "paths have changed" in world.okstra(*MAP, "--path", "cart.py", code=2).stderr
    world.write({"map.md": "Map the shop and its suppliers"})
    assert "brief has changed" in world.okstra(*MAP, code=2).stderr
    assert len(pair.calls()) == paid


@pytest.mark.slow
@pytest.mark.parametrize(
    ("workers", "code", "verdict", "headline"),
    [
        ("alpha,beta", 0, "answered", WORDS["headline"]),
        ("alpha,broken", 5, "not-answered", "No answer survived the cross-check."),
    ],
)
def test_a_question_is_answered_only_by_claims_that_survived(world, pair, quickly, workers, code, verdict, headline):
    pair.add("broken", analyse={"exit": 1})
    pair.script("alpha", write={"answer": WORDS | {"answer": [point("F-001")]}})

    result = world.json(
        "run", "how is shipping priced?", "--task-type", "question", "--workers", f"{workers},report-writer", code=code
    )

    final = record_of(result)["finalVerdict"]
    assert (final["verdictToken"], final["headline"], final["nextPhase"]) == (verdict, headline, None)
