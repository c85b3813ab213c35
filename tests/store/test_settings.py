import pytest

from okstra.model.errors import Refused
from okstra.store.settings import load_settings


def test_each_layer_beats_the_one_below(inside, monkeypatch):
    inside.configure('lead-model = "g"\ncodex-model = "g"\nclaude-model = "g"\ncritic = "g"')
    inside.write({".okstra/config.toml": 'lead-model = "p"\ncodex-model = "p"\nclaude-model = "p"'})
    monkeypatch.setenv("OKSTRA_DEFAULT_LEAD_MODEL", "e")
    monkeypatch.setenv("OKSTRA_DEFAULT_CODEX_MODEL", "e")

    settings = load_settings(inside.root, {"lead_model": "f"}).settings

    assert (settings.lead_model, settings.codex_model, settings.claude_model, settings.critic) == tuple("fepg")


@pytest.mark.parametrize(
    "line",
    [
        "max-calls = 11",
        "sandbox = false",
        "allow-network = true",
        "prove = true",
        'allowed-mcp-servers = ["db"]',
        'setup-command = "make"',
        'worktree-sync = ["ok", "../secrets"]',
        'pr-template-path = "/etc/passwd"',
        'coding-guidelines = "way-out/notes"',
        'providers.claude.command = ["sh"]',
    ],
)
def test_a_repository_gets_no_power_over_the_machine(inside, line):
    inside.configure("max-calls = 10")
    (inside.root / "way-out").symlink_to(inside.home)
    untouched = load_settings(inside.root).settings
    inside.write({".okstra/config.toml": line})

    settings, _, ignored = load_settings(inside.root)

    assert settings == untouched
    assert [line.partition(" ")[0].partition(".")[0] in warning for warning in ignored] == [True]


def test_a_repository_may_lower_a_cap(inside):
    inside.configure("max-calls = 10")
    inside.write({".okstra/config.toml": "max-calls = 5"})

    assert load_settings(inside.root).settings.max_calls == 5


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_read_the_same_however_they_were_saved(inside, encoding):
    inside.write({".okstra/config.toml": '# café\r\nworkers = "a, b"\r\nmax_calls = "7"\r\n'.encode(encoding)})

    settings = load_settings(inside.root).settings

    assert (settings.workers, settings.max_calls) == (["a", "b"], 7)


def test_a_setting_typed_under_a_table_is_told_where_it_belongs(inside):
    inside.configure('[providers.bot]\ncommand = ["bot"]\nmax-calls = 3')

    with pytest.raises(Refused, match="above the first"):
        load_settings(inside.root)
