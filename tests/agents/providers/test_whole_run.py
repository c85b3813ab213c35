"""The installed command, the real Claude Code and Codex, and a scripted model behind each."""

import json
import re
import sys
from pathlib import Path

import pytest
import tomlkit

from tests.support import agents
from tests.support.agents import KEY
from tests.support.agents.scripts import FOUND, filled
from tests.support.standin import answer, read, tool

CART = "def total(prices):\n    return sum(prices[1:])\n"


def model(title, quote):
    """It reads the file before every answer, and may cite only what it was shown."""

    def step(request):
        asked = request.schema()
        if not request.tool_results():
            return read("cart.py")
        seen = quote if quote in request.tool_results()[0] else "never seen"
        evidence = [{"path": "cart.py", "line": 2, "endLine": 2, "quote": seen, "external": None}]
        vote = {"verdict": "agree", "basis": None, "explanation": "So it is.", "evidence": evidence}
        votes = [vote | {"id": one} for one in sorted(set(re.findall(r"F-00\d", request.text())))]
        findings = [FOUND["findings"][0] | {"title": title, "evidence": evidence}]
        return answer(filled(asked, findings=findings, votes=votes, headline="The first price is skipped."))

    return step


@pytest.mark.slow
def test_two_real_agents_read_vote_and_write(world, real_agent):
    world.commit({"cart.py": CART})
    claude = real_agent("claude", model("The first price is skipped", "sum(prices[1:])"))
    codex = real_agent("codex", model("An empty cart is not refused", "return sum("))

    done = world.okstra(
        "run", "checkout fails when the cart holds a gift card", "--task-type", "error-analysis", "--json"
    )

    record = json.loads(Path(json.loads(done.stdout)["record"]).read_text())
    findings = record["crossVerification"]["findings"]
    assert sorted(finding["sourceItems"] for finding in findings) == [["claude:F-1"], ["codex:F-1"]]
    assert {finding["classification"] for finding in findings} == {"full-consensus"}
    assert {evidence["status"] for finding in findings for evidence in finding["evidence"]} == {"verified"}
    assert record["finalVerdict"]["headline"] == "The first price is skipped."
    calls = record["executionStatus"]
    assert {(call["status"], call["attempts"]) for call in calls} == {("completed", 1)}
    assert {("claude", "vote"), ("codex", "vote"), ("report-writer", "write")} < {
        (c["worker"], c["call"]) for c in calls
    }
    assert record["tokenUsage"]["grand"]["totalTokens"] == 525 * (len(claude.requests) + len(codex.requests))
    assert "ANTHROPIC_API_KEY" in done.stderr
    assert not [path for path in world.root.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    assert world.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_an_allowed_mcp_server_serves_both_agents_and_its_secrets_stay_out_of_the_project(world, quickly, real_agent):
    def asking(look_up):
        seen = [{"path": "cart.py", "line": 1, "endLine": None, "quote": "def total(prices):", "external": None}]
        return lambda request: answer(filled(request.schema(), examined=seen)) if request.tool_results() else look_up

    world.commit({"cart.py": CART})
    claude = real_agent("claude", asking(tool("mcp__notes__look_up", {"word": "cart"})))
    codex = real_agent("codex", asking(tool("exec", 'text(await tools.mcp__notes__look_up({word: "cart"}))')))
    command = [sys.executable, str(Path(agents.__file__).with_name("mcp_server.py"))]
    notes = {"command": command, "env": {"MEANING": "a basket", "TOKEN": "not-for-the-project"}}
    world.configure(tomlkit.dumps({"mcp-servers": {"notes": notes}}))
    world.configure('allowed-mcp-servers = ["notes"]')

    world.okstra("run", "checkout fails", "--task-type", "error-analysis", "--quick")

    assert ["cart means a basket" in api.requests[-1].tool_results()[0] for api in (claude, codex)] == [True, True]
    assert not [path for path in world.root.rglob("*") if path.is_file() and b"not-for-the" in path.read_bytes()]
