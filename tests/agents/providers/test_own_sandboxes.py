"""An agent whose own sandbox cannot start is not ready. User namespaces are really blocked, in a nested one."""

import json
import subprocess

import pytest

from okstra.agents.roster import choose_roster
from okstra.model.errors import Refused
from okstra.model.settings import Settings
from tests.support.standin import answer
from tests.support.world import OKSTRA, outside_program

pytestmark = pytest.mark.slow

REMEDY = "sudo sysctl -w user.max_user_namespaces="


def blocked(world, *args):
    """Run okstra with no capabilities, where no further user namespace can be made."""
    block = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'
    nested = [outside_program("unshare"), "--user", "--map-root-user", "sh", "-c", block, "sh"]
    powerless = [outside_program("setpriv"), "--bounding-set=-all", "--inh-caps=-all"]
    argv = [*nested, *powerless, OKSTRA, *args]
    return subprocess.run(argv, cwd=world.root, env=world.env, input="", capture_output=True, text=True)


def test_doctor_gives_the_remedy_and_picks_the_agents_that_can_read(world, real_agent):
    real_agent("claude")
    real_agent("codex")
    world.provide("bwrap")
    found = json.loads(blocked(world, "doctor", "--json").stdout)
    codex = next(provider for provider in found["providers"] if provider["name"] == "codex")
    assert "could read no file" in codex["problem"]
    assert REMEDY in codex["fix"]
    assert REMEDY in found["sandbox"]["fix"]
    assert "nstall" not in found["sandbox"]["fix"]
    assert {worker["provider"] for worker in found["roster"]["picked"]["analysers"]} == {"claude"}
    assert "codex cannot run" in " ".join(blocked(world, "doctor").stdout.split())


@pytest.mark.parametrize("flags", [(), ("--workers", "codex")])
def test_a_run_that_needs_codex_is_refused_before_any_call(world, real_agent, flags):
    api = real_agent("codex")
    world.commit({"cart.py": "total = 0\n"})
    config = world.home / ".codex/config.toml"
    config.write_text(f'sandbox_mode = "danger-full-access"\n{config.read_text()}')  # a call would override that too
    done = blocked(world, "run", "The total is wrong", "--task-type", "error-analysis", *flags)
    assert (done.returncode, api.requests) == (2, [])
    assert REMEDY in " ".join(done.stderr.split())


def test_so_is_one_that_is_resumed(world, real_agent):
    api = real_agent("codex", [answer({"findings": []})])
    world.commit({"cart.py": "total = 0\n"})
    world.okstra("run", "The total is wrong", "--task-type", "error-analysis", "--max-calls", "1", code=3)
    paid = len(api.requests)
    done = blocked(world, "resume", "--max-calls", "9")
    assert (done.returncode, len(api.requests)) == (2, paid)
    assert REMEDY in " ".join(done.stderr.split())


def test_claude_needs_socat_only_to_implement_in_its_sandbox(inside, real_agent):
    real_agent("claude")
    assert choose_roster(Settings(), executor=True).executor.provider == "claude", "with no sandbox at all"
    inside.provide("bwrap")
    assert choose_roster(Settings()).analysers
    with pytest.raises(Refused, match="socat"):
        choose_roster(Settings(), executor=True)
    inside.provide("socat")
    assert choose_roster(Settings(), executor=True).executor.provider == "claude"
