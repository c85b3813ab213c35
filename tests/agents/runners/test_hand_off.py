import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.planning import drafts, plan_it
from tests.support.plans import draft, stage
from tests.support.scripted import AGREE, ANALYSE, CART, THE_SUM, finding, finds, record_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]

ANSWER = json.dumps({"findings": [finding("Weight is None")]})


@pytest.fixture
def hand_off(world, agents):
    """Starts a run in which `host` is handed off, and gives the paths that it printed."""
    agents.add("alpha")
    world.configure('[providers.host]\nrunner = "native-session"')

    def start(*flags):
        done = world.okstra(*ANALYSE, "--task-id", "t", "--workers", "alpha,host,report-writer", *flags, code=3)
        return SimpleNamespace(output=done.stdout + done.stderr, **paths_in(done.stderr))

    return start


def paths_in(text):
    return {name: Path(path) for name, path in re.findall(r"^  (prompt|schema|answer|folder): (.+)$", text, re.M)}


def test_the_run_waits_for_the_answer_and_then_completes(world, agents, hand_off):
    papers = hand_off()

    prompt = papers.prompt.read_text()
    assert prompt.startswith(agents.calls("analyse")[0].prompt.rstrip())
    assert all(str(path) in prompt for path in (papers.schema, papers.answer, papers.folder))
    assert "findings" in json.loads(papers.schema.read_text())["properties"]
    assert (papers.folder / "cart.py").read_text() == CART
    assert "gave no answer" not in papers.output
    assert str(papers.prompt) in world.json("status")["headline"]

    papers.answer.write_text(ANSWER)
    (papers.folder / "cart.py").write_text("spoilt")
    record = record_of(world.json("resume"))

    (found,) = record["crossVerification"]["findings"]
    assert sorted(item.partition(":")[0] for item in found["sourceItems"]) == ["alpha", "host"]
    assert "handed-off" in [caveat["kind"] for caveat in record["caveats"]]
    assert len(agents.calls("analyse")) == 1
    assert not any(call["violations"] for call in record["executionStatus"])


def test_a_malformed_answer_can_be_corrected_and_waiting_is_neither_a_call_nor_a_failure(world, hand_off):
    papers = hand_off("--max-calls", "4")
    malformed = {
        "": "no answer",
        "I found nothing much.": "JSON",
        ANSWER[:-9]: "cut off",
        '{"findings": [{"severity": "high"}]}': "title",
    }
    for text, complaint in malformed.items():
        papers.answer.write_text(text)
        said = world.okstra("resume", code=3).stderr
        assert complaint in said
        assert paths_in(said)["answer"] == papers.answer
        assert papers.answer.read_text() == text

    papers.answer.write_text(f"Here it is:\r\n```json\r\n{ANSWER}\r\n```\r\n", encoding="utf-16")
    record = record_of(world.json("resume"))

    assert {(call["status"], call["attempts"]) for call in record["executionStatus"]} == {("completed", 1)}
    assert not list(world.root.glob(".okstra/**/errors-*"))


def test_a_whole_review_can_be_handed_off_call_by_call_and_a_mistyped_ballot_corrected(world, agents):
    world.configure('[providers.host]\nrunner = "native-session"')
    world.write({"cart.py": CART.replace("price", "cost")})
    answers = {
        "host-analyse": [{"findings": [finding("Weight is None")]}],
        "host-2-analyse": [{"findings": [], "examined": [THE_SUM]}],
        "host-2-vote": [{"votes": [{"id": name, **AGREE}]} for name in ("F-999", "F-001")],
    }

    done = world.okstra("review", "--quick", "--grouping", "local", "--workers", "host,host", code=3)
    while done.returncode == 3:
        for path in map(Path, re.findall(r"^  answer: (.+)$", done.stderr, re.M)):
            path.write_text(json.dumps(answers[re.match(".*?(analyse|vote)", path.name)[0]].pop(0)))
        done = world.okstra("resume", code=None)

    assert (done.returncode, any(answers.values())) == (0, False)
    assert "F-001  self-checked" in done.stdout


def test_the_edits_of_a_handed_off_executor_survive_the_wait(world, pair):
    world.configure(
        'sandbox = false\nworkers = "alpha,beta,report-writer"\n[providers.host]\nrunner = "native-session"'
    )
    pair.script("alpha", write=drafts(draft(stage(1))))
    plan_it(world, "--no-plan-verification")
    world.okstra("approve", "--yes")
    for verifier in ("alpha", "beta"):
        pair.script(verifier, analyse=finds())

    papers = paths_in(world.okstra("next", "--executor", "host", code=3).stderr)
    (papers["folder"] / "part1.py").write_text("print(1)\n")
    world.okstra("resume", code=3)
    papers["answer"].write_text('{"summary": "Written."}')
    work = record_of(world.json("resume"))["implementation"]

    assert world.git("show", f"{work['tag']}:part1.py") == "print(1)"


def test_a_new_run_takes_no_earlier_answer_and_can_go_on_without_the_worker(world, hand_off):
    first = hand_off()
    first.answer.write_text(ANSWER)

    assert not hand_off().answer.exists()
    assert world.json("resume", "--without", "host", code=5)["outcome"] == "inconclusive"
