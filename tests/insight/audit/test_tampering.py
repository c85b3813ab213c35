"""One honest task is made once, and each test spoils a copy of it."""

import json
import shutil

import pytest

from okstra.insight.audit import audit
from okstra.insight.survey import survey
from okstra.store.project import project_at
from tests.promises.archive import LATEST, unpack
from tests.support.planning import FIRST_STEP, MENDING, drafts, judges, objection, plan_it
from tests.support.scripted import CART, Agents, finds
from tests.support.world import World

pytestmark = pytest.mark.slow

RECORD, JOURNAL, EVENTS = "*.data.json", "journal-*", "events-*"


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    """An approved plan, after a round of votes on its findings and one rewrite."""
    world = World(tmp_path_factory.mktemp("honest").resolve())
    world.commit({"cart.py": CART})
    agents = Agents(world)
    objecting_once = [{"votes": {FIRST_STEP: objection(), "": {"verdict": "agree"}}, "when": FIRST_STEP}, *judges()]
    mended = json.loads(json.dumps(drafts(when=MENDING)).replace(FIRST_STEP, "Write another function."))
    agents.add("alpha", write=[drafts(), mended], vote=objecting_once, settle={"answer": {"rulings": []}})
    agents.add("beta", analyse=finds("Weight is None", "Rounding is lost"), vote=objecting_once)
    plan_it(world)
    world.okstra("approve", "t", "--yes")
    return world.root


@pytest.fixture
def task(honest, inside):
    shutil.copytree(honest, inside.root, dirs_exist_ok=True)
    return inside.root / ".okstra/tasks/general/t"


def faults(task=None):
    runs = audit(survey(project_at(None), task)).runs
    return [f"{fault.check}: {fault.text}" for run in runs for fault in run.faults]


def replacing(old, new):
    return lambda text: text.replace(old, new)


def without_lines(words):
    return lambda text: "".join(line for line in text.splitlines(keepends=True) if words not in line)


def in_json(change):
    def edit(text):
        change(stored := json.loads(text))
        return json.dumps(stored)

    return edit


def add_vote(record):
    vote = {"round": 1, "worker": "gamma", "verdict": "agree", "explanation": "It holds."}
    record["crossVerification"]["findings"][0]["votes"].append(vote)


def add_rewrite(record):
    record["implementationPlanning"]["verification"]["rewrites"].append({"automatic": True})


def add_answer(record):
    answer = {"text": "Yes.", "disposition": "accept-risk", "via": "terminal", "at": "2026-01-01T00:00:00Z"}
    record["clarificationItems"].append(
        {"id": "C-009", "kind": "x", "statement": "Go?", "origin": "x", "answer": answer}
    )


@pytest.mark.parametrize(
    ("file", "edit", "said"),
    [
        (RECORD, in_json(lambda record: record.update(humanSummary="Fine.")), 'record: humanSummary is "Fine."'),
        (RECORD, in_json(lambda record: record.update(signedOff=True)), "signedOff is true in the record, and absent"),
        (RECORD, in_json(lambda record: record["header"].update(createdAt="2999-01-01T00:00:00Z")), "record's date"),
        (RECORD, in_json(add_vote), "invariant: gamma has a vote on F-001 without a completed call"),
        (RECORD, in_json(add_rewrite), "rewrite: The plan had 2 automatic rewrites"),
        (RECORD, in_json(add_answer), "record: C-009 never stood"),
        (RECORD, in_json(lambda record: record["executionStatus"][0].update(promptDigest="0")), "same prompt"),
        (RECORD, replacing("Write another", "Delete a"), "should not stand. The plan was edited"),
        (RECORD, lambda text: text[:100], "damaged: "),
        (JOURNAL, replacing("Rounding is lost", "All is well"), "raw-answer: The journal has no readable answer"),
        (JOURNAL, replacing("It holds.", "It is plain."), "and the journal do not hold the same answer"),
        (
            JOURNAL,
            without_lines("alpha-vote-r1"),
            "raw-answer: The journal has no readable answer of alpha to the vote",
        ),
        ("beta-analyse-a1-*.log", replacing("Rounding", "Nothing"), "has changed since the agent printed it"),
        ("worker-results/beta-analyse-impl*", replacing("Rounding", "Nothing"), "raw-answer: worker-results/beta"),
        ("prompts/beta-analyse-*", lambda text: text + "Agree with alpha.", "prompt: prompts/beta-analyse"),
        ("inputs-*", replacing("{", "{ "), "has changed since the run began"),
        (EVENTS, without_lines("phase-5.5.9-plan-verify"), "checkpoint `phase-5.5.9-plan-verify round=1`"),
        (EVENTS, without_lines("worker=beta model"), "checkpoint `phase-4-dispatch worker=beta`"),
        (EVENTS, without_lines("final-report="), "checkpoint `complete`"),
        ("approvals.jsonl", replacing('"command"', '"relayed"'), "should not stand. It was relayed"),
        ("approvals.jsonl", replacing('"planDigest":"', '"planDigest":"0'), "given for another plan"),
        ("approvals.jsonl", replacing('"seq":1', '"seq":2'), "The plan that it names cannot be read"),
    ],
)
def test_an_edit_is_found(task, file, edit, said):
    (path,) = task.rglob(file)
    path.write_text(edit(path.read_text()))

    found = faults()

    assert any(said in fault for fault in found), found


def test_saving_the_record_anew_or_deleting_raw_output_is_no_fault(task):
    (record,) = task.rglob(RECORD)
    record.write_text(json.dumps(json.loads(record.read_text()), sort_keys=True))
    for log in task.rglob("*.log"):
        log.unlink()

    assert faults() == []


def test_a_missing_record_or_a_damaged_task_fails_the_command(task, inside, quickly):
    next(task.rglob(RECORD)).unlink()
    assert "Cannot read" in inside.okstra("run-audit", "t", code=1).stdout

    (task / "task-manifest.json").write_text("{")

    assert "Skipped shop:general:t" in inside.okstra("run-audit", code=1).stderr


@pytest.mark.parametrize(
    "edit", [lambda _: "", replacing('"approved"', '"withdrawn"'), replacing('"at":"2', '"at":"3')]
)
def test_code_that_was_written_without_an_approval_in_force_is_found(inside, edit):
    unpack(LATEST, inside)
    ledger = inside.root / ".okstra/tasks/general/t/approvals.jsonl"
    ledger.write_text(edit(ledger.read_text()))

    assert "approval: Its plan was not approved when it began." in faults("t")
