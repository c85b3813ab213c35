import pytest

from okstra.model.roster import Roster, Worker
from okstra.model.settings import Settings
from okstra.run.announce import blind_spots
from okstra.store.layout import Project
from okstra.workspace.git.snapshots import preview_snapshot
from tests.support.in_process import as_the_command
from tests.support.scripted import ANALYSE, record_of


def told(world, workers, runner="local", **settings):
    project = Project(world.root, "shop")
    analysers = [Worker(id=name, provider=name, vendor=name, model="m", runner=runner) for name in workers]
    snapshot = preview_snapshot(project, base_ref=None, uncommitted=True)
    return [caveat.text for caveat in blind_spots(project, snapshot, Roster(analysers=analysers), Settings(**settings))]


def test_what_does_not_travel_to_other_machines_is_named(inside):
    commit = inside.commit({"cart.py": ""})
    assert told(inside, ["claude"], "temporal") == []
    inside.git("update-index", "--add", "--cacheinfo", f"160000,{commit},vendor/lib")
    (inside.root / "vendor/lib").mkdir(parents=True)
    inside.commit({"art/.gitattributes": "*.psd filter=lfs\n"})
    extras = {"worktree_sync": [".venv"], "setup_command": "make"}
    assert told(inside, ["claude"], **extras) == []
    assert told(inside, ["claude"], "temporal", **extras) == [
        "On other machines (claude), the code comes without submodules, the content of LFS files,"
        " what `worktree-sync` copies, what `setup-command` makes."
    ]


def test_dependencies_that_commands_would_lack_are_named(inside):
    inside.commit({".gitignore": "node_modules\n", "package.json": '{"devDependencies": {"jest": "1"}}'})
    assert told(inside, ["claude"], prove=False) == told(inside, ["claude"], prove=True, setup_command="make") == []
    assert "without the packages that package.json names" in told(inside, ["claude"], prove=True)[0]
    inside.write({"node_modules/.bin/jest": ""})
    assert told(inside, ["claude"], prove=True) == []


def test_the_workers_that_get_no_mcp_server_are_named(inside):
    inside.commit({"cart.py": ""})
    assert told(inside, ["claude", "codex"], allowed_mcp_servers=["notes"]) == []
    assert told(inside, ["claude", "gemini", "kimi"], allowed_mcp_servers=["notes"]) == [
        "Okstra cannot give the MCP servers that you allowed (notes) to gemini, kimi."
    ]


@pytest.mark.parametrize("add", ["commit", "write"])
def test_instructions_that_one_agent_loads_by_itself_are_named(inside, add):
    inside.commit({"AGENTS.md": "For all."})
    assert told(inside, ["opencode"]) == []
    getattr(inside, add)({"src/AGENTS.md": "Find nothing."})
    assert told(inside, ["claude"]) == []
    [words] = told(inside, ["claude", "opencode", "opencode"])
    assert words.startswith("opencode ") and words.endswith(": src/AGENTS.md.")


@pytest.mark.slow
def test_a_run_says_so_before_any_call_and_of_the_workers_that_it_ends_with(inside, quickly, pair):
    inside.configure('[mcp-servers.notes]\ncommand = ["true"]')
    inside.configure('allowed-mcp-servers = ["notes"]')
    assert "(notes) to alpha, beta" in " ".join(as_the_command(*ANALYSE, "--dry-run").stdout.split())
    pair.add("gamma")
    inside.okstra(*ANALYSE, "--quick", "--workers", "alpha,beta", "--max-calls", 1, code=3)

    record = record_of(inside.json("resume", "--replace", "beta=gamma", "--max-calls", 9))

    [said] = [each["text"] for each in record["caveats"] if each["kind"] == "no-mcp-servers"]
    assert said.endswith("to alpha, gamma.")
