"""The script behind `make test-live`, kept working without an account."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.agents.scripts import FOUND, filled
from tests.support.scripted import CRASH, REFUTE, Agents, finding, finds, votes
from tests.support.standin import answer, read

pytestmark = pytest.mark.slow

THE_SUM = {"path": "pricing.py", "line": 12, "quote": "grams = sum(product.weight_grams for product in cart)"}
THE_RATE = {"path": "pricing.py", "line": 7, "quote": "percent = TAX_PERCENT.get(product.category, 0)"}


def live(world, *flags):
    script = Path(__file__).with_name("demo_bug.py")
    return subprocess.run([sys.executable, script, *flags], env=world.env, capture_output=True, text=True)


def model(title, place):
    def step(request):
        if not request.tool_results():
            return read("pricing.py")
        evidence = [place | {"endLine": None, "external": None}]
        vote = {"verdict": "agree", "basis": None, "explanation": "So it is.", "evidence": evidence}
        ballot = [vote | {"id": one} for one in sorted(set(re.findall(r"F-00\d", request.text())))]
        findings = [FOUND["findings"][0] | {"title": title, "evidence": evidence}]
        return answer(filled(request.schema(), findings=findings, votes=ballot))

    return step


def test_it_says_which_of_the_real_agents_found_the_bug(world, real_agent):
    real_agent("claude", model("A weight of None is added up", THE_SUM))
    real_agent("codex", model("Gift cards are not taxed", THE_RATE))

    done = live(world)

    assert done.returncode == 0, done.stderr
    assert {"claude: cited the bug", "codex: missed the bug"} <= set(done.stdout.splitlines())
    assert done.stdout.splitlines()[-1].startswith("Found")


@pytest.mark.parametrize(
    "beta",
    [{"analyse": finds(), "vote": votes(REFUTE | {"evidence": [THE_RATE]})}, {"analyse": CRASH}],
    ids=["refuted", "alone"],
)
def test_a_finding_that_nobody_upheld_is_no_pass(world, beta):
    agents = Agents(world)
    agents.add("alpha", analyse=finds(finding("Weight is None", evidence=[THE_SUM])))
    agents.add("beta", **beta)

    done = live(world, "--quick")

    assert done.returncode == 1
    assert "alpha: cited the bug" in done.stdout
    assert done.stdout.splitlines()[-1].startswith("Not found")


def test_with_no_agent_it_gives_no_verdict(world):
    done = live(world)

    assert (done.returncode, done.stdout) == (1, "")
    assert "ended as refused" in done.stderr
