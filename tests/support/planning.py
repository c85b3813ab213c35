"""Whole planning runs with scripted agents. The task is always `t`."""

from tests.support.plans import BRIEF, draft
from tests.support.scripted import AGREE, record_of

MENDING = "broke some of its items"
REVISING = "the user has now answered"
FIRST_STEP = "Write function 1 of part 1."


def drafts(plan=None, when=None):
    """A writer's step."""
    return {"answer": (plan or draft()).model_dump(mode="json")} | ({"when": when} if when else {})


def change(item, action="change", **values):
    return {"item": item, "action": action, "values": [{"key": key, "value": value} for key, value in values.items()]}


def edits(*made, when="# The plan\n", taken_in=(), **more):
    """A writer's step that answers with edits."""
    ledger = [{"answerId": name, "result": "superseded", "retired": "Old.", "replacement": "New."} for name in taken_in]
    return {"answer": {"edits": list(made), "supersessionLedger": ledger, **more}, "when": when}


def objection(kind="a", fixability="planner-fixable"):
    return {"verdict": "DISAGREE", "kind": kind, "fixability": fixability, "explanation": "There is no such function."}


def judges(by_title_words=None, otherwise=AGREE):
    """A voter's steps: these votes on a plan's items, and agreement on findings."""
    return on_plans({"votes": (by_title_words or {}) | {"": otherwise}})


def on_plans(step):
    return [step | {"when": "# The items to judge"}, {"votes": {"": AGREE}}]


def plan_it(world, *flags, code=0, brief=BRIEF):
    arguments = ("-", "--task-type", "implementation-planning", "--task-id", "t", *flags)
    return world.json("run", *arguments, stdin=brief, code=code)


def plan_of(result):
    return record_of(result)["implementationPlanning"]


def items_of(result):
    return {item["id"]: item for item in plan_of(result)["verification"]["items"]}


def plan_votes(agents, worker=None):
    return [call for call in agents.calls("vote", worker) if call.items[0]["id"].startswith("P-")]


def rewrites(agents):
    return [call for call in agents.calls("write") if MENDING in call.prompt]
