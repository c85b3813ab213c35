import re

import pytest

from tests.support.agents.habits import HABITS
from tests.support.scripted import record_of

ENTRY_POINTS = "[okstra.providers]\nparrot = parrot:Parrot\ndodo = gone:Dodo\n"
PLUGIN = """
from okstra.agents.providers.base import Launch, Provider, Said

ANSWER = '{"findings": [{"title": "Polly saw it", "evidence": [{"path": "cart.py", "quote": "total = 0"}]}]}'

class Parrot(Provider):
    program = "echo"
    default_vendor = "birds"
    confines_reading = True

    def launch(self, request):
        return Launch([*self.command, ANSWER])

    def read(self, line):
        return [Said(line)]
"""


def by_name(found):
    return {provider["name"]: provider for provider in found["providers"]}


def test_a_bare_machine_gets_a_fix_for_everything(world, quickly):
    (world.bin / "git").unlink()
    found = world.json("doctor", code=1)
    assert found["ok"] is False
    assert all(check["fix"] for check in (found["git"], found["sandbox"], found["roster"], *found["providers"]))
    assert "Untested" in by_name(found)["antigravity"]["notes"][0]
    assert max(map(len, world.okstra("doctor", code=1).stdout.splitlines())) <= 80


def test_another_version_than_the_tested_one_is_pointed_out(world, quickly):
    (world.bin / "claude").write_text("#!/bin/sh\necho '9.9.9 (Claude Code)'")
    (world.bin / "claude").chmod(0o755)
    shown = " ".join(world.okstra("doctor").stdout.split())
    assert re.search(r"claude ready, 9\.9\.9 Okstra was tested with 2\.1\.\d+", shown)
    assert "One vendor checks itself" in shown


@pytest.mark.slow
def test_the_real_agents_are_the_tested_ones_and_no_model_is_called(world, real_agent):
    apis = [real_agent(name) for name in HABITS]
    found = world.json("doctor")
    for name in HABITS:
        provider = by_name(found)[name]
        assert (provider["version"], provider["signedIn"]) == (provider["testedVersion"], True)
        assert provider["account"]
    assert [worker["id"] for worker in found["roster"]["picked"]["analysers"]] == ["claude", "codex", "gemini"]
    assert not any(api.requests for api in apis)


@pytest.mark.slow
def test_another_package_adds_a_provider_and_a_broken_one_harms_nobody(world):
    site = world.folder / "site"
    world.commit({"cart.py": "total = 0\n"})
    world.write(
        {
            site / "parrot.py": PLUGIN,
            site / "parrot-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: parrot\nVersion: 1\n",
            site / "parrot-1.dist-info/entry_points.txt": ENTRY_POINTS,
        }
    )
    world.env["PYTHONPATH"] = str(site)

    assert "cannot be loaded" in by_name(world.json("doctor"))["dodo"]["problem"]
    flags = ("--task-type", "error-analysis", "--quick", "--grouping", "local", "--no-convergence")
    result = world.json("run", "The total is wrong", *flags)
    assert record_of(result)["crossVerification"]["findings"][0]["title"] == "Polly saw it"
