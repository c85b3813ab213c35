import json
import os
import re

import pytest

from okstra.agents.providers import BUILT_IN, all_keys, load_provider
from okstra.agents.providers.base import Request
from okstra.agents.roster import choose_roster
from okstra.model.calls import Access
from okstra.model.settings import McpServer, Settings
from tests.support.world import CHECKOUT

SETTINGS = Settings(
    providers={"acp": {"acp": ["agent"]}, "command": {"command": ["agent"], "pass_env": ["ACME_TOKEN", "LANG"]}}
)


@pytest.mark.parametrize("name", [*BUILT_IN, *SETTINGS.providers])
@pytest.mark.parametrize("access", Access)
def test_neither_the_prompt_nor_a_secret_is_on_a_command_line(inside, name, access):
    """Every user of the machine can read those."""
    inside.write(
        {
            inside.folder / "prompt.md": "A private question",
            inside.folder / "schema.json": "{}",
            inside.home / ".claude/settings.json": json.dumps({"env": {"ANTHROPIC_API_KEY": "private"}}),
            inside.home / ".codex/config.toml": '[model_providers.own]\nexperimental_bearer_token = "private"',
        }
    )
    request = Request(
        worker=name,
        kind="analyse",
        model="m",
        effort="high",
        access=access,
        network=False,
        prompt_file=inside.folder / "prompt.md",
        schema_file=inside.folder / "schema.json",
        items_file=None,
        workdir=inside.root,
        scratch=inside.folder / "scratch",
        environ={**os.environ, **dict.fromkeys(all_keys(SETTINGS), "private")},
        mcp_servers={"notes": McpServer(command=["notes", "--key=private"], env={"TOKEN": "private"})},
    )
    assert "private" not in " ".join(load_provider(name, SETTINGS).launch(request).argv)


def test_a_secret_that_one_provider_is_passed_counts_as_a_vendors_key():
    assert {"ACME_TOKEN", "LANG", "XAI_API_KEY"} & all_keys(SETTINGS) == {"ACME_TOKEN", "XAI_API_KEY"}


@pytest.mark.parametrize("kind", ["acp", "command"])
def test_the_users_word_that_an_agent_only_reads_does_not_confine_it_as_an_executor(inside, kind):
    settings = Settings(providers={"own": {kind: ["cat"], "read_only": True}}, workers=["own"], executor="own")
    roster = choose_roster(settings, executor=True)
    assert (roster.analysers[0].confined, roster.executor.confined) == (True, False)


def test_no_code_outside_the_adapters_names_a_provider_but_for_its_defaults():
    source, name = CHECKOUT / "src/okstra", re.compile(rf"""["']({"|".join(BUILT_IN)})["']""")
    naming = {str(path.relative_to(source)) for path in source.rglob("*.py") if name.search(path.read_text())}
    as_hosts = ("hosts/", "cli/commands/hosts.py")  # there they are the programs that call okstra
    assert {path for path in naming if not path.startswith(("agents/providers/", *as_hosts))} <= {"agents/roster.py"}
