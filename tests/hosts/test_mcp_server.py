import asyncio
import json
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from okstra.hosts.mcp_server import server_for
from okstra.model.questions import Disposition, Option, Question
from okstra.store.layout import Project
from okstra.store.questions import QuestionLedger
from tests.support.fixing import RIGHT, WRONG, found, tax
from tests.support.processes import eventually
from tests.support.scripted import CART, FAILURE, USUAL
from tests.support.standin import text, tool
from tests.support.world import OKSTRA

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]


class Tools:
    def __init__(self, client):
        self.client = client

    async def text(self, name, *, fails=False, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert result.is_error == fails, result.content
        return result.content[0].text

    async def json(self, name, **arguments):
        return json.loads(await self.text(name, **arguments))

    async def ended(self):
        return await self.json("status", wait_seconds=50)


def connected(server, scenario):
    async def session():
        async with Client(server) as client:
            return await scenario(Tools(client))

    return asyncio.run(session())


def test_a_run_is_started_followed_answered_and_read(world, curious):
    async def scenario(tools):
        listed = {each.name: each.annotations.read_only_hint for each in (await tools.client.list_tools()).tools}
        assert {name for name in listed if listed[name]} == {"status", "report", "show", "check"}
        assert {name for name in listed if not listed[name]} == {"run", "review", "ask", "fix", "answer"}

        key = (await tools.json("run", brief=FAILURE))["taskKey"]
        (question,) = (await tools.ended())["questions"]
        assert "waits for your answer to C-001" in (await tools.json("run", task=key))["reason"]
        assert (await tools.json("answer", question=question["id"], option="2"))["questions"] == []
        await tools.json("run", task=key)
        assert (await tools.ended())["outcome"] == "completed"
        assert "Rewritten." in await tools.text("report")

        risky = Option(id="a", label="Ship it anyway", disposition=Disposition.ACCEPT_RISK)
        ledger = QuestionLedger(Project(world.root, "shop").task(*key.split(":")[1:]))
        ledger.enter([Question(kind="risk", statement="Ship?", options=[risky], origin="F-001")])
        assert "cannot accept a risk" in await tools.text("answer", question="C-002", option="a", fails=True)
        assert [each.answer and each.answer.via for each in ledger.all()] == ["relayed", None]

    connected(StdioServerParameters(command=str(OKSTRA), args=["mcp"], env=world.env, cwd=world.root), scenario)


def test_a_finding_is_shown_asked_about_and_mended_but_never_applied(world, pair):
    world.provide("bwrap")
    world.commit({"cart.py": RIGHT})
    world.write({"cart.py": WRONG})
    found(world, pair, tax())
    pair.script("alpha", ask={"answer": {"answer": "It was 20.", "evidence": ["cart.py:1"]}})

    async def scenario(tools):
        assert "no finding F-009" in await tools.text("ask", finding="F-009", question="Why?", fails=True)
        assert (await tools.json("ask", finding="F-001", question="Why?"))["exchange"]["answer"] == "It was 20."
        assert "It was 20." in await tools.text("show", finding="F-001")
        begun, made, again = [await tools.json("fix", wait_seconds=seconds) for seconds in (0, 50, 0)]
        assert (begun["outcome"], begun["patch"]) == ("running", None)
        assert "+TAX = 20\n" in made["patch"] and made["next"] == "okstra fix --apply"
        assert again == made

    connected(StdioServerParameters(command=str(OKSTRA), args=["mcp"], env=world.env, cwd=world.root), scenario)
    assert (world.root / "cart.py").read_text() == WRONG


def test_citations_are_checked_and_bad_input_is_refused_in_words(world, pair):
    (world.folder / "outside.md").write_text(FAILURE)
    refusals = [
        ("run", {}, "exactly one"),
        ("run", {"brief": " "}, "is empty"),
        ("run", {"brief": FAILURE, "workers": "nobody"}, "Unknown worker"),
        ("run", {"brief_path": "../outside.md"}, "outside the project"),
        ("review", {}, "nothing to review"),
        ("status", {"task": "../x"}, "no task"),
        ("report", {}, "no report"),
        ("check", {"text": "cart.py:1", "rev": "nowhere"}, "nowhere"),
    ]

    async def scenario(tools):
        for name, arguments, words in refusals:
            assert words in await tools.text(name, **arguments, fails=True)
        return await tools.json("check", text="See cart.py:2 and gone.py:9.")

    citations = connected(server_for(world.root), scenario)["citations"]
    assert [each["status"] == "missing" for each in citations] == [False, True]
    assert pair.calls() == []


def test_a_review_returns_at_once_and_outlives_a_server_that_printed_nothing_but_the_protocol(world, pair):
    go = world.folder / "go"
    pair.script("alpha", analyse=USUAL["analyse"] | {"shell": f"while [ ! -e {go} ]; do sleep 0.1; done"})
    world.write({"cart.py": CART + "# changed\n"})
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "review", "arguments": {"quick": True}}},
    ]

    try:
        with world.start("mcp", stdin=subprocess.PIPE) as server:
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
                if "id" in message:
                    assert (reply := json.loads(server.stdout.readline()))["id"] == message["id"]
            assert (*server.communicate(), server.returncode) == ("", "", 0)
        assert json.loads(reply["result"]["content"][0]["text"])["outcome"] == "running"
        assert world.json("status")["outcome"] == "running"
    finally:
        go.touch()

    eventually(lambda: world.json("status")["outcome"] == "completed", 60)


def test_the_real_claude_code_starts_a_run_and_relays_an_answer(world, curious, real_agent):
    steps = [
        tool("mcp__okstra__run", {"brief": FAILURE}),
        tool("mcp__okstra__status", {"wait_seconds": 50}),
        tool("mcp__okstra__answer", {"question": "C-001", "text": "A gram."}),
        text("Done."),
    ]
    api = real_agent("claude", steps)
    options = {"cwd": world.root, "env": world.env, "stdin": subprocess.DEVNULL, "capture_output": True, "check": True}

    subprocess.run(["claude", "mcp", "add", "okstra", "--", "okstra", "mcp"], **options)
    subprocess.run(["claude", "--allowedTools", "mcp__okstra", "--permission-mode", "default", "-p", "Go."], **options)

    assert "What does a gift card weigh?" in api.requests[-1].tool_results()[1]
    assert world.json("task-show")["questions"][0]["answer"]["via"] == "relayed"
