"""Each command in the manual's blocks is run, in the archived project, with scripted agents for the real ones."""

import json
import re
import shlex
import subprocess

import pytest

from okstra.model.questions import Option, Question
from okstra.store.project import project_at
from okstra.store.questions import QuestionLedger
from tests.docs.pages import PAGES, blocks
from tests.promises.archive import LATEST, unpack
from tests.promises.tour import GIVEN, PLAN
from tests.support.building import TAKEN_IN, WRITE_UP
from tests.support.commands import invocations
from tests.support.fixing import WRONG, found, tax
from tests.support.planning import drafts
from tests.support.plans import draft
from tests.support.scripted import FAILURE, finds, writes
from tests.support.terminal import terminal
from tests.support.world import OKSTRA

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]

# These serve until they are stopped, or need a server that does. tests/hosts and tests/agents/runners run them.
SERVING = r"ui|worker |.*--runner temporal"
STAND_INS = {
    "claude": "alpha",
    "codex": "beta",
    "gemini": "beta",
    "RECORD.data.json": PLAN,
    "R-1a2b3c4d": "F-002",
    "~/Downloads/okstra-answers-dev-7311.json": "answers.json",
    "42": "1",
    "OWNER/REPOSITORY": "acme/shop",
    "…": FAILURE,
}
FILES = {
    **dict.fromkeys(("issue.md", "brief.md", "briefs/rename.md"), FAILURE),
    "review.md": "See cart.py:2 and coupon.py:7.",
    "bot-review.md": "- The weight may be None (cart.py:2)",
    "semgrep.sarif": json.dumps({"version": "2.1.0", "runs": [{"results": [{"message": {"text": "Slow"}}]}]}),
    "answers.json": json.dumps({"taskKey": "shop:general:waiting", "answers": [{"id": "C-001", "text": "None."}]}),
}
# The first that fits says which task `dev-7311` is, and how the command ends.
ENDINGS = [
    (r"next .*--until release-handoff", "t", 3),
    (r"next|revise|approve", "t", 0),
    (r"resume .*--without", "interrupted", 5),
    (r"resume", "interrupted", 0),
    (r"check", "", 1),
    (r"review .*--fail-on", "", 4),
    (r"run .*--task-id", "dev-7311", 0),
    (r"", "finished", 0),
]


def examples():
    typed = (block for page in PAGES for block in blocks(page, "sh"))
    lines = (line for block in typed if "okstra convergence" not in block for line in block.splitlines())
    commands = (shlex.join(args) for line in lines for args in invocations(line))
    return [command for command in dict.fromkeys(commands) if not re.match(SERVING, command)]


@pytest.fixture
def agents(world):
    agents = unpack(LATEST, world)
    world.write(FILES)
    world.env["BROWSER"] = "true"
    revised = drafts(draft(supersessionLedger=TAKEN_IN), "keep the old column")
    agents.script("alpha", write=[WRITE_UP, revised, writes()], translate={"translate": "» {}"})
    return agents


def set_the_scene(command, world, agents, request):
    if command.startswith("answer"):
        options = [Option(id=str(number), label=f"Way {number}") for number in (1, 2)]
        question = Question(kind="decision", statement="Which way?", origin="F-001", options=options)
        QuestionLedger(project_at(None).task("general", "finished")).enter([question])
    if command.startswith("next dev"):
        for name in ("alpha", "beta"):
            agents.script(name, analyse=finds())
    if command.startswith("fix"):
        world.provide("bwrap")
        world.git("switch", "-qc", "tax")  # the review of main has open findings with no patch
        world.write({"cart.py": WRONG})
        found(world, agents, tax())
    if "bot-review.md" in command:
        read = {"quote": FILES["bot-review.md"], "title": "The weight may be None", "severity": "medium"}
        agents.script("alpha", extract={"answer": {"findings": [read]}})
    if "--max-cost" in command:
        world.env["OKSTRA_WORKERS"] = "alpha:gpt-5,beta:gpt-5,report-writer"
    if "--issue" in command.split():
        request.getfixturevalue("github").add_issue(123, FAILURE, "Since Monday.")
    if "--pr" in command.split():
        base = world.git("rev-parse", "HEAD")
        request.getfixturevalue("github").add_pull("main", "old", world.commit({}), base)


@pytest.mark.parametrize("command", examples())
def test_an_example_does_its_work(world, agents, request, command):
    task, code = next((task, code) for words, task, code in ENDINGS if re.match(words, command))
    names = STAND_INS | {"dev-7311": task}
    set_the_scene(command, world, agents, request)

    args = shlex.split(re.sub("|".join(map(re.escape, names)), lambda name: names[name[0]], command))

    if command.startswith("approve"):
        with terminal(world, *args) as screen:
            screen.answer("Type yes", "yes\n")
            screen.ends_with(code)
    else:
        assert world.okstra(*args, code=code).stdout


def test_the_loop_for_other_orchestrators_settles_its_findings(world):
    (script,) = (
        block for block in blocks("docs/reference/convergence-files.md", "sh") if "okstra convergence" in block
    )
    world.write({name: json.dumps(content) for name, content in GIVEN.items()})
    (world.bin / "okstra").symlink_to(OKSTRA)

    subprocess.run(
        ["bash", "-ec", f"ask-your-agents() {{ cat votes.json; }}\n{script}"], cwd=world.root, env=world.env, check=True
    )

    assert json.loads((world.root / "final.json").read_bytes())["finalClassificationCounts"]["fullConsensus"] == 2
